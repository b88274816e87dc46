package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// idleHub has informers that never run.
func idleHub(t *testing.T) *Hub {
	t.Helper()
	hub := NewHub(t.Context(), nil, nil, "")
	// Every namespace of the tests then shares the informers below.
	hub.scopedNamespaces = make([]string, mostScopedNamespaces)
	for _, k := range typedKinds {
		hub.informers[k.kindID] = &informer{SharedIndexInformer: hub.newInformer(k), kind: k}
	}
	return hub
}

func mustSubscribe(t *testing.T, hub *Hub, namespace, name string, watches ...resourceplugin.Watch) {
	t.Helper()
	_, err := hub.Subscribe(cache.NewObjectName(namespace, name), watches, hub.Now())
	require.NoError(t, err)
}

func woken(hub *Hub, k *kind, object metav1.ObjectMeta) []string {
	names := sets.New[string]()
	hub.OnChange(func(rollout cache.ObjectName, _ Urgency) { names.Insert(rollout.Name) })
	hub.wakeWatchers(hub.informerOf(k), &object, Urgent)
	return sets.List(names)
}

func TestAChangeWakesEachRolloutWithAMatchingWatch(t *testing.T) {
	hub := idleHub(t)
	for _, selector := range []string{"", "app=db", "app=db,tier=data", "app=web", "app in (db)", "app in (db,web)", "app!=db", "tier", "hash,app=db"} {
		mustSubscribe(t, hub, "own", selector, AllPods.Matching(selector))
	}
	mustSubscribe(t, hub, "own", "by name", AllPods.Named("other"), AllPods.Named("db-0"))
	mustSubscribe(t, hub, "own", "another kind", Budgets.Matching(""))
	mustSubscribe(t, hub, "foreign", "elsewhere", AllPods.Matching(""))

	assert.ElementsMatch(t, []string{"", "app=db", "app in (db)", "app in (db,web)", "hash,app=db", "by name"},
		woken(hub, AllPods.kind, metav1.ObjectMeta{Namespace: "own", Name: "db-0", Labels: labels.Set{"app": "db", "hash": "1"}}))
	assert.ElementsMatch(t, []string{"", "app!=db"}, woken(hub, AllPods.kind, metav1.ObjectMeta{Namespace: "own", Name: "bare"}))
}

func TestReplacedWatchesOfAClusterScopedKindAreForgotten(t *testing.T) {
	hub := idleHub(t)
	mustSubscribe(t, hub, "own", "agent", Nodes.Named("a"))
	mustSubscribe(t, hub, "own", "agent", Nodes.Named("b"))
	assert.Empty(t, woken(hub, Nodes.kind, metav1.ObjectMeta{Name: "a"}))
	assert.Equal(t, []string{"agent"}, woken(hub, Nodes.kind, metav1.ObjectMeta{Name: "b"}))

	hub.Unsubscribe(cache.NewObjectName("own", "agent"))
	assert.Empty(t, hub.subscriptions.ListIndexFuncValues(filterIndex))
}

func TestOnlyASelectorThatRequiresItsLabelUsesANarrowCache(t *testing.T) {
	for selector, narrow := range map[string]bool{"k": true, "k=a": true, "k in (a,b)": true, "k!=a": false, "!k": false, "other": false, "": false} {
		parsed, err := labels.Parse(selector)
		require.NoError(t, err)
		assert.Equal(t, narrow, requiresLabel(parsed, "k"), selector)
	}
}

func TestSubscribingWakesOnlyIfItMayHaveMissedAChange(t *testing.T) {
	hub, wakes := idleHub(t), 0
	hub.OnChange(func(cache.ObjectName, Urgency) { wakes++ })
	pods := hub.informerOf(AllPods.kind)
	wakesAfter := func(name string, meanwhile func()) bool {
		before, readAt := wakes, hub.Now()
		meanwhile()
		_, err := hub.Subscribe(cache.NewObjectName("own", name), []resourceplugin.Watch{AllPods.Matching("")}, readAt)
		require.NoError(t, err)
		return wakes > before
	}

	assert.False(t, wakesAfter("first", func() {}), "the Rollout polls")
	assert.True(t, wakesAfter("first", func() { pods.SharedIndexInformer = fullInformer{} }), "the cache has filled")
	assert.False(t, wakesAfter("second", func() {}))
	assert.False(t, wakesAfter("third", func() { hub.changed(hub.informerOf(Budgets.kind), nil, &policyv1.PodDisruptionBudget{}) }), "another kind has changed")
	assert.True(t, wakesAfter("fourth", func() { hub.changed(pods, nil, &corev1.Pod{}) }))
	assert.False(t, wakesAfter("fourth", func() { hub.changed(pods, nil, &corev1.Pod{}) }), "a subscription that stands misses nothing")
}

type fullInformer struct{ cache.SharedIndexInformer }

func (fullInformer) HasSynced() bool { return true }
