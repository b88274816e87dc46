package watch

import (
	"sync"

	"github.com/argoproj/argo-rollouts/utils/resourceversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Writes lets a reader see its own writes before its cache does. Losing it is harmless, since a new process
// starts from a fresh list. client-go's MutationCache cannot serve: it must wrap one store, while our readers switch
// between a cache and the API server, and it forgets a write after a fixed time however far the cache lags.
type Writes[T metav1.Object] struct {
	mu      sync.Mutex
	written map[types.UID]T
}

// Record notes what the API server answered to a write.
func (w *Writes[T]) Record(object T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written == nil {
		w.written = map[types.UID]T{}
	}
	w.written[object.GetUID()] = object
}

// Newest returns the cached object, or what we have written since.
func (w *Writes[T]) Newest(cached T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	written, found := w.written[cached.GetUID()]
	if !found {
		return cached
	}
	if IsOlder(cached, written) {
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
