package workload

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

func TestSavedRevisionIsKnownByItsOriginal(t *testing.T) {
	// This is how the first release stored it. Its owner has gone.
	saved := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: "db-main-7c4d-saved-1n416p", Annotations: map[string]string{
		api.RevisionAnnotation:         "7c4d",
		api.OriginalMetadataAnnotation: `{"name":"db-main-7c4d","labels":{"app":"db","controller.kubernetes.io/hash":"7c4d"}}`,
	}}}
	selecting := func(app string) *metav1.LabelSelector { return metav1.SetAsLabelSelector(labels.Set{"app": app}) }

	assert.True(t, isSavedFrom(saved, "db-main", Facts{Selector: selecting("db")}))
	assert.False(t, isSavedFrom(saved, "db", Facts{Selector: selecting("db")}), "another name")
	assert.False(t, isSavedFrom(saved, "db-main", Facts{Selector: selecting("cache")}), "other pods")
	assert.False(t, isSavedFrom(saved, "db-main", Facts{Selector: selecting("db"), PodPerNode: true}), "another kind")
}

func TestNoWorkloadSelectsItsSavedRevision(t *testing.T) {
	for _, text := range []string{"app=db", "app", "!legacy", "tier notin (web,cache)", "!legacy,tier notin (web)"} {
		selector, err := labels.Parse(text)
		require.NoError(t, err)
		saved := UnmatchedBy(selector, labels.Set{api.OwnerLabel: "uid"})
		assert.False(t, selector.Matches(saved), text)
		assert.True(t, madeByAnyRollout.Matches(saved), text)
	}
}
