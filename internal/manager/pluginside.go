package manager

import (
	"context"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/controller/metrics"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	argoinformers "github.com/argoproj/argo-rollouts/pkg/client/informers/externalversions/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/istio"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	ingressutil "github.com/argoproj/argo-rollouts/utils/ingress"
	istioutil "github.com/argoproj/argo-rollouts/utils/istio"
	"github.com/argoproj/argo-rollouts/utils/record"
	"github.com/argoproj/argo-rollouts/utils/tolerantinformer"
	notifications "github.com/argoproj/notifications-engine/pkg/api"
	"k8s.io/client-go/dynamic/dynamiclister"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/pluginhost"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/daemonset"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/statefulset"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/plugins/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout/analysis"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout/experiment"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rollout/traffic"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rolloutplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// pluginSide is our half of the controller, and the informers that it shares with upstream's.
type pluginSide struct {
	seam        *seam
	experiments argoinformers.ExperimentInformer
	network     *traffic.Network
	plugins     *pluginhost.Registry
	// metrics has the same collectors as upstream's private server.
	metrics *metrics.MetricsServer
	// lead starts our work once this process is the leader.
	lead func(context.Context)
}

// newPluginSide must come before upstream's NewManager, which reloads the configuration that plugins are fetched with.
func newPluginSide(ctx context.Context, options Options, clients *clients, caches *caches) (*pluginSide, error) {
	side := &pluginSide{experiments: tolerantinformer.NewTolerantExperimentInformer(caches.argo)}
	recorder := newRecorder(clients, caches)
	var errs [4]error
	side.seam, errs[0] = newSeam(caches.argo)
	side.network, errs[1] = newNetwork(options, clients, caches, recorder)
	analyses := &analysis.Runner{Client: clients.argo.ArgoprojV1alpha1(), Templates: caches.templates.Lister(), ClusterTemplates: caches.clusterTemplates.Lister()}
	analyses.Runs, errs[2] = watch.IndexOwned[*v1alpha1.AnalysisRun](caches.runs.Informer())
	experiments := &experiment.Runner{Client: clients.argo.ArgoprojV1alpha1()}
	experiments.Experiments, errs[3] = watch.IndexOwned[*v1alpha1.Experiment](side.experiments.Informer())
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	collected := caches.analysisMetrics(clients)
	collected.RolloutLister, collected.ExperimentLister = side.seam.Lister(), side.experiments.Lister()
	side.metrics = metrics.NewMetricsServer(collected)

	source := watch.Source{Kube: clients.workloadReads, Hub: watch.NewHub(ctx, clients.workloadReads, clients.metadata, options.Namespace)}
	cluster := workload.Cached(clients.workloadWrites, source)
	side.plugins = pluginhost.Load(ctx, pluginhost.Options{
		Kube: clients.kube, RESTConfig: options.Cluster, CallTimeout: options.PluginTimeout,
		BuiltIn: map[string]resourceplugin.ResourcePlugin{api.StatefulSetPlugin: statefulset.New(cluster), api.DaemonSetPlugin: daemonset.New(cluster)},
	})
	reconciler, err := rollout.New(rollout.Options{
		Kube: clients.kube, Dynamic: clients.dynamic, Rollouts: side.seam.Informer(), Source: source, Plugin: side.plugins.Get,
		Analyses: analyses, Experiments: experiments, Network: side.network, Recorder: recorder, Metrics: side.metrics, Workers: options.Workers.Rollouts,
	})
	if err != nil {
		side.plugins.Close()
		return nil, err
	}
	side.seam.reconciler, clients.rewatch.ring = reconciler, reconciler.DoubtCache
	side.lead = func(ctx context.Context) {
		reconciler.Lead(ctx)
		go rolloutplugin.Run(ctx, rolloutplugin.Options{
			Dynamic: clients.dynamic, Discovery: clients.kube.Discovery(), Namespace: options.Namespace, InstanceID: options.InstanceID, Rollouts: side.seam.Informer(),
		})
	}
	return side, nil
}

// newRecorder counts and notifies as upstream's private one does.
func newRecorder(clients *clients, caches *caches) record.EventRecorder {
	notifiers := notifications.NewFactory(record.NewAPIFactorySettings(caches.runs), defaults.Namespace(),
		caches.notificationSecret.Core().V1().Secrets().Informer(), caches.notificationConfig.Core().V1().ConfigMaps().Informer())
	return record.NewEventRecorder(clients.kube, metrics.MetricRolloutEventsTotal,
		metrics.MetricNotificationFailedTotal, metrics.MetricNotificationSuccessTotal, metrics.MetricNotificationSend, notifiers)
}

func newNetwork(options Options, clients *clients, caches *caches, recorder record.EventRecorder) (*traffic.Network, error) {
	mode, err := ingressutil.DetermineIngressMode(options.IngressVersion, clients.kube.DiscoveryClient)
	if err != nil {
		return nil, fmt.Errorf("choosing the API version of Ingresses: %w", err)
	}
	ingresses, err := ingressutil.NewIngressWrapper(mode, clients.kube, caches.kube)
	if err != nil {
		return nil, err
	}
	virtualServices, destinationRules := istioutil.GetIstioVirtualServiceGVR(), istioutil.GetIstioDestinationRuleGVR()
	mesh := &istio.IstioController{IstioControllerConfig: istio.IstioControllerConfig{
		DynamicClientSet:        clients.istio,
		VirtualServiceInformer:  caches.istio.ForResource(virtualServices).Informer(),
		DestinationRuleInformer: caches.istio.ForResource(destinationRules).Informer(),
	}}
	mesh.VirtualServiceLister = dynamiclister.New(mesh.VirtualServiceInformer.GetIndexer(), virtualServices)
	mesh.DestinationRuleLister = dynamiclister.New(mesh.DestinationRuleInformer.GetIndexer(), destinationRules)
	return &traffic.Network{
		Kube: clients.kube, Dynamic: clients.dynamic, SMI: clients.smi, Services: caches.kube.Core().V1().Services().Informer(),
		Ingresses: ingresses, Istio: mesh, Recorder: recorder, SettleDelay: options.SettleDelay, Resync: options.Resync,
	}, nil
}
