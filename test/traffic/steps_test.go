package traffic

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestAnExperimentGetsItsWeightAndLeavesTheWorkloadAlone(t *testing.T) {
	h := harness.New(t)
	r := route(h, 2, `steps: [{experiment: {scaleDownDelaySeconds: 0, templates: [
		{name: baseline, specRef: stable, weight: 10}, {name: trial, specRef: canary, weight: 20}]}}, {pause: {}}]`, istioByHost)
	r.db.Patch(`spec: {template: {spec: {containers: [{name: app, image: "app:v2", ports: [{containerPort: 80}]}]}}}`)
	r.waitSplit("v1=80 v2=20")
	assert.Equal(t, "v1 v1", r.db.Versions())
	h.WaitEndpoints("stable", "db-0", "db-1")

	r.rollout.Promote()
	r.rollout.WaitPausedAt(1)
	r.waitSplit("v1=100")
	h.Eventually(func() error { return harness.Equal("pods", len(h.Pods()), 2) })
	assert.Empty(t, r.db.Restarts())
}

func TestAnExperimentCannotMountClaims(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1, harness.WithClaims, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	})
	db.NewRollout(`canary: {steps: [{experiment: {templates: [{name: trial, specRef: canary}]}}]}`).WaitInvalid("experiment", `volume claim "data"`)
}

func TestAStepPluginIsCalledAgainWithItsStatus(t *testing.T) {
	h := harness.New(t)
	db := database(h, 1)
	rollout := db.Rollout(`canary: {steps: [{plugin: {name: test/step}}, {pause: {}}]}`)
	db.SetImage("v2")
	rollout.WaitMessage("waiting for step plugin test/step")

	statuses := rollout.WaitPausedAt(1).Status.Canary.StepPluginStatuses
	require.Len(t, statuses, 1)
	assert.Equal(t, v1alpha1.StepPluginPhaseSuccessful, statuses[0].Phase)
	assert.EqualValues(t, 2, statuses[0].Executions)
	assert.Equal(t, "app:v2", statuses[0].Message, "the plugin sees the workload's template")
}

func TestAnUnknownStepPluginHoldsTheUpdateButNotItsAbort(t *testing.T) {
	h := harness.New(t)
	db := database(h, 2)
	rollout := db.Rollout(`canary: {steps: [{setWeight: 50}, {plugin: {name: test/absent}}]}`)
	db.SetImage("v2")
	rollout.WaitMessage("test/absent", "not configured")
	assert.Equal(t, "v1 v2", db.Versions())
	rollout.Abort()
	db.WaitVersions("v1 v1")
}

func TestCanaryAndStableMetadata(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel, func(set *appsv1.StatefulSet) { set.Spec.Template.Labels["role"] = "own" })
	rollout := db.Rollout(`canary: {` + halfThenPause + `,
		canaryMetadata: {labels: {role: canary}, annotations: {note: new}}, stableMetadata: {labels: {role: stable}}}`)
	waitMetadata := func(want string) {
		t.Helper()
		h.Eventually(func() error {
			var pods []string
			for _, pod := range db.Pods() {
				pods = append(pods, fmt.Sprintf("%s/%s/%s", harness.Version(pod), pod.Labels["role"], pod.Annotations["note"]))
			}
			return harness.Equal("metadata", strings.Join(pods, " "), want)
		})
	}
	waitMetadata("v1/stable/ v1/stable/")
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	waitMetadata("v1/stable/ v2/canary/new")
	rollout.Promote()
	waitMetadata("v2/stable/ v2/stable/")
	rollout.WaitPhase(harness.Healthy)
	rollout.Delete()
	waitMetadata("v2/own/ v2/own/")
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())
}

func TestMootFieldsGetOneWarning(t *testing.T) {
	h := harness.New(t)
	db := database(h, 2)
	db.NewRollout(`canary: {antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}`).WaitInvalid("antiAffinity", "pod template")

	rollout := db.Rollout(`canary: {maxSurge: 2, dynamicStableScale: true, scaleDownDelaySeconds: 60, abortScaleDownDelaySeconds: 60, steps: [{setWeight: 50}]}`)
	db.SetImage("v2")
	rollout.WaitEvent("RolloutCompleted", "revision 2")
	warnings := h.Events("reason=FieldIgnored")
	require.Len(t, warnings, 1)
	assert.Equal(t, corev1.EventTypeWarning, warnings[0].Type)
	assert.EqualValues(t, 1, warnings[0].Count)
	assert.Contains(t, warnings[0].Message, "abortScaleDownDelaySeconds, dynamicStableScale, maxSurge, scaleDownDelaySeconds")
}
