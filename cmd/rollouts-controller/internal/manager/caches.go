package manager

import (
	"cmp"
	"fmt"

	"github.com/argoproj/argo-rollouts/controller/metrics"
	"github.com/argoproj/argo-rollouts/metricproviders"
	"github.com/argoproj/argo-rollouts/metricproviders/job"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	argoinformers "github.com/argoproj/argo-rollouts/pkg/client/informers/externalversions/rollouts/v1alpha1"
	controllerutil "github.com/argoproj/argo-rollouts/utils/controller"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"github.com/argoproj/argo-rollouts/utils/record"
	"github.com/argoproj/argo-rollouts/utils/tolerantinformer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

// caches are the informers that upstream's manager expects to be given. It starts them on the leader.
type caches struct {
	kube, replicaSets, jobs                informers.SharedInformerFactory
	notificationConfig, notificationSecret informers.SharedInformerFactory
	argo, clusterArgo, istio               dynamicinformer.DynamicSharedInformerFactory
	// rollouts is apart from argo so that rolloutWatch sees only the requests for Rollouts.
	rollouts     dynamicinformer.DynamicSharedInformerFactory
	rolloutWatch watchRestarts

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
	c.rollouts = dynamicinformer.NewFilteredDynamicSharedInformerFactory(clients.dynamic, options.Resync, options.Namespace, func(list *metav1.ListOptions) {
		ownInstance(list)
		c.rolloutWatch.observe(list)
	})
	c.runs = tolerantinformer.NewTolerantAnalysisRunInformer(c.argo)
	c.templates = tolerantinformer.NewTolerantAnalysisTemplateInformer(c.argo)
	c.clusterTemplates = tolerantinformer.NewTolerantClusterAnalysisTemplateInformer(c.clusterArgo)
	return c, nil
}

func (c *caches) analysisMetrics(clients *clients) metrics.ServerConfig {
	return metrics.ServerConfig{
		AnalysisRunLister: c.runs.Lister(), AnalysisTemplateLister: c.templates.Lister(), ClusterAnalysisTemplateLister: c.clusterTemplates.Lister(),
		K8SRequestProvider: clients.requests,
	}
}
