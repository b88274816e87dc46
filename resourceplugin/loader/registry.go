// Package loader finds resource plugins, runs their processes and keeps their faults from the controller.
package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/utils/defaults"
	log "github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	defaultCallTimeout = 30 * time.Second
	// loadTimeout ends before the controller's liveness probe would.
	loadTimeout = 45 * time.Second

	// startUpAttempts is how many failures of one request Load waits through.
	startUpAttempts = 3
	firstRetryDelay = 500 * time.Millisecond
	maxRetryDelay   = 10 * time.Second

	restartAdvice = ", then restart the controller"
	retryAdvice   = ", and the controller will try again"
)

// Options says where plugins come from and how they are run.
type Options struct {
	// Kube reads the ConfigMap and the Secrets that it names.
	Kube kubernetes.Interface
	// RESTConfig is handed to plugin processes as their KUBECONFIG.
	RESTConfig *rest.Config
	// CallTimeout bounds each call to a plugin process. The default is 30 s.
	CallTimeout time.Duration
	// BuiltIn are the plugins that run inside the controller, by canonical name.
	BuiltIn map[string]resourceplugin.ResourcePlugin
	// OnFetched, if set, is called whenever a plugin has been fetched, which may be long after Load has returned.
	OnFetched func()
}

// Registry has every known plugin. It is safe for concurrent use.
type Registry struct {
	options Options
	// configErr says why the ConfigMap's list could not be read.
	configErr    error
	stopFetching context.CancelFunc
	fetches      sync.WaitGroup

	mutex   sync.RWMutex
	plugins map[string]*checkedPlugin
	// unusable says why a listed plugin is not among the plugins.
	unusable    map[string]error
	supervisors []*supervisor
}

// Load fetches the plugins that the ConfigMap lists. Whatever goes wrong is logged and left for Get to report.
// A download that fails is tried again in the background, until the context ends or Close is called.
func Load(ctx context.Context, opts Options) *Registry {
	r := &Registry{options: opts, plugins: map[string]*checkedPlugin{}, unusable: map[string]error{}}
	ctx, r.stopFetching = context.WithCancel(ctx)
	for name, plugin := range opts.BuiltIn {
		r.plugins[name] = newCheckedPlugin(name, &builtIn{plugin: plugin})
	}
	startUp, endStartUp := context.WithTimeout(ctx, loadTimeout)
	defer endStartUp()
	var entries []entry
	if entries, r.configErr = readEntries(startUp, opts.Kube); r.configErr != nil {
		log.Errorf("No resource plugins were loaded: %v", r.configErr)
	}
	var pending []context.Context
	for _, e := range entries {
		if e.err != nil {
			r.setUnusable(e.Name, e.err, restartAdvice)
			continue
		}
		r.setUnusable(e.Name, errors.New("is being fetched from "+publicLocation(e.Location)), "")
		fetching, stopWaiting := context.WithCancel(startUp)
		pending = append(pending, fetching)
		r.fetches.Go(func() { r.fetchAndAdd(ctx, e, stopWaiting) })
	}
	for _, fetching := range pending {
		<-fetching.Done()
	}
	return r
}

// fetchAndAdd repeats a download until it works. Load need not wait for it after the first few attempts.
func (r *Registry) fetchAndAdd(ctx context.Context, e entry, stopWaiting func()) {
	defer stopWaiting()
	attempts := 0
	delays := wait.Backoff{Duration: firstRetryDelay, Factor: 2, Cap: maxRetryDelay, Steps: math.MaxInt}
	_ = delays.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (done bool, _ error) {
		path, err := fetch(ctx, r.options.Kube, e)
		switch {
		case err == nil:
			r.add(e, path)
		case !e.isDownload() || errors.Is(err, errChecksum):
			r.setUnusable(e.Name, err, restartAdvice)
		default:
			r.setUnusable(e.Name, err, retryAdvice)
			if attempts++; attempts == startUpAttempts {
				stopWaiting()
			}
			return false, nil
		}
		return true, nil
	})
}

func (r *Registry) add(e entry, path string) {
	supervisor := newSupervisor(program{
		name: e.Name, location: publicLocation(e.Location), path: path, args: e.Args,
		cluster: r.options.RESTConfig, callTimeout: cmp.Or(r.options.CallTimeout, defaultCallTimeout),
	})
	r.mutex.Lock()
	r.plugins[e.Name] = newCheckedPlugin(e.Name, supervisor)
	r.supervisors = append(r.supervisors, supervisor)
	r.mutex.Unlock()
	if r.options.OnFetched != nil {
		r.options.OnFetched()
	}
}

// setUnusable logs only a reason that is new and comes with advice.
func (r *Registry) setUnusable(name string, reason error, advice string) {
	err := fmt.Errorf("resource plugin %q %w%s", name, reason, advice)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if last := r.unusable[name]; advice != "" && (last == nil || last.Error() != err.Error()) {
		log.Warn(err)
	}
	r.unusable[name] = err
}

// Get returns the plugin that a Rollout names, starting it on first use. The error is written for the
// Rollout's owner. Once a plugin has worked, its faults are errors of its calls instead.
func (r *Registry) Get(name string) (resourceplugin.ResourcePlugin, error) {
	plugin, err := r.find(name)
	if err != nil {
		return nil, err
	}
	if err := plugin.Init(); err != nil {
		return nil, err
	}
	return plugin, nil
}

// Has reports whether a plugin of that name is loaded, without starting it.
func (r *Registry) Has(name string) bool {
	_, err := r.find(name)
	return err == nil
}

func (r *Registry) find(name string) (*checkedPlugin, error) {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if plugin, found := r.plugins[api.CanonicalPluginName(name)]; found {
		return plugin, nil
	}
	if err := r.unusable[name]; err != nil {
		return nil, err
	}
	known := strings.Join(slices.Sorted(maps.Keys(r.plugins)), ", ")
	if r.configErr != nil {
		return nil, fmt.Errorf("resource plugin %q is unknown (available: %s) because %w; fix that%s", name, known, r.configErr, restartAdvice)
	}
	return nil, fmt.Errorf("resource plugin %q is unknown (available: %s): to add one, list it as <org>/<name> under %q in %s%s",
		name, known, configKey, configMapName(), restartAdvice)
}

// Close ends every download and every plugin process.
func (r *Registry) Close() {
	r.stopFetching()
	r.fetches.Wait()
	for _, supervisor := range r.supervisors {
		supervisor.close()
	}
}

func configMapName() string {
	return "ConfigMap " + defaults.Namespace() + "/" + defaults.DefaultRolloutsConfigMapName
}
