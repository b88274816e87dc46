package workload

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/json"
)

func TestWritingAWorkloadBackKeepsFieldsThatWeDoNotKnow(t *testing.T) {
	stored := func(replicas, version string) string {
		return `{"metadata": {"resourceVersion": "` + version + `"}, "spec": {"replicas": ` + replicas + `, "newer": 1,
			"template": {"spec": {"newer": 2, "containers": [{"name": "app", "newer": 3}]}}}}`
	}
	var live appsv1.StatefulSet
	require.NoError(t, json.Unmarshal([]byte(stored("2", "7")), &live))
	revised := live.DeepCopy()
	revised.Spec.Replicas = new(int32(3))

	// The patch carries the resourceVersion that was read, so the API server would refuse it for this later one.
	patched, err := jsonpatch.MergePatch([]byte(stored("2", "8")), difference(&live, revised))
	require.NoError(t, err)
	assert.JSONEq(t, stored("3", "7"), string(patched))
}
