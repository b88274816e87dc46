// Package rollout reconciles the Rollouts that have a resource plugin. It knows no kind of workload.
// Each pass observes, decides, acts and records: see pipeline.go.
package rollout

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	logutil "github.com/argoproj/argo-rollouts/utils/log"
	"github.com/prometheus/client_golang/prometheus"
	log "github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ratelimit"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/act"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/analysis"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/appcall"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/claim"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/gauges"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/observe"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/plugincall"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/rolloutplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/store"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// busyPoll is how soon a pass is tried again if another over the same Rollout is under way.
const busyPoll = 20 * time.Millisecond

// Controller reconciles the plugin Rollouts that are handed to it.
type Controller struct {
	config   Config
	source   watch.Source
	network  *traffic.Network
	analyses *analysis.Runner
	rivals   *claim.Rivals
	queues   *queues
	gauges   gauges.Collector
	// synced runs at the first Enqueue, which is how we learn that the informers have synced.
	synced sync.Once

	mu        sync.Mutex
	pipelines map[cache.ObjectName]*pipeline
}

// New returns a controller that does nothing until Run is called. The watches that it starts end with the context.
func New(ctx context.Context, config Config) (*Controller, error) {
	argo := config.Argo.ArgoprojV1alpha1()
	c := &Controller{
		config: config, pipelines: map[cache.ObjectName]*pipeline{},
		source: watch.Source{
			Kube: config.WorkloadReads, Hub: watch.NewHub(ctx, config.WorkloadReads, config.Metadata, config.Namespace), Rollouts: config.Rollouts.GetIndexer(),
		},
		analyses: &analysis.Runner{Client: argo, Templates: config.AnalysisTemplates.Lister(), ClusterTemplates: config.ClusterAnalysisTemplates.Lister()},
		network: &traffic.Network{
			Kube: config.Kube, Dynamic: config.Dynamic, SMI: config.SMI, Services: config.Services, Ingresses: config.Ingresses,
			Istio: config.Istio, Recorder: config.Recorder, SettleDelay: config.SettleDelay, Resync: config.Resync,
		},
	}
	c.queues = newQueues(config.Workers, c.laneOf, c.reconcile)
	c.source.Hub.OnChange(c.workloadChanged)
	for _, plugin := range config.BuiltIn {
		if reader, ok := plugin.(watch.Reader); ok {
			reader.ReadFrom(c.source)
		}
	}
	var runsErr, experimentsErr, rivalsErr error
	c.analyses.Runs, runsErr = watch.IndexOwned[*v1alpha1.AnalysisRun](config.AnalysisRuns.Informer())
	c.analyses.Experiments, experimentsErr = watch.IndexOwned[*v1alpha1.Experiment](config.Experiments.Informer())
	c.rivals, rivalsErr = claim.NewRivals(config.Rollouts, c.newest)
	return c, errors.Join(runsErr, experimentsErr, rivalsErr, c.network.WatchServices(c.wake))
}

// Run reconciles plugin Rollouts and RolloutPlugins until the context ends. Call it once, on the leader.
func (c *Controller) Run(ctx context.Context) {
	c.queues.start(ctx)
	rolloutplugin.Run(ctx, rolloutplugin.Options{
		Dynamic: c.config.Dynamic, Namespace: c.config.Namespace, InstanceID: c.config.InstanceID, Rollouts: c.config.Rollouts,
	})
}

// Gauges reports where each plugin Rollout stands. Register it on the leader only.
func (c *Controller) Gauges() prometheus.Collector { return &c.gauges }

// Enqueue asks for a pass over a Rollout, which may be an ordinary one or gone. Call it only once the informers have synced.
func (c *Controller) Enqueue(key cache.ObjectName) {
	c.synced.Do(c.watchAborts)
	c.enqueue(key)
}

func (c *Controller) enqueue(key cache.ObjectName) {
	c.mu.Lock()
	if object := c.cached(key); object != nil && c.pipelines[key] == nil {
		c.pipelines[key] = c.newPipeline(object)
	}
	c.mu.Unlock()
	c.wake(key)
}

// RereadAll has every plugin Rollout read from the API server once more, for when the cache cannot be trusted.
func (c *Controller) RereadAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, p := range c.pipelines {
		p.store.ReadLiveNext()
		c.queues.add(key)
	}
}

func (c *Controller) newPipeline(object *rawrollout.Rollout) *pipeline {
	kube, plugins := c.config.Kube, plugincall.Caller{Plugin: c.config.Plugin, Hub: c.source.Hub}
	key := cache.MetaObjectToName(object)
	stored := &store.Store{Client: c.config.Argo.ArgoprojV1alpha1().RESTClient(), Name: key}
	router, recorder := &traffic.Router{Network: c.network}, &record.Recorder{Store: stored, Events: c.config.Recorder}
	announce := func(event pass.Event) { recorder.Announce(resourceplugin.WorkloadState{}, event) }
	calls := &appcall.Caller{Kube: c.config.WorkloadReads, Namespace: object.GetNamespace(), Wake: func() { c.wake(key) }}
	return &pipeline{
		uid: object.GetUID(), store: stored, recorder: recorder, gauges: &c.gauges,
		claims:   &claim.Keeper{Store: stored, Rivals: c.rivals, Plugins: plugins, BuiltIn: c.config.BuiltIn, Kube: kube, Router: router, Announce: announce},
		observer: observe.Observer{Source: c.source, Calls: calls, Plugins: plugins, Analyses: c.analyses, Router: router},
		actor: act.Actor{Store: stored, Plugins: plugins, Analyses: c.analyses, Calls: calls, Router: router,
			Labeller: &podlabels.Labeller{Kube: kube, Source: c.source}, Confirmer: &act.Confirmer{Source: c.source}},
	}
}

// wake asks for another pass over a Rollout, if it has been enqueued before.
func (c *Controller) wake(key cache.ObjectName) { c.wakeAfter(key, 0) }

func (c *Controller) wakeAfter(key cache.ObjectName, delay time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pipelines[key] != nil {
		c.queues.addAfter(key, delay)
	}
}

// cached returns nil unless the cache holds a plugin Rollout of that name.
func (c *Controller) cached(key cache.ObjectName) *rawrollout.Rollout {
	item, _, _ := c.config.Rollouts.GetIndexer().GetByKey(key.String())
	object, _ := item.(*rawrollout.Rollout)
	return object
}

func (c *Controller) newest(cached *rawrollout.Rollout) *rawrollout.Rollout {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.pipelines[cache.MetaObjectToName(cached)]; p != nil {
		return p.store.Newest(cached)
	}
	return cached
}

// refresh returns the cached Rollout and its pipeline. It drops the pipeline of one that has gone or been created again.
func (c *Controller) refresh(key cache.ObjectName) (*rawrollout.Rollout, *pipeline) {
	c.mu.Lock()
	defer c.mu.Unlock()
	object := c.cached(key)
	if p := c.pipelines[key]; p != nil && (object == nil || p.uid != object.GetUID()) {
		p.actor.Calls.Close()
		delete(c.pipelines, key)
	}
	if object != nil && c.pipelines[key] == nil {
		c.pipelines[key] = c.newPipeline(object)
	}
	return object, c.pipelines[key]
}

func (c *Controller) reconcile(ctx context.Context, key cache.ObjectName) (after time.Duration, err error) {
	object, p := c.refresh(key)
	if object == nil {
		c.source.Hub.Unsubscribe(key)
		c.gauges.Forget(key)
		return 0, nil
	}
	// A Rollout that has changed its lane is in two for a moment. A back-off could by now be seconds long.
	if !p.busy.TryLock() {
		return busyPoll, nil
	}
	defer p.busy.Unlock()
	if isRollingBack(object) {
		ctx = ratelimit.ForAbort(ctx)
	}
	defer func(start time.Time) {
		c.config.Metrics.IncRolloutReconcile(&v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, time.Since(start))
		if err != nil && !isRoutine(err) && ctx.Err() == nil {
			log.WithFields(log.Fields{logutil.RolloutKey: key.Name, logutil.NamespaceKey: key.Namespace}).Error(err)
			c.config.Metrics.IncError(key.Namespace, key.Name, logutil.RolloutKey)
		}
	}(time.Now())
	// The pipeline reports its own panics. This is for one in loading the Rollout or in writing that report.
	err = panics.Catch(func() (err error) { after, err = p.run(ctx, object); return err })
	return after, err
}

// isRoutine is true for the errors that the status explains, or that are a normal part of working beside other writers.
func isRoutine(err error) bool {
	return errors.As(err, new(pass.Waiting)) || errors.As(err, new(pass.InvalidError)) || apierrors.IsConflict(err)
}
