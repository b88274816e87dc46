package watch

import (
	"bytes"
	"context"
	"reflect"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
)

// feed is one informer and the Rollouts that want to hear from it.
type feed struct {
	informer cache.SharedIndexInformer
	audience *audience
	wake     func(cache.ObjectName)
	refusal  atomic.Pointer[refusal]
}

type refusal struct {
	err error
	at  time.Time
}

// refused says why the API server will not serve this watch. The informer asks again at least once a
// minute, so an older refusal no longer stands.
func (f *feed) refused() error {
	if last := f.refusal.Load(); last != nil && time.Since(last.at) < 70*time.Second {
		return last.err
	}
	return nil
}

func startFeed(ctx context.Context, informer cache.SharedIndexInformer, trim func(Object) Object, clusterScoped bool, wake func(cache.ObjectName)) *feed {
	f := &feed{informer: informer, audience: newAudience(clusterScoped), wake: wake}
	// These calls fail only on an informer that has been started.
	_ = informer.SetTransform(func(item any) (any, error) {
		if packed, isPacked := item.(*packedPod); isPacked {
			return packed, nil
		}
		return pack(trim(item.(Object)))
	})
	_ = informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
			f.refusal.Store(&refusal{err, time.Now()})
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    f.announce,
		DeleteFunc: f.announce,
		UpdateFunc: func(before, after any) {
			if !sameButForVersion(before, after) {
				f.announce(before)
				f.announce(after)
			}
		},
	})
	go informer.RunWithContext(ctx)
	return f
}

// sameButForVersion is true for the heartbeats and status details that trimming has removed.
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

func (f *feed) announce(item any) {
	if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	if object, ok := item.(metav1.Object); ok {
		f.audience.tell(object, f.wake)
	}
}

func (k *kind) informer(kube kubernetes.Interface, namespace string) cache.SharedIndexInformer {
	listWatch := &cache.ListWatch{
		// A consistent list in pages, trimmed as they arrive: a restart never sees the past, and the whole
		// of a large cluster is never in memory.
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector, options.ResourceVersion, options.ResourceVersionMatch, options.Limit = k.label, "", "", listPageSize
			page, err := k.request(kube, namespace).VersionedParams(&options, scheme.ParameterCodec).Do(ctx).Get()
			if err != nil {
				return nil, err
			}
			items, err := meta.ExtractList(page)
			if err != nil {
				return nil, err
			}
			for i, item := range items {
				items[i] = k.trim(item.(Object))
			}
			return page, meta.SetList(page, items)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.LabelSelector, options.Watch = k.label, true
			return k.request(kube, namespace).VersionedParams(&options, scheme.ParameterCodec).Watch(ctx)
		},
	}
	return cache.NewSharedIndexInformer(listWatch, k.newItem(), 0,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc, ownerIndex: indexByOwner})
}

const listPageSize = 250
