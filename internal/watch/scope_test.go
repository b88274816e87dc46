package watch

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheFirstNamespacesHaveCachesOfTheirOwnForGood(t *testing.T) {
	hub := NewHub(t.Context(), nil, nil, "")
	for range 2 {
		for i := range 2 * mostScopedNamespaces {
			namespace, want := fmt.Sprint("team-", i), ""
			if i < mostScopedNamespaces {
				want = namespace
			}
			assert.Equal(t, want, hub.scoped(RevisionPods.kind, namespace).scope.Namespace)
			assert.Equal(t, want, hub.scoped(Budgets.kind, namespace).scope.Namespace)
			assert.Same(t, Nodes.kind, hub.scoped(Nodes.kind, namespace))
		}
	}
}
