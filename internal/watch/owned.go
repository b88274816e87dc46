package watch

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

const ownerIndex = "owner"

func indexByOwner(item any) ([]string, error) {
	var owner types.UID
	if packed, isPacked := item.(packed); isPacked {
		owner = packed.header().owner
	} else {
		owner = controllerOf(item.(metav1.Object))
	}
	if owner == "" {
		return nil, nil
	}
	return []string{string(owner)}, nil
}

// controllerOf is empty for an object that nothing controls.
func controllerOf(object metav1.Object) types.UID {
	if ref := metav1.GetControllerOfNoCopy(object); ref != nil {
		return ref.UID
	}
	return ""
}

// Owned looks up the objects of someone else's informer by their controller.
type Owned[T metav1.Object] struct{ indexer cache.Indexer }

// IndexOwned adds the index that Owned needs to an informer of T.
func IndexOwned[T metav1.Object](informer cache.SharedIndexInformer) (Owned[T], error) {
	return Owned[T]{informer.GetIndexer()}, informer.AddIndexers(cache.Indexers{ownerIndex: indexByOwner})
}

// By returns what the owner controls, by name. The objects are the cache's and must not be changed.
func (o Owned[T]) By(owner metav1.Object) map[string]T {
	// This fails only for an index that does not exist.
	items, _ := o.indexer.ByIndex(ownerIndex, string(owner.GetUID()))
	objects := make(map[string]T, len(items))
	for _, item := range items {
		if object, ok := item.(T); ok {
			objects[object.GetName()] = object
		}
	}
	return objects
}
