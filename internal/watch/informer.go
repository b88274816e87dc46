package watch

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

const (
	listPageSize = 250
	// refusalLifetime is longer than an informer's longest back-off, so a refusal that still stands is renewed in time.
	refusalLifetime = 70 * time.Second
)

// informer is the running informer of one kind.
type informer struct {
	cache.SharedIndexInformer
	kind        *kind
	lastRefusal atomic.Pointer[refusal]
	stop        context.CancelFunc
	// changes goes up with each change, before any Rollout is woken for it.
	changes atomic.Uint64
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
	changed := func(item any) {
		i.changes.Add(1)
		if tombstone, isTombstone := item.(cache.DeletedFinalStateUnknown); isTombstone {
			item = tombstone.Obj
		}
		if packed, isPacked := item.(*packedPod); isPacked {
			item = packed.peek()
		}
		if object, isObject := item.(metav1.Object); isObject {
			h.wakeWatchers(i, object)
		}
	}
	// These calls fail only on an informer that has been started.
	_ = i.SetTransform(func(item any) (any, error) {
		if packed, isPacked := item.(*packedPod); isPacked {
			return packed, nil
		}
		return pack(k.trim(item.(Object)))
	})
	_ = i.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
			i.lastRefusal.Store(&refusal{err, time.Now()})
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	})
	_, _ = i.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		DeleteFunc: changed,
		UpdateFunc: func(before, after any) {
			if !sameButForVersion(before, after) {
				changed(before)
				changed(after)
			}
		},
	})
	go i.RunWithContext(running)
	return i
}

// sameButForVersion is true when all that changed was trimmed away, such as a node's heartbeat.
func sameButForVersion(before, after any) bool {
	switch old := before.(type) {
	case *packedPod:
		return bytes.Equal(old.encoded, after.(*packedPod).encoded)
	case *corev1.Node:
		renumbered := *old
		renumbered.ResourceVersion = after.(*corev1.Node).ResourceVersion
		return reflect.DeepEqual(&renumbered, after)
	}
	return false
}

// newInformer watches only the metadata of a third party's kind, which is enough to see every change.
//
// The other kinds cannot use the generated informers. Those transform nothing until the whole list has arrived, so
// every pod of the cluster would be in memory at full size. Their first list may also come from an API server that
// lags, and a restarted controller would then act on the past.
func (h *Hub) newInformer(k *kind) cache.SharedIndexInformer {
	namespace := cmp.Or(k.single.Namespace, h.namespace)
	if k.clusterScoped {
		namespace = metav1.NamespaceAll
	}
	if k.client == nil {
		resource := schema.FromAPIVersionAndKind(k.apiVersion, k.name).GroupVersion().WithResource(k.resource)
		return metadatainformer.NewFilteredMetadataInformer(h.metadata, resource, namespace, 0, nil, nil).Informer()
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return k.listTrimmed(ctx, h.kube, namespace, options)
	})
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		// A list without a resourceVersion is consistent. The pager starts again if its continue token expires.
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, _, err := pages.ListWithAlloc(ctx, metav1.ListOptions{LabelSelector: k.label, FieldSelector: k.fieldSelector(), Limit: listPageSize})
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.LabelSelector, options.FieldSelector, options.Watch = k.label, k.fieldSelector(), true
			return k.request(h.kube, namespace).VersionedParams(&options, scheme.ParameterCodec).Watch(ctx)
		},
	}, k.newItem(), 0, k.indexers())
}
