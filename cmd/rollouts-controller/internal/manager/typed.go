package manager

import (
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/rawrollout"
)

// typedInformer shows upstream's handlers and indexes every Rollout in upstream's type. It overrides the methods that
// upstream calls, which a test lists.
type typedInformer struct{ cache.SharedIndexInformer }

func asTyped(item any) any {
	if raw, isOurs := item.(*rawrollout.Rollout); isOurs {
		return raw.Typed()
	}
	return item
}

func (i typedInformer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return i.SharedIndexInformer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(item any, isInInitialList bool) { handler.OnAdd(asTyped(item), isInInitialList) },
		UpdateFunc: func(before, after any) { handler.OnUpdate(asTyped(before), asTyped(after)) },
		DeleteFunc: func(item any) { handler.OnDelete(asTyped(item)) },
	})
}

func (i typedInformer) AddIndexers(indexers cache.Indexers) error {
	wrapped := cache.Indexers{}
	for name, index := range indexers {
		wrapped[name] = func(item any) ([]string, error) { return index(asTyped(item)) }
	}
	return i.SharedIndexInformer.AddIndexers(wrapped)
}

func (i typedInformer) GetStore() cache.Store { return i.GetIndexer() }
func (i typedInformer) GetIndexer() cache.Indexer {
	return typedIndexer{i.SharedIndexInformer.GetIndexer()}
}

// typedIndexer leaves GetByKey alone. Only the notification engine calls it, and a user's trigger may read our fields.
type typedIndexer struct{ cache.Indexer }

// ByIndex returns copies of the plugin Rollouts, because one caller edits what it gets.
func (i typedIndexer) ByIndex(index, key string) ([]any, error) {
	items, err := i.Indexer.ByIndex(index, key)
	for at, item := range items {
		if raw, isOurs := item.(*rawrollout.Rollout); isOurs {
			items[at] = raw.Typed().DeepCopy()
		}
	}
	return items, err
}

// Update is how the notification engine stores the answer to its own patch.
func (i typedIndexer) Update(item any) error {
	raw, err := rawrollout.Parse(api.MustMarshal(item))
	if err != nil {
		return err
	}
	return i.Indexer.Update(raw.ForCache())
}
