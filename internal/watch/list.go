package watch

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

const listPageSize = 250

// ListConsistently is the list function of an informer, in place of client-go's. That one transforms nothing until
// the whole list has arrived, so every object would be in memory at full size. It may also be answered by an API
// server that lags, and a restarted controller would then act on the past.
func ListConsistently(ctx context.Context, listPage pager.ListPageFunc, shrink func(runtime.Object) (runtime.Object, error)) (runtime.Object, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := listPage(ctx, options)
		if err != nil {
			return nil, err
		}
		position := page.(metav1.ListInterface)
		shrunk := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()}}
		return shrunk, meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			item, err := shrink(item)
			shrunk.Items = append(shrunk.Items, item)
			return err
		})
	})
	// A list without a resourceVersion is consistent. The pager starts again if its continue token expires.
	list, _, err := pages.List(ctx, metav1.ListOptions{Limit: listPageSize})
	return list, err
}
