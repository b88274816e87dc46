package watch

import (
	"sync"

	"github.com/argoproj/argo-rollouts/utils/resourceversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Writes lets a reader see its own writes before its cache does. Losing it is harmless, since a new process
// starts from a fresh list. client-go's MutationCache cannot serve: it must wrap one store, while our readers switch
// between a cache and the API server, and it forgets a write after a fixed time however far the cache lags.
type Writes[T Object] struct {
	// kind, if set, is that of the cache. What has been written is then kept in the same small form.
	kind    *kind
	mu      sync.Mutex
	written map[types.UID]runtime.Object
}

// NewWrites returns the Writes for a cache of this package. For any other, use the zero value.
func (k Kind[T]) NewWrites() *Writes[T] { return &Writes[T]{kind: k.kind} }

// Record notes what the API server answered to a write. It may trim the object, which must not be shared yet.
func (w *Writes[T]) Record(object T) {
	var item runtime.Object = object
	if w.kind != nil {
		var err error
		item, err = w.kind.forCache(object)
		// What has just been decoded can be encoded.
		utilruntime.Must(err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written == nil {
		w.written = map[types.UID]runtime.Object{}
	}
	w.written[object.GetUID()] = item
}

// Newest returns the cached object, or what we have written since.
func (w *Writes[T]) Newest(cached T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	item, found := w.written[cached.GetUID()]
	if !found {
		return cached
	}
	if written := unpack[T](item); IsOlder(cached, written) {
		return written
	}
	delete(w.written, cached.GetUID())
	return cached
}

// Forget drops an object that will not be read again.
func (w *Writes[T]) Forget(uid types.UID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.written, uid)
}

// IsOlder reports whether a was read before b was written.
func IsOlder(a, b metav1.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err == nil && order < 0
}
