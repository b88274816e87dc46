package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
)

func told(a *audience, object metav1.ObjectMeta) []string {
	woken := sets.New[string]()
	a.tell(&object, func(rollout cache.ObjectName) { woken.Insert(rollout.Name) })
	return sets.List(woken)
}

func TestAudienceWakesWhoeverHasAMatchingFilter(t *testing.T) {
	a := newAudience(false)
	for _, selector := range []string{"", "app=db", "app=db,tier=data", "app=web", "app in (db)", "app in (db,web)", "app!=db", "tier", "hash,app=db"} {
		parsed, err := labels.Parse(selector)
		require.NoError(t, err)
		a.set(cache.NewObjectName("own", selector), []filter{{selector: parsed}})
	}
	a.set(cache.NewObjectName("own", "by name"), []filter{{"other", labels.Everything()}, {"db-0", labels.Everything()}})
	a.set(cache.NewObjectName("foreign", "elsewhere"), []filter{{selector: labels.Everything()}})

	assert.ElementsMatch(t, []string{"", "app=db", "app in (db)", "app in (db,web)", "hash,app=db", "by name"},
		told(a, metav1.ObjectMeta{Namespace: "own", Name: "db-0", Labels: labels.Set{"app": "db", "hash": "1"}}))
	assert.ElementsMatch(t, []string{"", "app!=db"}, told(a, metav1.ObjectMeta{Namespace: "own", Name: "bare"}))
}

func TestAudienceOfAClusterScopedKindForgetsReplacedFilters(t *testing.T) {
	a, rollout := newAudience(true), cache.NewObjectName("own", "agent")
	a.set(rollout, []filter{{"a", labels.Everything()}})
	a.set(rollout, []filter{{"b", labels.Everything()}})
	assert.Empty(t, told(a, metav1.ObjectMeta{Name: "a"}))
	assert.Equal(t, []string{"agent"}, told(a, metav1.ObjectMeta{Name: "b"}))

	a.set(rollout, nil)
	assert.Equal(t, newAudience(true), a)
}
