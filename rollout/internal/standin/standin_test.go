package standin

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	analysisutil "github.com/argoproj/argo-rollouts/utils/analysis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestEveryPassDeletesTheSameOfRunsFromOneSecond(t *testing.T) {
	revision, runs := ReplicaSet("hash"), map[string]*v1alpha1.AnalysisRun{}
	for name, second := range map[string]int64{"z-oldest": 1, "step-1": 2, "step-2": 2, "step-3": 2, "a-newest": 3} {
		runs[name] = &v1alpha1.AnalysisRun{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: revision.Labels, CreationTimestamp: metav1.Unix(second, 0)},
			Status:     v1alpha1.AnalysisRunStatus{Phase: v1alpha1.AnalysisPhaseSuccessful},
		}
	}
	for range 20 {
		var deleted []string
		for _, run := range analysisutil.FilterAnalysisRunsToDelete(WithDistinctAges(runs), []*appsv1.ReplicaSet{revision}, 3, 0) {
			deleted = append(deleted, run.Name)
		}
		require.ElementsMatch(t, []string{"z-oldest", "step-1"}, deleted)
	}
	assert.Equal(t, metav1.Unix(2, 0), runs["step-3"].CreationTimestamp, "the cache's object was changed")
}
