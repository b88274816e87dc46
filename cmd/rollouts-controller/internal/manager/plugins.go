package manager

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/argoproj/argo-rollouts/controller/metrics"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/istio"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	ingressutil "github.com/argoproj/argo-rollouts/utils/ingress"
	istioutil "github.com/argoproj/argo-rollouts/utils/istio"
	"github.com/argoproj/argo-rollouts/utils/record"
	"github.com/argoproj/argo-rollouts/utils/tolerantinformer"
	notifications "github.com/argoproj/notifications-engine/pkg/api"
	"k8s.io/client-go/dynamic/dynamiclister"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout"
)

// pluginController is the controller of plugin Rollouts, with the informers that it shares with upstream's controllers.
type pluginController struct {
	rollout.Config
	handover   *handover
	plugins    *loader.Registry
	controller *rollout.Controller
}

func newPluginController(ctx context.Context, options Options, clients *clients, caches *caches) (*pluginController, error) {
	ingresses, err := newIngresses(options, clients, caches)
	if err != nil {
		return nil, err
	}
	handover := &handover{rollouts: caches.rollouts}
	experiments := tolerantinformer.NewTolerantExperimentInformer(caches.argo)
	// This server has the same collectors as upstream's private one.
	collected := caches.analysisMetrics(clients)
	collected.RolloutLister, collected.ExperimentLister = handover.Lister(), experiments.Lister()

	builtIn := builtin.Plugins(clients.workloadWrites)
	// A Rollout whose plugin was missing would otherwise wait for its next periodic check.
	var running atomic.Pointer[rollout.Controller]
	wakeAll := func() {
		if controller := running.Load(); controller != nil {
			controller.RereadAll()
		}
	}
	plugins := loader.Load(ctx, loader.Options{Kube: clients.kube, RESTConfig: options.Cluster, CallTimeout: options.PluginTimeout, BuiltIn: builtIn, OnFetched: wakeAll})
	config := rollout.Config{
		Kube: clients.kube, Dynamic: clients.dynamic, Argo: clients.pluginArgo, SMI: clients.smi, WorkloadReads: clients.workloadReads, Metadata: clients.metadata,
		Rollouts: caches.rollouts, Services: caches.kube.Core().V1().Services().Informer(), Ingresses: ingresses, Istio: newIstio(clients, caches),
		AnalysisRuns: caches.runs, AnalysisTemplates: caches.templates, ClusterAnalysisTemplates: caches.clusterTemplates, Experiments: experiments,
		Plugin: plugins.Get, HasPlugin: plugins.Has, BuiltIn: builtIn, Recorder: newRecorder(clients, caches), Metrics: metrics.NewMetricsServer(collected),
		Namespace: options.Namespace, InstanceID: options.InstanceID, Workers: options.Workers.Rollouts, SettleDelay: options.SettleDelay, Resync: options.Resync,
	}
	controller, err := rollout.New(ctx, config)
	if err != nil {
		plugins.Close()
		return nil, err
	}
	handover.enqueue, caches.rolloutWatch.onEarlyRestart = controller.Enqueue, controller.RereadAll
	running.Store(controller)
	return &pluginController{config, handover, plugins, controller}, nil
}

// lead runs the controller. Only the leader has the gauges, since a standby's caches are empty.
func (c *pluginController) lead(ctx context.Context) {
	legacyregistry.RawMustRegister(c.controller.Gauges(), holdCollector{c.Config})
	c.controller.Run(ctx)
}

// newRecorder counts and notifies as upstream's private one does.
func newRecorder(clients *clients, caches *caches) record.EventRecorder {
	notifiers := notifications.NewFactory(record.NewAPIFactorySettings(caches.runs), defaults.Namespace(),
		caches.notificationSecret.Core().V1().Secrets().Informer(), caches.notificationConfig.Core().V1().ConfigMaps().Informer())
	return record.NewEventRecorder(clients.pluginEvents, metrics.MetricRolloutEventsTotal,
		metrics.MetricNotificationFailedTotal, metrics.MetricNotificationSuccessTotal, metrics.MetricNotificationSend, notifiers)
}

func newIngresses(options Options, clients *clients, caches *caches) (*ingressutil.IngressWrap, error) {
	mode, err := ingressutil.DetermineIngressMode(options.IngressVersion, clients.kube.DiscoveryClient)
	if err != nil {
		return nil, fmt.Errorf("choosing the API version of Ingresses: %w", err)
	}
	return ingressutil.NewIngressWrapper(mode, clients.kube, caches.kube)
}

func newIstio(clients *clients, caches *caches) *istio.IstioController {
	virtualServices, destinationRules := istioutil.GetIstioVirtualServiceGVR(), istioutil.GetIstioDestinationRuleGVR()
	mesh := &istio.IstioController{IstioControllerConfig: istio.IstioControllerConfig{
		DynamicClientSet:        clients.istio,
		VirtualServiceInformer:  caches.istio.ForResource(virtualServices).Informer(),
		DestinationRuleInformer: caches.istio.ForResource(destinationRules).Informer(),
	}}
	mesh.VirtualServiceLister = dynamiclister.New(mesh.VirtualServiceInformer.GetIndexer(), virtualServices)
	mesh.DestinationRuleLister = dynamiclister.New(mesh.DestinationRuleInformer.GetIndexer(), destinationRules)
	return mesh
}
