// Package loader finds resource plugins, runs their processes and keeps their faults from the controller.
package loader

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/utils/defaults"
	log "github.com/sirupsen/logrus"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	defaultCallTimeout = 30 * time.Second
	// loadTimeout ends before the controller's liveness probe would.
	loadTimeout = 45 * time.Second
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
}

// Registry holds every known plugin. It is safe for concurrent use.
type Registry struct {
	plugins map[string]*guarded
	// unusable says why a registered plugin cannot run.
	unusable map[string]error
	// configErr says why the ConfigMap's list could not be read.
	configErr   error
	supervisors []*supervisor
}

// Load fetches the plugins that the ConfigMap lists. Whatever goes wrong is logged and left for Get to
// report. It borrows upstream's global configuration, so it must run before upstream's NewManager.
func Load(ctx context.Context, opts Options) *Registry {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()

	registry := &Registry{plugins: map[string]*guarded{}, unusable: map[string]error{}}
	for name, plugin := range opts.BuiltIn {
		registry.plugins[name] = guard(name, &builtIn{plugin: plugin})
	}
	entries, err := readEntries(ctx, opts.Kube)
	if err != nil {
		registry.configErr = err
		log.Errorf("No resource plugins were loaded: %v", err)
	}

	paths := make([]string, len(entries))
	var fetches sync.WaitGroup
	for i := range entries {
		if entry := &entries[i]; entry.err == nil {
			fetches.Go(func() { paths[i], entry.err = fetch(ctx, opts.Kube, entry.PluginItem) })
		}
	}
	fetches.Wait()

	for i, entry := range entries {
		if entry.err != nil {
			registry.unusable[entry.Name] = fmt.Errorf("resource plugin %q %w, then restart the controller", entry.Name, entry.err)
			log.Warn(registry.unusable[entry.Name])
			continue
		}
		supervisor := newSupervisor(program{
			name: entry.Name, location: publicLocation(entry.Location), path: paths[i], args: entry.Args,
			cluster: opts.RESTConfig, callTimeout: cmp.Or(opts.CallTimeout, defaultCallTimeout),
		})
		registry.plugins[entry.Name] = guard(entry.Name, supervisor)
		registry.supervisors = append(registry.supervisors, supervisor)
	}
	return registry
}

// Get returns the plugin that a Rollout names, starting it on first use. The error is written for the
// Rollout's owner. Once a plugin has worked, its faults are errors of its calls instead.
func (r *Registry) Get(name string) (resourceplugin.ResourcePlugin, error) {
	if plugin, found := r.plugins[api.CanonicalPluginName(name)]; found {
		if err := plugin.Init(); err != nil {
			return nil, err
		}
		return plugin, nil
	}
	if err := r.unusable[name]; err != nil {
		return nil, err
	}
	known := strings.Join(slices.Sorted(maps.Keys(r.plugins)), ", ")
	if r.configErr != nil {
		return nil, fmt.Errorf("resource plugin %q is unknown (available: %s) because %w; fix that, then restart the controller",
			name, known, r.configErr)
	}
	return nil, fmt.Errorf("resource plugin %q is unknown (available: %s): to add one, list it as <org>/<name> under %q in %s, then restart the controller",
		name, known, configKey, configMapName())
}

// Close ends every plugin process.
func (r *Registry) Close() {
	for _, supervisor := range r.supervisors {
		supervisor.close()
	}
}

func configMapName() string {
	return "ConfigMap " + defaults.Namespace() + "/" + defaults.DefaultRolloutsConfigMapName
}
