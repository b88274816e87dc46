// Package watch caches the kinds that plugins read, and wakes the Rollouts that asked about them.
//
// The caches are client-go informers. This package adds three things to them: an informer starts only when a
// plugin Rollout first needs it (hub.go), a change wakes the Rollouts that watch the object (subscriptions.go),
// and a read goes to the API server until the cache is full (read.go).
package watch

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Hub owns the informers and the Rollouts' subscriptions to them.
type Hub struct {
	ctx       context.Context
	kube      kubernetes.Interface
	metadata  metadata.Interface
	namespace string
	wake      func(cache.ObjectName, Urgency)
	// subscriptions has one subscription for each Rollout.
	subscriptions cache.ThreadSafeStore
	replacing     sync.Mutex

	// clock gives each Moment.
	clock atomic.Uint64

	mu        sync.Mutex
	informers map[kindID]*informer
	// discovered has the third parties' kinds, each for the whole cluster.
	discovered       map[kindID]*kind
	scopedNamespaces []string

	sortedNodes atomic.Pointer[sortedNodes]
}

// NewHub returns a hub that watches one namespace, or all if it is empty, until the context ends.
func NewHub(ctx context.Context, kube kubernetes.Interface, metadataClient metadata.Interface, namespace string) *Hub {
	return &Hub{
		ctx: ctx, kube: kube, metadata: metadataClient, namespace: namespace, wake: func(cache.ObjectName, Urgency) {},
		subscriptions: cache.NewThreadSafeStore(cache.Indexers{filterIndex: indexByFilter}, cache.Indices{}),
		informers:     map[kindID]*informer{}, discovered: map[kindID]*kind{},
	}
}

// OnChange sets what is called when something that a Rollout watches changes. Call it before any read. By default nothing is.
func (h *Hub) OnChange(wake func(rollout cache.ObjectName, urgency Urgency)) { h.wake = wake }

// informerOf starts the kind's informer if this is the first need of it.
func (h *Hub) informerOf(k *kind) *informer {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.started(k)
}

// started is informerOf for a caller that has the lock.
func (h *Hub) started(k *kind) *informer {
	if h.informers[k.kindID] == nil {
		h.informers[k.kindID] = h.startInformer(k)
	}
	return h.informers[k.kindID]
}

// kindOf returns the narrowest cache that has every object of a watch.
func (h *Hub) kindOf(namespace string, w resourceplugin.Watch, selector labels.Selector) (*kind, error) {
	if single := singleKindOf(namespace, w); single != nil {
		return single, nil
	}
	for _, k := range typedKinds {
		if k.apiVersion == w.APIVersion && k.name == w.Kind && (k.label == "" || requiresLabel(selector, k.label)) {
			return k, nil
		}
	}
	id := kindID{apiVersion: w.APIVersion, name: w.Kind}
	h.mu.Lock()
	known := h.discovered[id]
	h.mu.Unlock()
	if known != nil {
		return known, nil
	}
	found, err := h.discover(id)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.discovered[id] = found
	}
	return found, err
}

// requiresLabel reports whether the selector rejects every object that lacks the label.
func requiresLabel(selector labels.Selector, key string) bool {
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == key && !r.Matches(labels.Set{}) })
}

// discover looks up a third party's kind with one request. A RESTMapper would read every API group, again on each
// poll for a kind that is not installed yet, and does not tell whether a kind can be watched.
func (h *Hub) discover(id kindID) (*kind, error) {
	list, err := h.kube.Discovery().ServerResourcesForGroupVersion(id.apiVersion)
	if err != nil {
		return nil, err
	}
	for _, resource := range list.APIResources {
		if resource.Kind == id.name && slices.Contains(resource.Verbs, "watch") {
			return &kind{kindID: id, resource: resource.Name, clusterScoped: !resource.Namespaced, trim: trimMetadata}, nil
		}
	}
	gvk := schema.FromAPIVersionAndKind(id.apiVersion, id.name)
	return nil, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
}
