package manager

import (
	"errors"

	"github.com/argoproj/argo-rollouts/controller/metrics"
	argoclient "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	istioutil "github.com/argoproj/argo-rollouts/utils/istio"
	"github.com/argoproj/pkg/kubeclientmetrics"
	smiclient "github.com/servicemeshinterface/smi-sdk-go/pkg/gen/client/split/clientset/versioned"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// clients each have their own rate limit.
type clients struct {
	kube    *kubernetes.Clientset
	argo    argoclient.Interface
	dynamic dynamic.Interface
	smi     smiclient.Interface
	// istio reaches the cluster that has the mesh's configuration.
	istio dynamic.Interface
	// The last look before a pod is taken, and the write that takes it, must not queue behind a burst of events.
	workloadReads, workloadWrites kubernetes.Interface
	metadata                      metadata.Interface

	requests *metrics.K8sRequestsCountProvider
}

func newClients(options Options) (*clients, error) {
	c := &clients{requests: &metrics.K8sRequestsCountProvider{}}
	config := kubeclientmetrics.AddMetricsTransportWrapper(rest.CopyConfig(options.Cluster), c.requests.IncKubernetesRequest)
	var errs [7]error
	c.kube, errs[0] = kubernetes.NewForConfig(config)
	c.argo, errs[1] = argoclient.NewForConfig(config)
	c.dynamic, errs[2] = dynamic.NewForConfig(config)
	c.smi, errs[3] = smiclient.NewForConfig(config)
	c.workloadReads, errs[4] = kubernetes.NewForConfig(config)
	c.workloadWrites, errs[5] = kubernetes.NewForConfig(config)
	c.metadata, errs[6] = metadata.NewForConfig(config)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if _, c.istio = istioutil.GetPrimaryClusterDynamicClient(c.kube, options.Namespace); c.istio == nil {
		c.istio = c.dynamic
	}
	return c, nil
}
