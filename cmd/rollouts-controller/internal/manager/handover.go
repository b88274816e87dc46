package manager

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	listers "github.com/argoproj/argo-rollouts/pkg/client/listers/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
)

// handover is the Rollout informer that upstream is given. It hands plugin Rollouts over to our reconciler: its
// lister's Get queues them for us and answers NotFound. Only upstream's reconciler calls Get, so the metrics, the
// notifications and the Service, Ingress and Istio controllers still see every Rollout.
type handover struct {
	rollouts cache.SharedIndexInformer
	enqueue  func(cache.ObjectName)
}

func (h *handover) Informer() cache.SharedIndexInformer { return typedInformer{h.rollouts} }
func (h *handover) Lister() listers.RolloutLister       { return h }

func (h *handover) List(selector labels.Selector) ([]*v1alpha1.Rollout, error) {
	return h.Rollouts(metav1.NamespaceAll).List(selector)
}

func (h *handover) Rollouts(namespace string) listers.RolloutNamespaceLister {
	return namespaceLister{h, namespace}
}

// namespaceLister returns copies, as upstream's own does.
type namespaceLister struct {
	*handover
	namespace string
}

// List gives plugin Rollouts their workload's size, which the metrics report as the desired replicas.
func (n namespaceLister) List(selector labels.Selector) (rollouts []*v1alpha1.Rollout, err error) {
	err = cache.ListAllByNamespace(n.rollouts.GetIndexer(), n.namespace, selector, func(item any) {
		rollout := asTyped(item).(*v1alpha1.Rollout).DeepCopy()
		if raw, isOurs := item.(*rawrollout.Rollout); isOurs {
			rollout.Spec.Replicas = new(int32(raw.Outline().Status.ResourcePlugin.DesiredReplicas))
		}
		rollouts = append(rollouts, rollout)
	})
	return rollouts, err
}

func (n namespaceLister) Get(name string) (*v1alpha1.Rollout, error) {
	key := cache.NewObjectName(n.namespace, name)
	item, _, err := n.rollouts.GetIndexer().GetByKey(key.String())
	if err != nil {
		return nil, err
	}
	// A Rollout that is gone, or ordinary, may have been ours until now, so our reconciler hears of it too.
	n.enqueue(key)
	if ordinary, isOrdinary := item.(*v1alpha1.Rollout); isOrdinary {
		return ordinary.DeepCopy(), nil
	}
	return nil, apierrors.NewNotFound(v1alpha1.Resource("rollout"), name)
}
