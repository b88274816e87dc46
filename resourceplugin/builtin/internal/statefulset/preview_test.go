package statefulset

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func TestThePreviewKeepsFieldsThatWeDoNotKnow(t *testing.T) {
	var original unstructured.Unstructured
	require.NoError(t, original.UnmarshalJSON([]byte(`{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {
		"replicas": 3, "updateStrategy": {"type": "OnDelete"}, "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
		"selector": {"matchExpressions": []}, "volumeClaimTemplates": [{"spec": {"volumeName": "users", "newer": 1}}],
		"template": {"metadata": {"labels": {"app": "db"}}, "spec": {"containers": [{"newer": 2}]}}}}`)))
	call := &workload.Call{Rollout: &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{UID: "uid"}}}
	call.Goal = &resourceplugin.Goal{NewUnits: 2}

	set, err := (&preview{Call: call}).build(&original)
	require.NoError(t, err)
	spec, err := json.Marshal(set.Object["spec"])
	require.NoError(t, err)
	assert.JSONEq(t, `{"replicas": 2,
		"selector": {"matchExpressions": [], "matchLabels": {"resourceplugin.argoproj.io/owner": "uid"}}, "volumeClaimTemplates": [{"spec": {"newer": 1}}],
		"template": {"metadata": {"labels": {"app": "db", "resourceplugin.argoproj.io/owner": "uid"}}, "spec": {"containers": [{"newer": 2}]}}}`, string(spec))
}
