package watch

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
)

// Source reads from a Hub's caches, or from the API server while they fill or if there is no Hub.
// What it returns may be shared with other readers and must not be changed.
type Source struct {
	Kube kubernetes.Interface
	Hub  *Hub
	// Rollouts is the controller's cache of them. A plugin in a process of its own has none.
	Rollouts cache.KeyGetter
}

// Reader is a plugin that can share the caches of the process that it runs in.
type Reader interface {
	// ReadFrom is called before any other method.
	ReadFrom(Source)
}

// Live is the same source, reading from the API server.
func (s Source) Live() Source { return Source{Kube: s.Kube, Rollouts: s.Rollouts} }

// HasLaterRollout reports whether the Rollout is known to have been written since this copy was read.
func (s Source) HasLaterRollout(rollout metav1.Object) bool {
	if s.Rollouts == nil {
		return false
	}
	item, _, _ := s.Rollouts.GetByKey(cache.MetaObjectToName(rollout).String())
	cached, found := item.(metav1.Object)
	return found && IsOlder(rollout, cached)
}

func (s Source) cached(k *kind, namespace string) cache.Indexer {
	if s.Hub == nil {
		return nil
	}
	if informer := s.Hub.readerOf(s.Hub.scoped(k, namespace)); informer != nil && informer.HasSynced() {
		return informer.GetIndexer()
	}
	return nil
}

func (k *kind) request(kube kubernetes.Interface, namespace string) *rest.Request {
	return k.client(kube).Get().UseProtobufAsDefault().NamespaceIfScoped(namespace, !k.clusterScoped && namespace != "").Resource(k.resource)
}

// send repeats a read at once if the API server fails it in passing. A call that must not use the caches, such as a
// release, makes a dozen reads in a row, and would seldom get to its end if each failure made it start over.
func send(ctx context.Context, request *rest.Request) (result rest.Result) {
	_ = retry.OnError(wait.Backoff{Steps: 3}, isWorthRepeating, func() error {
		result = request.Do(ctx)
		return result.Error()
	})
	return result
}

// isWorthRepeating is false if the server has asked for a delay, since client-go has then waited and tried again.
func isWorthRepeating(err error) bool {
	_, askedForDelay := apierrors.SuggestsClientDelay(err)
	return !askedForDelay && (apierrors.IsInternalError(err) || apierrors.IsTooManyRequests(err))
}

// Getter is Get for many of the objects that a selector matches. Without a cache it lists them once, when first asked,
// since a request for each of 5,000 would keep an abort waiting for minutes.
func (k Kind[T]) Getter(ctx context.Context, source Source, namespace string, selector labels.Selector) func(name string) (T, bool, error) {
	if indexer := source.cached(k.kind, namespace); indexer != nil {
		return func(name string) (T, bool, error) { return getCached[T](indexer, namespace, name) }
	}
	list := sync.OnceValues(func() (map[string]T, error) {
		objects, err := k.listLive(ctx, source, namespace, selector)
		byName := make(map[string]T, len(objects))
		for _, object := range objects {
			byName[object.GetName()] = object
		}
		return byName, err
	})
	return func(name string) (T, bool, error) {
		byName, err := list()
		object, found := byName[name]
		return object, found, err
	}
}

func getCached[T Object](indexer cache.Indexer, namespace, name string) (object T, found bool, err error) {
	item, found, err := indexer.GetByKey(cache.NewObjectName(namespace, name).String())
	if found {
		object = unpack[T](item)
	}
	return object, found, err
}

// GetCached is Get without a request. It finds nothing while the cache fills.
func (k Kind[T]) GetCached(source Source, namespace, name string) (object T, found bool) {
	if indexer := source.cached(k.kind, namespace); indexer != nil {
		object, found, _ = getCached[T](indexer, namespace, name)
	}
	return object, found
}

// Get returns the object and whether it exists.
func (k Kind[T]) Get(ctx context.Context, source Source, namespace, name string) (T, bool, error) {
	if indexer := source.cached(k.kind, namespace); indexer != nil {
		return getCached[T](indexer, namespace, name)
	}
	var none T
	object := k.newItem()
	err := send(ctx, k.request(source.Kube, namespace).Name(name)).Into(object)
	if apierrors.IsNotFound(err) {
		return none, false, nil
	}
	if err != nil {
		return none, false, fmt.Errorf("reading %s %q: %w", k.name, name, err)
	}
	return k.trim(object).(T), true, nil
}

// List returns the objects that the selector matches, in no order. The namespace is empty only for a kind that has none.
func (k Kind[T]) List(ctx context.Context, source Source, namespace string, selector labels.Selector) ([]T, error) {
	index, key := k.narrowestIndex(namespace, selector)
	return k.listBy(ctx, source, namespace, selector, index, key)
}

// listBy uses the index only to save a cache work.
func (k Kind[T]) listBy(ctx context.Context, source Source, namespace string, selector labels.Selector, index, key string) ([]T, error) {
	indexer := source.cached(k.kind, namespace)
	if indexer == nil {
		return k.listLive(ctx, source, namespace, selector)
	}
	objects, err := k.byIndex(indexer, index, key)
	return slices.DeleteFunc(objects, func(object T) bool { return !selector.Matches(labels.Set(object.GetLabels())) }), err
}

// Cached returns the objects of every namespace, or none while the cache fills.
func (k Kind[T]) Cached(source Source) (objects []T) {
	if indexer := source.cached(k.kind, metav1.NamespaceAll); indexer != nil {
		for _, item := range indexer.List() {
			objects = append(objects, unpack[T](item))
		}
	}
	return objects
}

// ListOwned returns the objects that one owner controls. The selector must match them all; it only saves
// the API server work.
func (k Kind[T]) ListOwned(ctx context.Context, source Source, namespace string, owner types.UID, selector labels.Selector) ([]T, error) {
	if indexer := source.cached(k.kind, namespace); indexer != nil {
		return k.byIndex(indexer, ownerIndex, string(owner))
	}
	objects, err := k.listLive(ctx, source, namespace, selector)
	return slices.DeleteFunc(objects, func(object T) bool { return controllerOf(object) != owner }), err
}

func (k Kind[T]) byIndex(indexer cache.Indexer, index, key string) ([]T, error) {
	items, err := indexer.ByIndex(index, key)
	objects := slices.Grow([]T(nil), len(items))
	for _, item := range items {
		objects = append(objects, unpack[T](item))
	}
	return objects, err
}

func (k Kind[T]) listLive(ctx context.Context, source Source, namespace string, selector labels.Selector) ([]T, error) {
	var objects []T
	list, err := k.list(ctx, source.Kube, namespace, metav1.ListOptions{LabelSelector: k.narrow(selector.String())})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", k.resource, err)
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, k.trim(item.(Object)).(T))
		return nil
	})
	return objects, err
}

// list makes one list request.
func (k *kind) list(ctx context.Context, kube kubernetes.Interface, namespace string, options metav1.ListOptions) (runtime.Object, error) {
	request := k.request(kube, namespace).VersionedParams(&options, scheme.ParameterCodec)
	// The lists that fill a cache would otherwise queue behind the very reads that a full cache saves. There are few,
	// but for those of single objects.
	if fillsCache := options.Limit > 0; fillsCache && !k.isSingle() {
		request.Throttle(nil)
	}
	return send(ctx, request).Get()
}
