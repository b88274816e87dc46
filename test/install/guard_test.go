package install

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// dryRun sends a merge patch, written as YAML, that the API server judges but does not store.
func dryRun(h *harness.H, w *harness.Workload, patch string) error {
	var body json.RawMessage
	err := yaml.Unmarshal([]byte(patch), &body)
	require.NoError(h.T, err)
	resource := appsv1.SchemeGroupVersion.WithResource(strings.ToLower(w.Kind) + "s")
	_, err = h.Resource(resource).Patch(h.Ctx, w.Name, types.MergePatchType, body, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func TestGuardJudgesEachWrite(t *testing.T) {
	const (
		newTemplate  = "template: {metadata: {annotations: {changed: now}}}"
		withoutHold  = "would change its template without the hold: drop "
		whilePending = "would undo the hold while an update is pending: drop "
	)
	t.Parallel()
	for _, k := range []kind{statefulSet, daemonSet} {
		t.Run(k.name, func(t *testing.T) {
			h := served(t)
			h.Exempt(guarantee.NoNewRights, "the test marks the workload itself, before there is a Rollout")
			db := newApp(h, k, []string{"create"}, undeclared)
			judge := func(patch, refusal string) {
				t.Helper()
				if err := dryRun(h, db.Workload, patch); refusal == "" {
					assert.NoError(t, err, patch)
				} else if assert.ErrorContains(t, err, refusal, patch) {
					assert.True(t, apierrors.IsForbidden(err), "kubectl apply --force would delete the workload: %v", err)
				}
			}
			undo := "updateStrategy: " + k.fighting
			undoWithTemplate := fmt.Sprintf("spec: {%s, %s}", undo, newTemplate)
			label := func(value string) string { return fmt.Sprintf("labels: {%s: %s}", api.ManagedLabel, value) }

			// Not managed yet, and then marked but with the hold undone.
			judge(undoWithTemplate, "")
			judge(fmt.Sprintf("{metadata: {%s}, spec: {%s}}", label(`"true"`), newTemplate), "")
			db.Patch("metadata: {" + label(`"true"`) + "}")
			judge("spec: {"+newTemplate+"}", withoutHold+k.field)
			judge("spec: {minReadySeconds: 1}", "")

			rollout := db.Rollout(halfThenPause)
			db.waitSettled()
			judge("spec: {"+newTemplate+"}", "")
			judge("spec: {"+undo+"}", "")
			judge("spec: {updateStrategy: null, "+newTemplate+"}", withoutHold+k.field)
			judge(fmt.Sprintf("{metadata: {%s}, spec: {%s, %s}}", label("null"), undo, newTemplate), withoutHold+k.field)

			db.SetImage("v2")
			db.waitCanary(rollout, "v2")
			judge("spec: {"+newTemplate+"}", "")
			judge("spec: {"+undo+"}", whilePending+k.field)
			judge("spec: {updateStrategy: null}", whilePending+k.field)
			judge(fmt.Sprintf("{metadata: {%s}, spec: {%s}}", label("null"), undo), "")
			if k == statefulSet {
				opened := fmt.Sprintf(`metadata: {annotations: {%s: '{"partition":0}'}}`, api.OpenedAnnotation)
				judge(fmt.Sprintf("{%s, spec: {%s}}", opened, undo), "")
				judge(opened+"\n"+undoWithTemplate, withoutHold+k.field)
				judge("spec: {updateStrategy: {rollingUpdate: {partition: 2}}, "+newTemplate+"}", "")
				judge("spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}", whilePending+"spec.updateStrategy.type")
			}

			// After an abort the template is one that no pod may run.
			rollout.Abort()
			db.WaitVersions("v1 v1")
			judge("spec: {"+undo+"}", whilePending+k.field)
			db.command = []string{"replace"}
			db.refused("v2", undeclared, whilePending+k.field, "apply rather than replace")
		})
	}
}

func TestGuardLetsTheControllerRepeatAnOpeningThatASyncHasClosed(t *testing.T) {
	h := served(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(halfThenPause)
	closed := *db.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition
	db.SetImage("v2")
	rollout.WaitPausedAt(1)

	db.Patch(fmt.Sprintf("spec: {updateStrategy: {rollingUpdate: {partition: %d}}}", closed))
	h.DeletePod("db-1")
	h.Eventually(func() error {
		return harness.Equal("partition", *db.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition, 1)
	})
	db.WaitVersions("v1 v2")
}

func TestGuardLetsTheControllerRescueAbortAndLetGo(t *testing.T) {
	h := served(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout("canary: {steps: [{setWeight: 100}, {pause: {}}]}")
	h.SetPodState("db-0", kubelet.Unready)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.False(t, slices.ContainsFunc(recorded[*appsv1.StatefulSet](h), func(set *appsv1.StatefulSet) bool {
		return set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	}), "the broken pod should have been replaced under a pin, which GitOps tools do not undo")

	rollout.Abort()
	db.WaitVersions("v1 v1")
	db.SetImage("v1")
	rollout.Delete()
	assert.Equal(t, int32(0), *db.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition)
}
