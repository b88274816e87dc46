package harness

import (
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AnalysisRuns returns the namespace's runs, by name.
func (h *H) AnalysisRuns() []v1alpha1.AnalysisRun {
	h.T.Helper()
	return listAs[v1alpha1.AnalysisRun](h, v1alpha1.AnalysisRunGVR)
}

// Experiments returns the namespace's Experiments, by name.
func (h *H) Experiments() []v1alpha1.Experiment {
	h.T.Helper()
	return listAs[v1alpha1.Experiment](h, v1alpha1.ExperimentGVR)
}

func listAs[T any](h *H, resource schema.GroupVersionResource) []T {
	h.T.Helper()
	list, err := h.Resource(resource).List(h.Ctx, metav1.ListOptions{})
	require.NoError(h.T, err)
	objects := make([]T, len(list.Items))
	for i, item := range list.Items {
		require.NoError(h.T, runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &objects[i]))
	}
	return objects
}
