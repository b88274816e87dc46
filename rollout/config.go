package rollout

import (
	"time"

	"github.com/argoproj/argo-rollouts/controller/metrics"
	argoclient "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	argoinformers "github.com/argoproj/argo-rollouts/pkg/client/informers/externalversions/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/istio"
	ingressutil "github.com/argoproj/argo-rollouts/utils/ingress"
	"github.com/argoproj/argo-rollouts/utils/record"
	smiclient "github.com/servicemeshinterface/smi-sdk-go/pkg/gen/client/split/clientset/versioned"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Config is what the controller works with. The informers are shared with the controllers of Argo Rollouts, and
// must not have been started yet.
type Config struct {
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface
	Argo    argoclient.Interface
	SMI     smiclient.Interface
	// WorkloadReads and Metadata read and watch what plugins work on. A client of their own keeps the last look
	// before a pod is taken from queueing behind other requests.
	WorkloadReads kubernetes.Interface
	Metadata      metadata.Interface

	// Rollouts must come from NewInformer.
	Rollouts                 cache.SharedIndexInformer
	Services                 cache.SharedIndexInformer
	AnalysisRuns             argoinformers.AnalysisRunInformer
	AnalysisTemplates        argoinformers.AnalysisTemplateInformer
	ClusterAnalysisTemplates argoinformers.ClusterAnalysisTemplateInformer
	Experiments              argoinformers.ExperimentInformer
	Ingresses                *ingressutil.IngressWrap
	// Istio is never run. It carries the client, informers and listers.
	Istio *istio.IstioController

	// Plugin returns a plugin by name, or tells the Rollout's owner why it cannot.
	Plugin func(name string) (resourceplugin.ResourcePlugin, error)
	// HasPlugin reports whether a plugin of that name is loaded. Unlike Plugin, it never waits for one to start.
	HasPlugin func(name string) bool
	// BuiltIn are those of the plugins that run inside this process, by name. They share the controller's caches.
	BuiltIn map[string]resourceplugin.ResourcePlugin

	Recorder record.EventRecorder
	Metrics  *metrics.MetricsServer

	// Namespace is empty for all of them.
	Namespace, InstanceID string
	// Workers is the number for each plugin, which has as many again for aborts.
	Workers int
	// SettleDelay is how long a revision keeps its last unit after losing its traffic.
	SettleDelay time.Duration
	// Resync is how often routers that nobody watches are set again. Zero is never.
	Resync time.Duration
}

// NewInformer returns an informer of the Rollouts in a namespace, or in all if that is empty. It holds ordinary ones in
// upstream's type, and plugin Rollouts in a form that keeps the added fields. tweak is given the options of each request.
func NewInformer(config *rest.Config, namespace string, resync time.Duration, tweak func(*metav1.ListOptions)) (cache.SharedIndexInformer, error) {
	return rawrollout.NewInformer(config, namespace, resync, tweak)
}
