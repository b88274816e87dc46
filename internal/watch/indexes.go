// A namespace may have thousands of Rollouts. These indexes keep a call for one from reading the objects of all.

package watch

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

const labelIndex, savedIndex = "label", "saved"

func (k *kind) indexers() cache.Indexers {
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc, ownerIndex: indexByOwner}
	if k.indexedLabel != "" {
		indexers[labelIndex] = k.indexByLabel
	}
	if k.resource == "controllerrevisions" {
		indexers[savedIndex] = indexBySavedWorkload
	}
	return indexers
}

func (k *kind) indexByLabel(item any) ([]string, error) {
	object := unpack[metav1.Object](item)
	if value, found := object.GetLabels()[k.indexedLabel]; found {
		return []string{object.GetNamespace() + "/" + value}, nil
	}
	return nil, nil
}

// narrowestIndex returns the index, and the key in it, that has all of the namespace's objects that the selector matches.
func (k *kind) narrowestIndex(namespace string, selector labels.Selector) (index, key string) {
	if value, exact := selector.RequiresExactMatch(k.indexedLabel); exact && k.indexedLabel != "" {
		return labelIndex, namespace + "/" + value
	}
	return cache.NamespaceIndex, namespace
}

// indexBySavedWorkload files a saved revision under every name that it begins with, before "-<revision>-saved-".
func indexBySavedWorkload(item any) (keys []string, err error) {
	saved := unpack[metav1.Object](item)
	name, infix := saved.GetName(), "-"+saved.GetAnnotations()[api.RevisionAnnotation]+"-saved-"
	for end := range len(name) {
		if strings.HasPrefix(name[end:], infix) {
			keys = append(keys, saved.GetNamespace()+"/"+name[:end])
		}
	}
	return keys, nil
}

// ListSaved is Revisions.List for a caller that wants only the saved revisions of one workload. It may return others too.
func ListSaved(ctx context.Context, source Source, namespace, workload string, selector labels.Selector) ([]*appsv1.ControllerRevision, error) {
	return Revisions.listBy(ctx, source, namespace, selector, savedIndex, namespace+"/"+workload)
}
