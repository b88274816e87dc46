package watch

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Source reads from a Hub's caches, or from the API server while they fill or if there is no Hub.
// What it returns may be shared with other readers and must not be changed.
type Source struct {
	Kube kubernetes.Interface
	Hub  *Hub
}

// Reader is a plugin that can share the caches of the process that it runs in.
type Reader interface {
	// ReadFrom is called before any other method.
	ReadFrom(Source)
}

// Live is the same source without its caches.
func (s Source) Live() Source { return Source{Kube: s.Kube} }

func (s Source) cached(k *kind) cache.Indexer {
	if s.Hub == nil {
		return nil
	}
	if informer := s.Hub.typedFeed(k).informer; informer.HasSynced() {
		return informer.GetIndexer()
	}
	return nil
}

func (k *kind) request(kube kubernetes.Interface, namespace string) *rest.Request {
	return k.client(kube).Get().UseProtobufAsDefault().NamespaceIfScoped(namespace, !k.clusterScoped && namespace != "").Resource(k.resource)
}

// Get returns the object and whether it exists.
func (k Kind[T]) Get(ctx context.Context, source Source, namespace, name string) (T, bool, error) {
	var none T
	if indexer := source.cached(k.kind); indexer != nil {
		item, found, err := indexer.GetByKey(cache.NewObjectName(namespace, name).String())
		if !found {
			return none, false, err
		}
		return unpack[T](item), true, nil
	}
	object := k.newItem()
	err := k.request(source.Kube, namespace).Name(name).Do(ctx).Into(object)
	if apierrors.IsNotFound(err) {
		return none, false, nil
	}
	if err != nil {
		return none, false, fmt.Errorf("reading %s %q: %w", k.name, name, err)
	}
	return k.trim(object).(T), true, nil
}

// List returns the objects that the selector matches, in no order.
func (k Kind[T]) List(ctx context.Context, source Source, namespace string, selector labels.Selector) ([]T, error) {
	var items []T
	if indexer := source.cached(k.kind); indexer != nil {
		err := cache.ListAllByNamespace(indexer, namespace, labels.Everything(), func(item any) {
			if object := unpack[T](item); selector.Matches(labels.Set(object.GetLabels())) {
				items = append(items, object)
			}
		})
		return items, err
	}
	options := &metav1.ListOptions{LabelSelector: k.narrow(selector.String())}
	list, err := k.request(source.Kube, namespace).VersionedParams(options, scheme.ParameterCodec).Do(ctx).Get()
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", k.resource, err)
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, k.trim(item.(Object)).(T))
		return nil
	})
	return items, err
}

// ListOwned returns the objects that one owner controls. The selector must match them all; it only spares
// the API server work.
func (k Kind[T]) ListOwned(ctx context.Context, source Source, namespace string, owner types.UID, selector labels.Selector) ([]T, error) {
	if indexer := source.cached(k.kind); indexer != nil {
		found, err := indexer.ByIndex(ownerIndex, string(owner))
		items := make([]T, len(found))
		for i, item := range found {
			items[i] = unpack[T](item)
		}
		return items, err
	}
	all, err := k.List(ctx, source.Live(), namespace, selector)
	var items []T
	for _, item := range all {
		if ref := metav1.GetControllerOfNoCopy(item); ref != nil && ref.UID == owner {
			items = append(items, item)
		}
	}
	return items, err
}

const ownerIndex = "owner"

func indexByOwner(item any) ([]string, error) {
	if packed, isPacked := item.(*packedPod); isPacked && packed.owner != "" {
		return []string{string(packed.owner)}, nil
	}
	if ref := metav1.GetControllerOfNoCopy(item.(metav1.Object)); ref != nil {
		return []string{string(ref.UID)}, nil
	}
	return nil, nil
}
