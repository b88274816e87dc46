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

	"github.com/argoproj/argo-rollouts/controller/metrics"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	logutil "github.com/argoproj/argo-rollouts/utils/log"
	"github.com/argoproj/argo-rollouts/utils/record"
	log "github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/keymutex"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout/analysis"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout/experiment"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout/traffic"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Options is what the reconciler works with.
type Options struct {
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface
	// Rollouts holds plugin Rollouts unstructured. It has not been started yet.
	Rollouts cache.SharedIndexInformer
	Source   watch.Source
	// Plugin returns a plugin by name, or tells the Rollout's owner why it cannot.
	Plugin      func(name string) (resourceplugin.ResourcePlugin, error)
	Analyses    *analysis.Runner
	Experiments *experiment.Runner
	Network     *traffic.Network
	Recorder    record.EventRecorder
	Metrics     *metrics.MetricsServer
	// Workers is the number for each plugin.
	Workers int
}

// Reconciler reconciles the Rollouts that are handed to it.
type Reconciler struct {
	Options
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

// New returns a reconciler that does nothing until Lead is called.
func New(options Options) (*Reconciler, error) {
	r := &Reconciler{Options: options, claiming: keymutex.NewHashed(64), memories: map[cache.ObjectName]*memory{}}
	r.cosmeticWrites = flowcontrol.NewTokenBucketPassiveRateLimiter(cosmeticRate, cosmeticBurst)
	r.queues.workers, r.queues.work = options.Workers, r.reconcile
	r.Source.Hub.OnChange(r.Wake)
	return r, errors.Join(r.Network.WatchServices(r.Wake), r.Rollouts.AddIndexers(cache.Indexers{workloadIndex: indexByWorkload}))
}

// Lead lets the reconciler work until the context ends.
func (r *Reconciler) Lead(ctx context.Context) { r.queues.start(ctx) }

// Take hands over a plugin Rollout. The caller has waited for the caches to fill.
func (r *Reconciler) Take(key cache.ObjectName) {
	r.mu.Lock()
	if r.memories[key] == nil {
		r.memories[key] = &memory{}
	}
	r.mu.Unlock()
	r.Wake(key)
}

// Wake asks for another pass over a Rollout, if it has been handed over.
func (r *Reconciler) Wake(key cache.ObjectName) {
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
func (r *Reconciler) DoubtCache() {
	r.mu.Lock()
	memories := maps.Clone(r.memories)
	r.mu.Unlock()
	for key, m := range memories {
		m.doubted.Store(true)
		r.Wake(key)
	}
}

func (r *Reconciler) memoryOf(key cache.ObjectName) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.memories[key]
}

// cached returns nil unless the cache holds a plugin Rollout of that name.
func (r *Reconciler) cached(key cache.ObjectName) *unstructured.Unstructured {
	item, _, _ := r.Rollouts.GetIndexer().GetByKey(key.String())
	if object, ok := item.(*unstructured.Unstructured); ok && api.IsPluginRollout(object) {
		return object
	}
	return nil
}

// newest returns the cached Rollout, or a later version if we have seen one.
func (r *Reconciler) newest(cached *unstructured.Unstructured) *unstructured.Unstructured {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.memories[cache.MetaObjectToName(cached)]; m != nil && m.newest != nil && watch.IsOlder(cached, m.newest) {
		return m.newest
	}
	return cached
}

func (r *Reconciler) forget(key cache.ObjectName) {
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

func (r *Reconciler) reconcile(ctx context.Context, key cache.ObjectName) (after time.Duration, err error) {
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
	p := &pass{Reconciler: r, memory: m, ctx: ctx, key: key, log: logger}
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
