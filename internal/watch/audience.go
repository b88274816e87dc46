package watch

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
)

// filter is one watch of a Rollout, within a kind.
type filter struct {
	name     string
	selector labels.Selector
}

func (f filter) matches(object metav1.Object) bool {
	return (f.name == "" || f.name == object.GetName()) && f.selector.Matches(labels.Set(object.GetLabels()))
}

// topic is a name or a label that every object has which a filter matches. The zero value stands for neither.
type topic struct{ name, label, value string }

func (f filter) topic() topic {
	if f.name != "" {
		return topic{name: f.name}
	}
	requirements, _ := f.selector.Requirements()
	for _, requirement := range requirements {
		if value, exact := f.selector.RequiresExactMatch(requirement.Key()); exact {
			return topic{label: requirement.Key(), value: value}
		}
	}
	return topic{}
}

// audience is the Rollouts that want to hear of one kind. They are filed by topic, or each change would be
// compared with every Rollout's filters.
type audience struct {
	clusterScoped bool

	mu          sync.RWMutex
	filters     map[cache.ObjectName][]filter
	byNamespace map[string]map[topic]map[cache.ObjectName]bool
}

func newAudience(clusterScoped bool) *audience {
	return &audience{clusterScoped: clusterScoped, filters: map[cache.ObjectName][]filter{}, byNamespace: map[string]map[topic]map[cache.ObjectName]bool{}}
}

// set replaces a Rollout's filters.
func (a *audience) set(rollout cache.ObjectName, filters []filter) {
	a.mu.Lock()
	defer a.mu.Unlock()
	namespace := rollout.Namespace
	if a.clusterScoped {
		namespace = ""
	}
	topics := a.byNamespace[namespace]
	if topics == nil {
		topics = map[topic]map[cache.ObjectName]bool{}
	}
	for _, old := range a.filters[rollout] {
		if delete(topics[old.topic()], rollout); len(topics[old.topic()]) == 0 {
			delete(topics, old.topic())
		}
	}
	for _, added := range filters {
		if topics[added.topic()] == nil {
			topics[added.topic()] = map[cache.ObjectName]bool{}
		}
		topics[added.topic()][rollout] = true
	}
	if a.filters[rollout] = filters; len(filters) == 0 {
		delete(a.filters, rollout)
	}
	if a.byNamespace[namespace] = topics; len(topics) == 0 {
		delete(a.byNamespace, namespace)
	}
}

// tell wakes, once or more, each Rollout that has a filter for the object.
func (a *audience) tell(object metav1.Object, wake func(cache.ObjectName)) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	topics := a.byNamespace[object.GetNamespace()]
	if topics == nil {
		return
	}
	if packed, isPacked := object.(*packedPod); isPacked {
		object = packed.peek()
	}
	candidates := []topic{{}, {name: object.GetName()}}
	for label, value := range object.GetLabels() {
		candidates = append(candidates, topic{label: label, value: value})
	}
	for _, candidate := range candidates {
		for rollout := range topics[candidate] {
			if slices.ContainsFunc(a.filters[rollout], func(f filter) bool { return f.matches(object) }) {
				wake(rollout)
			}
		}
	}
}
