package manager

import (
	"context"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	listers "github.com/argoproj/argo-rollouts/pkg/client/listers/rollouts/v1alpha1"
	controllerutil "github.com/argoproj/argo-rollouts/utils/controller"
	"github.com/argoproj/argo-rollouts/utils/tolerantinformer"
	unstructuredutil "github.com/argoproj/argo-rollouts/utils/unstructured"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// seam is the Rollout informer that upstream is given. Upstream's reconciler is the only caller of its
// lister's Get, so hiding a plugin Rollout there hands it over, while metrics, notifications and the
// Service, Ingress and Istio controllers still see it.
type seam struct {
	informer cache.SharedIndexInformer
	typed    listers.RolloutLister
	enqueue  func(cache.ObjectName)
}

func newSeam(factory dynamicinformer.DynamicSharedInformerFactory) (*seam, error) {
	// The raw informer, because upstream's wrapper would retype what the notification engine puts into the store.
	s := &seam{typed: tolerantinformer.NewTolerantRolloutInformer(factory).Lister(), informer: factory.ForResource(v1alpha1.RolloutGVR).Informer()}
	return s, s.informer.SetTransform(typeOrdinaryRollouts)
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
	// The lister makes what it can of a malformed one.
	return item, nil
}

func pluginRollout(item any) *unstructured.Unstructured {
	if object, ok := item.(*unstructured.Unstructured); ok && api.IsPluginRollout(object) {
		return object
	}
	return nil
}

func (s *seam) Informer() cache.SharedIndexInformer { return s.informer }
func (s *seam) Lister() listers.RolloutLister       { return s }

// List gives plugin Rollouts their workload's size, which the metrics report as the desired replicas.
func (s *seam) List(selector labels.Selector) ([]*v1alpha1.Rollout, error) {
	rollouts, err := s.typed.List(selector)
	for _, rollout := range rollouts {
		item, _, _ := s.informer.GetIndexer().Get(rollout)
		if object := pluginRollout(item); object != nil {
			desired, _, _ := unstructured.NestedInt64(object.Object, "status", "resourcePlugin", "desiredReplicas")
			rollout.Spec.Replicas = new(int32(desired))
		}
	}
	return rollouts, err
}

func (s *seam) Rollouts(namespace string) listers.RolloutNamespaceLister {
	return namespaceSeam{s.typed.Rollouts(namespace), s, namespace}
}

type namespaceSeam struct {
	listers.RolloutNamespaceLister
	seam      *seam
	namespace string
}

func (n namespaceSeam) Get(name string) (*v1alpha1.Rollout, error) {
	key := cache.NewObjectName(n.namespace, name)
	item, found, err := n.seam.informer.GetIndexer().GetByKey(key.String())
	if err != nil {
		return nil, err
	}
	ours := pluginRollout(item) != nil
	if ours {
		collectSooner()
	}
	// One that is not ours may have been until now.
	n.seam.enqueue(key)
	if ours || !found {
		return nil, apierrors.NewNotFound(v1alpha1.Resource("rollout"), name)
	}
	rollout, err := n.RolloutNamespaceLister.Get(name)
	if err == nil && rollout.ResourceVersion != item.(metav1.Object).GetResourceVersion() {
		// This is not the version that was found to be ordinary.
		return nil, controllerutil.StaleCacheError
	}
	return rollout, err
}

// leaderHook tells us of leadership, which upstream's manager shows only by starting its informers.
type leaderHook struct {
	dynamicinformer.DynamicSharedInformerFactory
	lead func(context.Context)
}

func (h leaderHook) Start(leading <-chan struct{}) {
	h.DynamicSharedInformerFactory.Start(leading)
	ctx, cancel := context.WithCancel(context.Background())
	context.AfterFunc(wait.ContextForChannel(leading), cancel)
	go h.lead(ctx)
}
