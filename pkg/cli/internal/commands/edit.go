package commands

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
)

// edit updates an object as it is now, keeping the fields that this build does not know.
func edit(ctx context.Context, client dynamic.ResourceInterface, name string, change func(*unstructured.Unstructured) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := change(object); err != nil {
			return err
		}
		_, err = client.Update(ctx, object, metav1.UpdateOptions{})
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
