package watch

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

// refusalLifetime is longer than an informer's longest back-off, so a refusal that still stands is renewed in time.
const refusalLifetime = 70 * time.Second

// informer is the running informer of one kind.
type informer struct {
	cache.SharedIndexInformer
	kind        *kind
	lastRefusal atomic.Pointer[refusal]
	stop        context.CancelFunc
	// lastChange is a Moment. It is set before any Rollout is woken for the change.
	lastChange atomic.Uint64
	// filledAt is when the cache was first seen full.
	filledAt Moment
	filled   sync.Once
	// filters counts the subscriptions' filters that use it, under the hub's lock.
	filters int
}

type refusal struct {
	err error
	at  time.Time
}

// refused says why the API server will not let us list or watch the kind, if it will not.
func (i *informer) refused() error {
	if last := i.lastRefusal.Load(); last != nil && time.Since(last.at) < refusalLifetime {
		return last.err
	}
	return nil
}

func (h *Hub) startInformer(k *kind) *informer {
	running, stop := context.WithCancel(h.ctx)
	i := &informer{SharedIndexInformer: h.newInformer(k), kind: k, stop: stop}
	// These calls fail only on an informer that has been started.
	_ = i.SetTransform(func(item any) (any, error) { return k.forCache(item.(runtime.Object)) })
	_ = i.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
			i.lastRefusal.Store(&refusal{err, time.Now()})
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	})
	_, _ = i.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { h.changed(i, nil, objectOf(item)) },
		DeleteFunc: func(item any) { h.changed(i, objectOf(item), nil) },
		UpdateFunc: func(before, after any) {
			if !k.ignoresTrimmed || !sameButForVersion(before, after) {
				h.changed(i, objectOf(before), objectOf(after))
			}
		},
	})
	go i.RunWithContext(running)
	return i
}

// changed takes an object before and after a change. Either is nil if it did not exist then.
func (h *Hub) changed(i *informer, before, after metav1.Object) {
	i.lastChange.Store(h.clock.Add(1))
	urgency := urgencyOf(before, after)
	for _, object := range []metav1.Object{before, after} {
		if object != nil {
			h.wakeWatchers(i, object, urgency)
		}
	}
}

// objectOf takes an item of an informer's cache, or its tombstone, which may be empty.
func objectOf(item any) metav1.Object {
	if tombstone, isTombstone := item.(cache.DeletedFinalStateUnknown); isTombstone {
		item = tombstone.Obj
	}
	if item == nil {
		return nil
	}
	return unpack[metav1.Object](item)
}

// sameButForVersion is true when all that changed was trimmed away, such as a node's heartbeat.
func sameButForVersion(before, after any) bool {
	return bytes.Equal(before.(packed).header().encoded, after.(packed).header().encoded)
}

// newInformer watches only the metadata of a third party's kind, which is enough to see every change.
func (h *Hub) newInformer(k *kind) cache.SharedIndexInformer {
	namespace := cmp.Or(k.scope.Namespace, h.namespace)
	if k.clusterScoped {
		namespace = metav1.NamespaceAll
	}
	if k.client == nil {
		resource := schema.FromAPIVersionAndKind(k.apiVersion, k.name).GroupVersion().WithResource(k.resource)
		return metadatainformer.NewFilteredMetadataInformer(h.metadata, resource, namespace, 0, nil, nil).Informer()
	}
	listPage := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		options.LabelSelector, options.FieldSelector = k.label, k.fieldSelector()
		return k.list(ctx, h.kube, namespace, options)
	}
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return ListConsistently(ctx, listPage, k.forCache)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.LabelSelector, options.FieldSelector, options.Watch = k.label, k.fieldSelector(), true
			return k.request(h.kube, namespace).VersionedParams(&options, scheme.ParameterCodec).Watch(ctx)
		},
	}, k.newItem(), 0, k.indexers())
}
