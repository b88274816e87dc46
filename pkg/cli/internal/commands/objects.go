package commands

// This file reads and edits objects of any kind, through the dynamic client.

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
)

// query selects objects in the reader's namespace.
type query struct {
	resource       schema.GroupVersionResource
	name, selector string
}

func (q query) narrow(options *metav1.ListOptions) {
	options.LabelSelector = q.selector
	if q.name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", q.name).String()
	}
}

// reader answers queries from the API server. With watches set, it answers a repeated one from a watch, so that
// redrawing a large DaemonSet does not list its pods every second.
type reader struct {
	client    dynamic.Interface
	namespace string
	watches   map[query]cache.SharedIndexInformer
}

func (c cli) reader(namespace string) reader {
	return reader{client: c.DynamicClient, namespace: namespace}
}

// read returns the objects that the query selects. They may be a watch's own, and must not be changed.
func read[T any](ctx context.Context, r reader, q query) ([]*T, error) {
	informer := r.watches[q]
	if informer != nil && informer.HasSynced() {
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
	list, err := r.client.Resource(q.resource).Namespace(r.namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	objects := make([]*T, len(list.Items))
	for i := range list.Items {
		if objects[i], err = convert[T](&list.Items[i]); err != nil {
			return nil, err
		}
	}
	if r.watches != nil && informer == nil {
		informer = dynamicinformer.NewFilteredDynamicInformer(r.client, q.resource, r.namespace, 0, nil, q.narrow).Informer()
		err = informer.SetTransform(func(item any) (any, error) {
			if object, ok := item.(*unstructured.Unstructured); ok {
				return convert[T](object)
			}
			return item, nil
		})
		r.watches[q] = informer
		go informer.RunWithContext(ctx)
	}
	return objects, err
}

func convert[T any](object *unstructured.Unstructured) (*T, error) {
	if same, ok := any(object).(*T); ok {
		return same, nil
	}
	converted := new(T)
	return converted, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, converted)
}

// edit updates an object as it is now, keeping the fields that this build does not know.
func edit(ctx context.Context, client dynamic.ResourceInterface, name string, change func(*unstructured.Unstructured) error) error {
	return editAs(ctx, client, name, "", change)
}

// editAs is edit under a field manager. The hold policy lets only api.FieldManager take a hold off.
func editAs(ctx context.Context, client dynamic.ResourceInterface, name, manager string, change func(*unstructured.Unstructured) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := change(object); err != nil {
			return err
		}
		_, err = client.Update(ctx, object, metav1.UpdateOptions{FieldManager: manager})
		return err
	})
}

// nestedMaps returns the items of a list field, such that changing one changes the object.
func nestedMaps(object *unstructured.Unstructured, path ...string) (maps []map[string]any) {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	items, _ := field.([]any)
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			maps = append(maps, fields)
		}
	}
	return maps
}
