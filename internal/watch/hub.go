// Package watch caches the kinds that plugins read and wakes the Rollouts that asked about them. Nothing is
// watched until a plugin Rollout needs it.
package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Hub owns the informers.
type Hub struct {
	ctx       context.Context
	kube      kubernetes.Interface
	metadata  metadata.Interface
	namespace string
	wake      func(cache.ObjectName)

	mu            sync.Mutex
	typed         map[*kind]*feed
	untyped       map[schema.GroupVersionKind]*feed
	subscriptions map[cache.ObjectName]subscription
}

type subscription struct {
	watches []resourceplugin.Watch
	feeds   []*feed
}

// NewHub returns a hub that watches one namespace, or all if it is empty, until the context ends.
func NewHub(ctx context.Context, kube kubernetes.Interface, metadataClient metadata.Interface, namespace string) *Hub {
	return &Hub{
		ctx: ctx, kube: kube, metadata: metadataClient, namespace: namespace,
		typed:         map[*kind]*feed{},
		untyped:       map[schema.GroupVersionKind]*feed{},
		subscriptions: map[cache.ObjectName]subscription{},
	}
}

// OnChange sets what is called when something that a Rollout watches changes. Call it before any read.
func (h *Hub) OnChange(wake func(rollout cache.ObjectName)) { h.wake = wake }

// Subscribe replaces a Rollout's watches. It reports whether every later change is sure to wake the Rollout;
// if not, the caller must poll, and the error, if any, says why that will last.
func (h *Hub) Subscribe(rollout cache.ObjectName, watches []resourceplugin.Watch) (bool, error) {
	h.mu.Lock()
	current := h.subscriptions[rollout]
	h.mu.Unlock()

	if !slices.Equal(current.watches, watches) {
		var err error
		if current, err = h.resubscribe(rollout, current, watches); err != nil {
			return false, err
		}
	}
	covered := true
	for _, f := range current.feeds {
		if err := f.refused(); err != nil {
			return false, err
		}
		covered = covered && f.informer.HasSynced()
	}
	return covered, nil
}

func (h *Hub) resubscribe(rollout cache.ObjectName, old subscription, watches []resourceplugin.Watch) (subscription, error) {
	filters := map[*feed][]filter{}
	var errs []error
	for _, w := range watches {
		selector, err := labels.Parse(w.Selector)
		var f *feed
		if err == nil {
			f, err = h.feedFor(w, selector)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s %s: %w", w.APIVersion, w.Kind, err))
			continue
		}
		filters[f] = append(filters[f], filter{name: w.Name, selector: selector})
	}
	var next subscription
	for f := range filters {
		next.feeds = append(next.feeds, f)
	}
	for _, f := range slices.Concat(next.feeds, old.feeds) {
		f.audience.set(rollout, filters[f])
	}
	if len(errs) == 0 {
		next.watches = watches
		// Something may have changed between the caller's read and now.
		h.wake(rollout)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscriptions[rollout] = next
	return next, errors.Join(errs...)
}

// Unsubscribe drops a Rollout's watches.
func (h *Hub) Unsubscribe(rollout cache.ObjectName) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.subscriptions[rollout].feeds {
		f.audience.set(rollout, nil)
	}
	delete(h.subscriptions, rollout)
}

func (h *Hub) feedFor(w resourceplugin.Watch, selector labels.Selector) (*feed, error) {
	for _, k := range typedKinds {
		if k.apiVersion == w.APIVersion && k.name == w.Kind && (k.label == "" || requires(selector, k.label)) {
			return h.typedFeed(k), nil
		}
	}
	return h.untypedFeed(schema.FromAPIVersionAndKind(w.APIVersion, w.Kind))
}

func requires(selector labels.Selector, key string) bool {
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Key() == key && slices.Contains([]selection.Operator{selection.Exists, selection.Equals, selection.In}, r.Operator())
	})
}

func (h *Hub) typedFeed(k *kind) *feed {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.typed[k] == nil {
		h.typed[k] = startFeed(h.ctx, k.informer(h.kube, h.namespace), k.trim, k.clusterScoped, h.wake)
	}
	return h.typed[k]
}

// untypedFeed watches only the metadata of a third party's kind, which is enough to see every change.
func (h *Hub) untypedFeed(gvk schema.GroupVersionKind) (*feed, error) {
	h.mu.Lock()
	known := h.untyped[gvk]
	h.mu.Unlock()
	if known != nil {
		return known, nil
	}
	resource, err := h.discover(gvk)
	if err != nil {
		return nil, err
	}
	namespace := h.namespace
	if !resource.Namespaced {
		namespace = metav1.NamespaceAll
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.untyped[gvk] == nil {
		informer := metadatainformer.NewFilteredMetadataInformer(h.metadata, gvk.GroupVersion().WithResource(resource.Name), namespace, 0, nil, nil)
		h.untyped[gvk] = startFeed(h.ctx, informer.Informer(), func(object Object) Object {
			object.SetAnnotations(nil)
			return dropManagedFields(object)
		}, !resource.Namespaced, h.wake)
	}
	return h.untyped[gvk], nil
}

func (h *Hub) discover(gvk schema.GroupVersionKind) (metav1.APIResource, error) {
	list, err := h.kube.Discovery().ServerResourcesForGroupVersion(gvk.GroupVersion().String())
	if err != nil {
		return metav1.APIResource{}, err
	}
	for _, resource := range list.APIResources {
		if resource.Kind == gvk.Kind && slices.Contains(resource.Verbs, "watch") {
			return resource, nil
		}
	}
	return metav1.APIResource{}, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
}
