// A cluster's ConfigMaps and Secrets are many and large, and a Rollout cares about a few. So each of those that is watched
// by name has an informer of its own, which runs only while some Rollout subscribes to it.

package watch

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// ConfigMaps and Secrets are to be read through Only.
var (
	ConfigMaps = define(kind{kindID: kindID{apiVersion: "v1", name: "ConfigMap"}, resource: "configmaps", client: core}, keepWriteTimes[*corev1.ConfigMap])
	Secrets    = define(kind{kindID: kindID{apiVersion: "v1", name: "Secret"}, resource: "secrets", client: core}, keepWriteTimes[*corev1.Secret])
)

// Only narrows the kind to one object.
func (k Kind[T]) Only(namespace, name string) Kind[T] { return Kind[T]{k.only(namespace, name)} }

func (k kind) only(namespace, name string) *kind {
	k.scope = cache.NewObjectName(namespace, name)
	return &k
}

func (k *kind) isSingle() bool { return k.scope.Name != "" }

func (k *kind) fieldSelector() string {
	if !k.isSingle() {
		return ""
	}
	return fields.OneTermEqualSelector(metav1.ObjectNameField, k.scope.Name).String()
}

// singleKindOf returns nil unless the watch is of one ConfigMap or Secret.
func singleKindOf(namespace string, w resourceplugin.Watch) *kind {
	for _, k := range []*kind{ConfigMaps.kind, Secrets.kind} {
		if k.apiVersion == w.APIVersion && k.name == w.Kind && w.Name != "" {
			return k.only(namespace, w.Name)
		}
	}
	return nil
}

// keepWriteTimes drops the annotations, which often repeat the whole object, and all of managedFields but the times of
// writes that may have been to the data.
func keepWriteTimes[T Object](object T) T {
	entries := slices.DeleteFunc(object.GetManagedFields(), managesOnlyMetadata)
	for i := range entries {
		entries[i] = metav1.ManagedFieldsEntry{Time: entries[i].Time}
	}
	object.SetManagedFields(entries)
	object.SetAnnotations(nil)
	return object
}

// managesOnlyMetadata is true of what "kubectl label" leaves, for one.
func managesOnlyMetadata(entry metav1.ManagedFieldsEntry) bool {
	var managed map[string]json.RawMessage
	return entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.Raw, &managed) == nil && len(managed) == 1 && managed["f:metadata"] != nil
}

// readerOf returns the informer to read a kind from, or nil for a single object that no Rollout subscribes to.
func (h *Hub) readerOf(k *kind) *informer {
	if !k.isSingle() {
		return h.informerOf(k)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.informers[k.kindID]
}

// acquire returns the kind's informer, for a filter that will be released.
func (h *Hub) acquire(k *kind) *informer {
	h.mu.Lock()
	defer h.mu.Unlock()
	acquired := h.started(k)
	acquired.filters++
	return acquired
}

// release stops the informers of single objects that only these filters used.
func (h *Hub) release(filters []filter) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range filters {
		if f.informer.filters--; f.informer.filters == 0 && f.informer.kind.isSingle() {
			f.informer.stop()
			delete(h.informers, f.informer.kind.kindID)
		}
	}
}
