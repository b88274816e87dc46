package live

import (
	"context"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
)

// Query selects objects in a Reader's namespace. Name, Labels and Fields each narrow it when set.
type Query struct {
	Resource             schema.GroupVersionResource
	Name, Labels, Fields string
}

func (q Query) narrow(options *metav1.ListOptions) {
	options.LabelSelector, options.FieldSelector = q.Labels, q.Fields
	if q.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", q.Name).String()
	}
}

// Reader answers queries about one namespace. It is safe for concurrent use.
type Reader struct {
	*Client
	namespace string
	// startWatch is nil if every query goes to the API server.
	startWatch func(cache.SharedIndexInformer)
	watches    sync.Map
}

// watchKey has the type that the objects are kept in, since one query may be read as several.
type watchKey struct {
	Query
	as reflect.Type
}

// Reader returns one that asks the API server every time. The namespace "" stands for all, and for kinds that have none.
func (c *Client) Reader(namespace string) *Reader { return &Reader{Client: c, namespace: namespace} }

// Watcher returns a Reader that answers a repeated query from a watch, so that redrawing a large DaemonSet does not
// list its pods every second. The watches end with the context.
func (c *Client) Watcher(ctx context.Context, namespace string) *Reader {
	return &Reader{Client: c, namespace: namespace, startWatch: func(informer cache.SharedIndexInformer) { go informer.RunWithContext(ctx) }}
}

// List returns the objects that the query selects, in no order. They may be a watch's own, and must not be changed.
func List[T any](ctx context.Context, r *Reader, q Query) ([]*T, error) {
	key := watchKey{q, reflect.TypeFor[T]()}
	watch, isWatched := r.watches.Load(key)
	if informer, _ := watch.(cache.SharedIndexInformer); isWatched && informer.HasSynced() {
		var objects []*T
		for _, item := range informer.GetStore().List() {
			if object, ok := item.(*T); ok {
				objects = append(objects, object)
			}
		}
		return objects, nil
	}

	var options metav1.ListOptions
	q.narrow(&options)
	list, err := r.Dynamic.Resource(q.Resource).Namespace(r.namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	objects := make([]*T, len(list.Items))
	for i := range list.Items {
		if objects[i], err = Convert[T](&list.Items[i]); err != nil {
			return nil, err
		}
	}
	if r.startWatch == nil || isWatched {
		return objects, nil
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(r.Dynamic, q.Resource, r.namespace, 0, nil, q.narrow).Informer()
	err = informer.SetTransform(func(item any) (any, error) {
		if object, ok := item.(*unstructured.Unstructured); ok {
			return Convert[T](object)
		}
		return item, nil
	})
	if _, startedMeanwhile := r.watches.LoadOrStore(key, informer); !startedMeanwhile {
		r.startWatch(informer)
	}
	return objects, err
}

// find returns the named object, or nil if there is none.
func (r *Reader) find(ctx context.Context, resource schema.GroupVersionResource, name string) (*unstructured.Unstructured, error) {
	if r.startWatch == nil {
		return r.Find(ctx, Target{Resource: resource, Namespace: r.namespace, Name: name})
	}
	found, err := List[unstructured.Unstructured](ctx, r, Query{Resource: resource, Name: name})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// Convert decodes an object.
func Convert[T any](object *unstructured.Unstructured) (*T, error) {
	if same, ok := any(object).(*T); ok {
		return same, nil
	}
	converted := new(T)
	return converted, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, converted)
}
