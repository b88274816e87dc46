package manager

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/argoproj/argo-rollouts/controller/metrics"
	"github.com/argoproj/argo-rollouts/metricproviders"
	"github.com/argoproj/argo-rollouts/metricproviders/job"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	argoclient "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	argoinformers "github.com/argoproj/argo-rollouts/pkg/client/informers/externalversions/rollouts/v1alpha1"
	controllerutil "github.com/argoproj/argo-rollouts/utils/controller"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	istioutil "github.com/argoproj/argo-rollouts/utils/istio"
	"github.com/argoproj/argo-rollouts/utils/record"
	"github.com/argoproj/argo-rollouts/utils/tolerantinformer"
	"github.com/argoproj/pkg/kubeclientmetrics"
	smiclient "github.com/servicemeshinterface/smi-sdk-go/pkg/gen/client/split/clientset/versioned"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ratelimit"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout"
)

// clients each have their own rate limit.
type clients struct {
	kube    *kubernetes.Clientset
	argo    argoclient.Interface
	dynamic dynamic.Interface
	smi     smiclient.Interface
	// pluginArgo writes the plugin Rollouts, which then do not queue behind the ordinary ones.
	pluginArgo argoclient.Interface
	// pluginEvents sends their events, which would fall behind the labels of a large update, and then be dropped.
	pluginEvents kubernetes.Interface
	// istio reaches the cluster that has the mesh's configuration.
	istio dynamic.Interface
	// The last look before a pod is taken, and the write that takes it, must not queue behind a burst of events.
	workloadReads, workloadWrites kubernetes.Interface
	metadata                      metadata.Interface

	// config is for further clients, whose requests are then counted too.
	config   *rest.Config
	requests *metrics.K8sRequestsCountProvider
}

func newClients(options Options) (*clients, error) {
	c := &clients{requests: &metrics.K8sRequestsCountProvider{}}
	config := kubeclientmetrics.AddMetricsTransportWrapper(rest.CopyConfig(options.Cluster), func(request kubeclientmetrics.ResourceInfo) error {
		return c.requests.IncKubernetesRequest(withoutPassingName(request))
	})
	c.config = config
	var errs [9]error
	c.kube, errs[0] = kubernetes.NewForConfig(ratelimit.ByPurpose(config))
	c.argo, errs[1] = argoclient.NewForConfig(config)
	c.dynamic, errs[2] = dynamic.NewForConfig(ratelimit.ByPurpose(config))
	c.smi, errs[3] = smiclient.NewForConfig(config)
	c.workloadReads, errs[4] = kubernetes.NewForConfig(ratelimit.ByPurpose(config))
	c.workloadWrites, errs[5] = kubernetes.NewForConfig(ratelimit.ByPurpose(config))
	c.metadata, errs[6] = metadata.NewForConfig(config)
	c.pluginArgo, errs[7] = argoclient.NewForConfig(ratelimit.ByPurpose(config))
	c.pluginEvents, errs[8] = kubernetes.NewForConfig(config)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if _, c.istio = istioutil.GetPrimaryClusterDynamicClient(c.kube, options.Namespace); c.istio == nil {
		c.istio = c.dynamic
	}
	return c, nil
}

// caches are the informers that upstream's manager expects to be given. It starts them on the leader.
type caches struct {
	kube, replicaSets, jobs                informers.SharedInformerFactory
	notificationConfig, notificationSecret informers.SharedInformerFactory
	argo, clusterArgo, istio               dynamicinformer.DynamicSharedInformerFactory
	rollouts                               cache.SharedIndexInformer
	rolloutWatch                           watchRestarts

	runs             argoinformers.AnalysisRunInformer
	templates        argoinformers.AnalysisTemplateInformer
	clusterTemplates argoinformers.ClusterAnalysisTemplateInformer
}

func newCaches(options Options, clients *clients) (*caches, error) {
	selecting := func(labels, fields string) func(*metav1.ListOptions) {
		return func(list *metav1.ListOptions) { list.LabelSelector, list.FieldSelector = labels, fields }
	}
	factory := func(client kubernetes.Interface, namespace, labels, fields string) informers.SharedInformerFactory {
		return informers.NewSharedInformerFactoryWithOptions(client, options.Resync, informers.WithNamespace(namespace), informers.WithTweakListOptions(selecting(labels, fields)))
	}
	jobClient, _, err := metricproviders.GetAnalysisJobClientset(clients.kube)
	if err != nil {
		return nil, fmt.Errorf("reaching the cluster of analysis Jobs: %w", err)
	}
	notifications := defaults.Namespace()
	if options.SelfServiceNotifications {
		notifications = metav1.NamespaceAll
	}
	instance := controllerutil.InstanceIDRequirement(options.InstanceID)
	ownInstance := selecting(instance.String(), "")

	c := &caches{
		kube:               factory(clients.kube, options.Namespace, "", ""),
		replicaSets:        factory(clients.kube, options.Namespace, v1alpha1.DefaultRolloutUniqueLabelKey, ""),
		jobs:               factory(jobClient, cmp.Or(metricproviders.GetAnalysisJobNamespace(), options.Namespace), job.AnalysisRunUIDLabelKey, ""),
		notificationConfig: factory(clients.kube, notifications, "", "metadata.name="+record.NotificationConfigMap),
		notificationSecret: factory(clients.kube, notifications, "", "metadata.name="+record.NotificationSecret),
		argo:               dynamicinformer.NewFilteredDynamicSharedInformerFactory(clients.dynamic, options.Resync, options.Namespace, ownInstance),
		clusterArgo:        dynamicinformer.NewFilteredDynamicSharedInformerFactory(clients.dynamic, options.Resync, metav1.NamespaceAll, ownInstance),
		istio:              dynamicinformer.NewFilteredDynamicSharedInformerFactory(clients.istio, options.Resync, options.Namespace, nil),
	}
	c.rollouts, err = rollout.NewInformer(clients.config, options.Namespace, options.Resync, func(list *metav1.ListOptions) {
		ownInstance(list)
		c.rolloutWatch.observe(list)
	})
	c.runs = tolerantinformer.NewTolerantAnalysisRunInformer(c.argo)
	c.templates = tolerantinformer.NewTolerantAnalysisTemplateInformer(c.argo)
	c.clusterTemplates = tolerantinformer.NewTolerantClusterAnalysisTemplateInformer(c.clusterArgo)
	return c, err
}

func (c *caches) analysisMetrics(clients *clients) metrics.ServerConfig {
	return metrics.ServerConfig{
		AnalysisRunLister: c.runs.Lister(), AnalysisTemplateLister: c.templates.Lister(), ClusterAnalysisTemplateLister: c.clusterTemplates.Lister(),
		K8SRequestProvider: clients.requests,
	}
}
