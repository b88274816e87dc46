package manager

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	listers "github.com/argoproj/argo-rollouts/pkg/client/listers/rollouts/v1alpha1"
	controllerutil "github.com/argoproj/argo-rollouts/utils/controller"
	"github.com/argoproj/argo-rollouts/utils/tolerantinformer"
	unstructuredutil "github.com/argoproj/argo-rollouts/utils/unstructured"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// handover is the Rollout informer that upstream is given. It hands plugin Rollouts over to our reconciler: its
// lister's Get queues them for us and answers NotFound. Only upstream's reconciler calls Get, so the metrics, the
// notifications and the Service, Ingress and Istio controllers still see every Rollout.
type handover struct {
	informer cache.SharedIndexInformer
	typed    listers.RolloutLister
	enqueue  func(cache.ObjectName)
}

func newHandover(factory dynamicinformer.DynamicSharedInformerFactory) (*handover, error) {
	// The raw informer, because upstream's wrapper would retype what the notification engine puts into the store.
	h := &handover{typed: tolerantinformer.NewTolerantRolloutInformer(factory).Lister(), informer: factory.ForResource(v1alpha1.RolloutGVR).Informer()}
	return h, h.informer.SetTransform(typeOrdinaryRollouts)
}

// typeOrdinaryRollouts replaces upstream's transform, which would drop our fields.
func typeOrdinaryRollouts(item any) (any, error) {
	if object := pluginRollout(item); object != nil {
		object.SetManagedFields(nil)
		return object, nil
	}
	if typed := unstructuredutil.ObjectToRollout(item); typed != nil {
		return typed, nil
	}
	// Upstream's lister converts as much as it can of a malformed Rollout.
	return item, nil
}

func pluginRollout(item any) *unstructured.Unstructured {
	if object, ok := item.(*unstructured.Unstructured); ok && api.IsPluginRollout(object) {
		return object
	}
	return nil
}

func (h *handover) Informer() cache.SharedIndexInformer { return h.informer }
func (h *handover) Lister() listers.RolloutLister       { return h }

// List gives plugin Rollouts their workload's size, which the metrics report as the desired replicas.
func (h *handover) List(selector labels.Selector) ([]*v1alpha1.Rollout, error) {
	rollouts, err := h.typed.List(selector)
	for _, rollout := range rollouts {
		item, _, _ := h.informer.GetIndexer().Get(rollout)
		if object := pluginRollout(item); object != nil {
			desired, _, _ := unstructured.NestedInt64(object.Object, "status", "resourcePlugin", "desiredReplicas")
			rollout.Spec.Replicas = new(int32(desired))
		}
	}
	return rollouts, err
}

func (h *handover) Rollouts(namespace string) listers.RolloutNamespaceLister {
	return namespaceLister{h.typed.Rollouts(namespace), h, namespace}
}

type namespaceLister struct {
	listers.RolloutNamespaceLister
	handover  *handover
	namespace string
}

func (n namespaceLister) Get(name string) (*v1alpha1.Rollout, error) {
	key := cache.NewObjectName(n.namespace, name)
	item, found, err := n.handover.informer.GetIndexer().GetByKey(key.String())
	if err != nil {
		return nil, err
	}
	ours := pluginRollout(item) != nil
	// A Rollout that is gone, or ordinary, may have been ours until now, so our reconciler hears of it too.
	n.handover.enqueue(key)
	if ours || !found {
		return nil, apierrors.NewNotFound(v1alpha1.Resource("rollout"), name)
	}
	rollout, err := n.RolloutNamespaceLister.Get(name)
	if err == nil && rollout.ResourceVersion != item.(metav1.Object).GetResourceVersion() {
		// The cache has changed between the two reads, and this version may be a plugin Rollout.
		return nil, controllerutil.StaleCacheError
	}
	return rollout, err
}
