package record

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// A release lists the pods by this selector, so it must be one that the API server takes.
func TestTheStatusHasAValidSelector(t *testing.T) {
	for _, c := range []struct {
		selector *metav1.LabelSelector
		want     string
	}{{nil, ""}, {&metav1.LabelSelector{}, ""}, {&metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}, "app=db"}} {
		next := &api.Rollout{Rollout: &v1alpha1.Rollout{Status: v1alpha1.RolloutStatus{CurrentPodHash: "v1", Selector: "<none>"}}}
		setWorkload(next, pass.Snapshot{Reported: true, Invalid: "typo", Workload: resourceplugin.WorkloadState{Selector: c.selector}})
		assert.Equal(t, c.want, next.Status.Selector)
	}
}
