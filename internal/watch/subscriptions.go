package watch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// subscription is what one Rollout watches.
type subscription struct {
	rollout cache.ObjectName
	// watches is nil if one of them could not be set up, so that the next Subscribe tries again.
	watches []resourceplugin.Watch
	filters []filter
}

// filter is one watch, with its informer found and its selector parsed.
type filter struct {
	informer *informer
	name     string
	selector labels.Selector
}

// Moment is a place in the order of all changes that a hub has seen.
type Moment uint64

// Now is to be taken before the reads that a subscription will cover.
func (h *Hub) Now() Moment { return Moment(h.clock.Load()) }

// fillingOf is when a full cache was first seen to be so.
func (h *Hub) fillingOf(i *informer) Moment {
	i.filled.Do(func() { i.filledAt = Moment(h.clock.Add(1)) })
	return i.filledAt
}

// Subscribe replaces a Rollout's watches. It reports whether every change since readAt is sure to wake the Rollout;
// if not, the caller must poll, and the error, if any, says why that will last.
func (h *Hub) Subscribe(rollout cache.ObjectName, watches []resourceplugin.Watch, readAt Moment) (bool, error) {
	current := h.subscriptionOf(rollout)
	isNew := !slices.Equal(current.watches, watches)
	if isNew {
		var err error
		current, err = h.newSubscription(rollout, watches)
		h.replace(rollout, &current)
		if err != nil {
			return false, err
		}
	}
	covered := true
	var refusal error
	for _, f := range current.filters {
		isFull := f.informer.HasSynced()
		covered, refusal = covered && isFull, cmp.Or(refusal, f.informer.refused())
		// Neither of these has woken the Rollout. No event tells of an object that went just before a cache's first list.
		changedBeforeSubscription := isNew && Moment(f.informer.lastChange.Load()) > readAt
		if filledSinceRead := isFull && h.fillingOf(f.informer) > readAt; filledSinceRead || changedBeforeSubscription {
			h.wake(rollout, Urgent)
		}
	}
	return covered && refusal == nil, refusal
}

// Unsubscribe drops a Rollout's watches.
func (h *Hub) Unsubscribe(rollout cache.ObjectName) { h.replace(rollout, nil) }

func (h *Hub) subscriptionOf(rollout cache.ObjectName) subscription {
	item, _ := h.subscriptions.Get(rollout.String())
	current, _ := item.(subscription)
	return current
}

// replace stores a Rollout's next subscription, or none, and releases the filters of the one before.
func (h *Hub) replace(rollout cache.ObjectName, next *subscription) {
	h.replacing.Lock()
	defer h.replacing.Unlock()
	earlier := h.subscriptionOf(rollout)
	if next == nil {
		h.subscriptions.Delete(rollout.String())
	} else {
		h.subscriptions.Update(rollout.String(), *next)
	}
	h.release(earlier.filters)
}

// newSubscription keeps the watches that work, even if others do not.
func (h *Hub) newSubscription(rollout cache.ObjectName, watches []resourceplugin.Watch) (subscription, error) {
	s := subscription{rollout: rollout, watches: watches}
	var errs []error
	for _, w := range watches {
		var k *kind
		selector, err := labels.Parse(w.Selector)
		if err == nil {
			k, err = h.kindOf(rollout.Namespace, w, selector)
		}
		if err != nil {
			s.watches, errs = nil, append(errs, fmt.Errorf("%s %s: %w", w.APIVersion, w.Kind, err))
			continue
		}
		s.filters = append(s.filters, filter{h.acquire(h.scoped(k, rollout.Namespace)), w.Name, selector})
	}
	return s, errors.Join(errs...)
}

// filterIndex files each subscription under a name or a label that its objects must have. Without it, each change
// would be compared with the filters of every Rollout.
const filterIndex = "filter"

// indexKey is a key of filterIndex. The term is an object's name, a label as key=value, or empty for any object.
func indexKey(k *kind, namespace, term string) string {
	if k.clusterScoped {
		namespace = ""
	}
	return k.resource + "/" + namespace + "/" + term
}

func indexByFilter(item any) ([]string, error) {
	s := item.(subscription)
	var keys []string
	for _, f := range s.filters {
		keys = append(keys, indexKey(f.informer.kind, s.rollout.Namespace, f.term()))
	}
	return keys, nil
}

func (f filter) term() string {
	requirements, _ := f.selector.Requirements()
	for _, requirement := range requirements {
		if value, exact := f.selector.RequiresExactMatch(requirement.Key()); exact && f.name == "" {
			return requirement.Key() + "=" + value
		}
	}
	return f.name
}

// wakeWatchers wakes, once or more, each Rollout that watches the object through this informer.
func (h *Hub) wakeWatchers(from *informer, object metav1.Object, urgency Urgency) {
	matches := func(f filter) bool {
		return f.informer == from && (f.name == "" || f.name == object.GetName()) && f.selector.Matches(labels.Set(object.GetLabels()))
	}
	terms := []string{"", object.GetName()}
	for key, value := range object.GetLabels() {
		terms = append(terms, key+"="+value)
	}
	for _, term := range terms {
		// This fails only for an index that does not exist.
		items, _ := h.subscriptions.ByIndex(filterIndex, indexKey(from.kind, object.GetNamespace(), term))
		for _, item := range items {
			if s := item.(subscription); slices.ContainsFunc(s.filters, matches) {
				h.wake(s.rollout, urgency)
			}
		}
	}
}
