package rawrollout

import (
	"context"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	logutil "github.com/argoproj/argo-rollouts/utils/log"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// NewInformer returns an informer whose items are those of ForCache. It starts from a consistent list, so it has
// every write of an earlier controller: acting on an older copy could take pods back a step.
func NewInformer(config *rest.Config, namespace string, resync time.Duration, tweak func(*metav1.ListOptions)) (cache.SharedIndexInformer, error) {
	client, err := newClient(config)
	if err != nil {
		return nil, err
	}
	requests := cache.NewFilteredListWatchFromClient(client, rollouts.RolloutPlural, namespace, tweak)
	shrink := func(item runtime.Object) (runtime.Object, error) { return item.(*Rollout).ForCache(), nil }
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return watch.ListConsistently(ctx, requests.ListWithContext, shrink)
		},
		WatchFuncWithContext: requests.WatchWithContext,
	}, &Rollout{}, resync, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	return informer, informer.SetTransform(func(item any) (any, error) {
		if raw, isRaw := item.(*Rollout); isRaw {
			return raw.ForCache(), nil
		}
		return item, nil
	})
}

// ForCache returns an ordinary Rollout in upstream's type, and a plugin Rollout without its managedFields.
func (r *Rollout) ForCache() runtime.Object {
	// The client clears the kind of what it decodes. A Rollout that has been here before may be shared, and is left alone.
	if r.Kind == "" {
		r.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(rollouts.RolloutKind))
	}
	if !r.IsPluginRollout() {
		typed := r.decodeTyped()
		if typed.err != nil {
			logutil.WithRollout(&typed.Rollout).Warnf("malformed object: %v", typed.err)
		}
		return &typed.Rollout
	}
	if r.ManagedFields != nil {
		r.ManagedFields = nil
	}
	return r
}

type list struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []*Rollout `json:"items"`
}

// DeepCopyObject shares the items, which never change.
func (l *list) DeepCopyObject() runtime.Object { return new(*l) }

func newClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme, version := runtime.NewScheme(), v1alpha1.SchemeGroupVersion
	scheme.AddKnownTypeWithName(version.WithKind(rollouts.RolloutKind), &Rollout{})
	scheme.AddKnownTypeWithName(version.WithKind(rollouts.RolloutKind+"List"), &list{})
	metav1.AddToGroupVersion(scheme, version)
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = "/apis", &version, serializer.NewCodecFactory(scheme).WithoutConversion()
	if config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	return rest.RESTClientFor(config)
}
