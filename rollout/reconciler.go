// Package rollout reconciles plugin Rollouts: it observes, asks package decide, acts and stores the status.
// It knows no kind of workload.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	logutil "github.com/argoproj/argo-rollouts/utils/log"
	log "github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/keymutex"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/analysis"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/experiment"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/rolloutplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// Controller reconciles the plugin Rollouts that are handed to it.
type Controller struct{ r *reconciler }

type reconciler struct {
	Config
	Source      watch.Source
	Analyses    *analysis.Runner
	Experiments *experiment.Runner
	Network     *traffic.Network

	queues queues
	// claiming is held, by workload, between looking for a rival and storing a claim.
	claiming       keymutex.KeyMutex
	cosmeticWrites flowcontrol.PassiveRateLimiter

	mu       sync.Mutex
	memories map[cache.ObjectName]*memory
}

// memory is kept between the passes over one Rollout. Losing it costs only requests.
type memory struct {
	busy sync.Mutex
	// newest is the latest version that has been read or written. Reconciler.mu guards it.
	newest *unstructured.Unstructured
	// current says that no later write of ours can be missing from newest.
	current bool
	// doubted is how another goroutine clears current.
	doubted atomic.Bool
	// unsavedSince is when the stored counts and message fell behind.
	unsavedSince time.Time
	router       *traffic.Router
	labeller     *podlabels.Labeller
}

// New returns a controller that does nothing until Run is called. The watches that it starts end with the context.
func New(ctx context.Context, config Config) (*Controller, error) {
	r := &reconciler{Config: config, claiming: keymutex.NewHashed(64), memories: map[cache.ObjectName]*memory{}}
	r.Source = watch.Source{Kube: config.WorkloadReads, Hub: watch.NewHub(ctx, config.WorkloadReads, config.Metadata, config.Namespace)}
	for _, plugin := range config.BuiltIn {
		if reader, ok := plugin.(watch.Reader); ok {
			reader.ReadFrom(r.Source)
		}
	}
	r.Network = &traffic.Network{
		Kube: config.Kube, Dynamic: config.Dynamic, SMI: config.SMI, Services: config.Services, Ingresses: config.Ingresses,
		Istio: config.Istio, Recorder: config.Recorder, SettleDelay: config.SettleDelay, Resync: config.Resync,
	}
	runs, runsErr := watch.IndexOwned[*v1alpha1.AnalysisRun](config.AnalysisRuns.Informer())
	experiments, experimentsErr := watch.IndexOwned[*v1alpha1.Experiment](config.Experiments.Informer())
	r.Analyses = &analysis.Runner{Client: config.Argo.ArgoprojV1alpha1(), Runs: runs, Templates: config.AnalysisTemplates.Lister(), ClusterTemplates: config.ClusterAnalysisTemplates.Lister()}
	r.Experiments = &experiment.Runner{Client: config.Argo.ArgoprojV1alpha1(), Experiments: experiments}
	r.cosmeticWrites = flowcontrol.NewTokenBucketPassiveRateLimiter(cosmeticRate, cosmeticBurst)
	r.queues.workers, r.queues.work, r.queues.started, r.queues.byPlugin = config.Workers, r.reconcile, make(chan struct{}), map[string]queue{}
	r.Source.Hub.OnChange(r.Wake)
	return &Controller{r}, errors.Join(runsErr, experimentsErr, r.Network.WatchServices(r.Wake), r.Rollouts.AddIndexers(cache.Indexers{workloadIndex: indexByWorkload}))
}

// Run reconciles plugin Rollouts and RolloutPlugins until the context ends. Call it once, on the leader.
func (c *Controller) Run(ctx context.Context) {
	r := c.r
	r.queues.start(ctx)
	rolloutplugin.Run(ctx, rolloutplugin.Options{Dynamic: r.Dynamic, Discovery: r.Kube.Discovery(), Namespace: r.Namespace, InstanceID: r.InstanceID, Rollouts: r.Rollouts})
}

// Enqueue asks for a pass over a Rollout, once the informers have synced. It may be an ordinary one, or gone.
func (c *Controller) Enqueue(key cache.ObjectName) {
	if c.r.cached(key) != nil {
		c.r.Take(key)
	} else {
		c.r.Wake(key)
	}
}

// RereadAll has every plugin Rollout read from the API server once more, for when the cache cannot be trusted.
func (c *Controller) RereadAll() { c.r.DoubtCache() }

// Take hands over a plugin Rollout. The caller has waited for the caches to fill.
func (r *reconciler) Take(key cache.ObjectName) {
	r.mu.Lock()
	if r.memories[key] == nil {
		r.memories[key] = &memory{}
	}
	r.mu.Unlock()
	r.Wake(key)
}

// Wake asks for another pass over a Rollout, if it has been handed over.
func (r *reconciler) Wake(key cache.ObjectName) {
	if r.memoryOf(key) == nil {
		return
	}
	var plugin string
	if object := r.cached(key); object != nil {
		plugin, _, _ = unstructured.NestedString(object.Object, "spec", "resourcePlugin", "name")
	}
	r.queues.add(api.CanonicalPluginName(plugin), key)
}

// DoubtCache has every Rollout read from the API server once more.
func (r *reconciler) DoubtCache() {
	r.mu.Lock()
	memories := maps.Clone(r.memories)
	r.mu.Unlock()
	for key, m := range memories {
		m.doubted.Store(true)
		r.Wake(key)
	}
}

func (r *reconciler) memoryOf(key cache.ObjectName) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.memories[key]
}

// cached returns nil unless the cache holds a plugin Rollout of that name.
func (r *reconciler) cached(key cache.ObjectName) *unstructured.Unstructured {
	item, _, _ := r.Rollouts.GetIndexer().GetByKey(key.String())
	if object, ok := item.(*unstructured.Unstructured); ok && api.IsPluginRollout(object) {
		return object
	}
	return nil
}

// newest returns the cached Rollout, or a later version if we have seen one.
func (r *reconciler) newest(cached *unstructured.Unstructured) *unstructured.Unstructured {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.memories[cache.MetaObjectToName(cached)]; m != nil && m.newest != nil && watch.IsOlder(cached, m.newest) {
		return m.newest
	}
	return cached
}

func (r *reconciler) forget(key cache.ObjectName) {
	r.Source.Hub.Unsubscribe(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	// A new Rollout of the same name may just have been handed over.
	if r.cached(key) == nil {
		delete(r.memories, key)
	}
}

// errWaiting asks for another pass after a back-off. The status already says why.
var errWaiting = errors.New("waiting")

func (r *reconciler) reconcile(ctx context.Context, key cache.ObjectName) (after time.Duration, err error) {
	m := r.memoryOf(key)
	if m == nil {
		return 0, nil
	}
	// A Rollout that has changed its plugin is in two queues for a moment.
	if !m.busy.TryLock() {
		return 0, errWaiting
	}
	defer m.busy.Unlock()
	object := r.cached(key)
	if object == nil {
		r.forget(key)
		return 0, nil
	}

	start, logger := time.Now(), log.WithFields(log.Fields{logutil.RolloutKey: key.Name, logutil.NamespaceKey: key.Namespace})
	p := &pass{reconciler: r, memory: m, ctx: ctx, key: key, log: logger}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
		measured := &v1alpha1.Rollout{}
		measured.Namespace, measured.Name = key.Namespace, key.Name
		r.Metrics.IncRolloutReconcile(measured, time.Since(start))
		if err != nil && !isRoutine(err) && ctx.Err() == nil {
			logger.Error(err)
			r.Metrics.IncError(key.Namespace, key.Name, logutil.RolloutKey)
		}
	}()
	err = p.run(r.newest(object))
	return p.after, err
}

// isRoutine is true for the errors that are a normal part of working beside other writers.
func isRoutine(err error) bool {
	return errors.Is(err, errWaiting) || errors.Is(err, traffic.ErrNoEndpoints) || apierrors.IsConflict(err)
}
