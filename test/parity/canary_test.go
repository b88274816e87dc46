package parity

import (
	"testing"
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const halfThenPause = `canary: {steps: [{setWeight: 50}, {pause: {}}]}`

// pausedOnV2 starts an update that pauses at its second step.
func pausedOnV2(t *testing.T, strategy string, spec ...string) *pair {
	t.Helper()
	p := start(t, strategy, spec...)
	p.update("v2")
	p.agree(paused, 1, both("pauses", "CanaryPauseStep"), both("pods", "v1 v2"))
	return p
}

func TestPromote(t *testing.T) {
	p := pausedOnV2(t, `canary: {steps: [{setWeight: 50}, {pause: {}}, {setWeight: 100}, {pause: {}}]}`)
	p.cli("promote")
	p.agree(paused, 3, both("pods", "v2 v2"), both("stable", "v1"), both("Normal ScalingReplicaSet", sent))
	p.cli("promote")
	p.agree(healthy, 4, both("stable", "v2"), both("Normal RolloutCompleted", sent))
}

func TestNoSteps(t *testing.T) {
	p := start(t, `canary: {}`)
	p.agree(healthy, noStep, both("revision", "1"))
	p.update("v2")
	p.agree(healthy, noStep, both("pods", "v2 v2"), both("revision", "2"))
}

func TestTimedPauseThenAnother(t *testing.T) {
	p := start(t, `canary: {steps: [{setWeight: 50}, {pause: {duration: 1s}}, {pause: {}}, {pause: {duration: 1h}}]}`)
	p.update("v2")
	p.agree(paused, 2, both("Normal RolloutStepCompleted", "2"))
	p.cli("promote")
	p.agree(paused, 3)
	p.cli("promote")
	p.agree(healthy, 4)
}

func TestPromoteFull(t *testing.T) {
	p := pausedOnV2(t, `canary: {steps: [{setWeight: 50}, {pause: {}}, {analysis: {templates: [{templateName: check}]}}, {pause: {}}]}`)
	p.cli("promote --full")
	p.agree(healthy, 4, both("pods", "v2 v2"), both("Normal RolloutStepCompleted", ""))
}

func TestAbortAndRetry(t *testing.T) {
	p := pausedOnV2(t, halfThenPause)
	p.cli("abort")
	p.agree(degraded, 0, pauseEndsWithAbort, both("pods", "v1 v1"), both("Warning RolloutAborted", sent))
	p.cli("retry rollout")
	p.agree(paused, 1, both("pods", "v1 v2"))
}

func TestAbortAtFullWeightThenRevert(t *testing.T) {
	p := start(t, `canary: {steps: [{setWeight: 100}, {pause: {}}]}`)
	p.update("v2")
	p.agree(paused, 1, both("pods", "v2 v2"))
	p.cli("abort")
	p.agree(degraded, 0, pauseEndsWithAbort, both("pods", "v1 v1"))
	p.update("v1")
	p.agree(healthy, 2, both("revision", "3"))
}

func TestPromoteFullWhileAborted(t *testing.T) {
	p := pausedOnV2(t, halfThenPause)
	p.cli("abort")
	p.agree(degraded, 0, pauseEndsWithAbort, both("pods", "v1 v1"))
	p.cli("promote --full")
	p.agree(healthy, 2, both("pods", "v2 v2"))
}

func TestNewRevisionWhileAborted(t *testing.T) {
	p := pausedOnV2(t, halfThenPause)
	p.cli("abort")
	p.agree(degraded, 0, pauseEndsWithAbort, both("pods", "v1 v1"))
	p.update("v3")
	p.agree(paused, 1, both("pods", "v1 v3"))
}

func TestNewRevisionMidUpdate(t *testing.T) {
	p := pausedOnV2(t, halfThenPause)
	p.update("v3")
	p.agree(paused, 1, both("pods", "v1 v3"), both("revision", "3"))
}

func TestReturnToStable(t *testing.T) {
	p := pausedOnV2(t, halfThenPause)
	p.update("v1")
	p.agree(healthy, 2, both("pods", "v1 v1"), both("Normal SkipSteps", sent))
}

func TestEditedSteps(t *testing.T) {
	p := pausedOnV2(t, halfThenPause)
	p.patch(`spec: {strategy: {canary: {steps: [{pause: {}}, {setWeight: 50}, {pause: {}}]}}}`)
	for twin, pods := range map[*twin]string{p.ordinary: "v1 v1", p.plugin: "v1 v2"} {
		twin.Eventually(func() error {
			return harness.Equal(string(editedMidUpdate), twin.look(twin.rollout.WaitPausedAt(0))["pods"], pods)
		})
	}
}

func TestEditedStepsAtRest(t *testing.T) {
	p := start(t, halfThenPause)
	p.patch(`spec: {strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}, {pause: {}}]}}}`)
	p.agree(healthy, 3, both("pods", "v1 v1"), editedSteps.makes("Normal SkipSteps", sent, ""))
}

func TestManualPause(t *testing.T) {
	p := start(t, halfThenPause)
	p.cli("pause")
	p.agree(paused, 2, both("pauses", ""))
	p.update("v2")
	p.agree(paused, 0, both("pods", "v1 v1"))
	p.patch(`spec: {paused: false}`)
	p.agree(paused, 1, both("pods", "v1 v2"))
}

func TestRollbackWindow(t *testing.T) {
	p := start(t, halfThenPause, `rollbackWindow: {revisions: 1}`)
	// An ordinary Rollout orders its revisions by creation time, in whole seconds.
	time.Sleep(time.Second)
	p.update("v2")
	p.agree(paused, 1)
	p.cli("promote")
	p.agree(healthy, 2, both("pods", "v2 v2"))
	p.update("v1")
	p.agree(healthy, 2, both("pods", "v1 v1"), both("Normal RolloutPaused", ""))
}

func TestDeadline(t *testing.T) {
	p := start(t, halfThenPause)
	p.update("v2-neverready")
	p.patch(`spec: {progressDeadlineSeconds: 2}`)
	p.agree(degraded, 0, both("condition Progressing", "False ProgressDeadlineExceeded"), both("abort", "false false"),
		extraPods.makes("pods", "v1 v1 v2-neverready!", "v1 v2-neverready!"),
		extraPods.makes("condition Available", "True AvailableReason", "False AvailableReason"))
}

func TestDeadlineAbort(t *testing.T) {
	p := start(t, halfThenPause)
	p.update("v2-neverready")
	p.patch(`spec: {progressDeadlineSeconds: 2, progressDeadlineAbort: true}`)
	p.agree(degraded, 0, both("abort", "true true"), both("pods", "v1 v1"))
}

func TestRestart(t *testing.T) {
	p := start(t, halfThenPause)
	// Only pods that were created before the second of the request are restarted.
	time.Sleep(time.Second)
	p.cli("restart")
	p.agree(healthy, 2, both("restarted", "true"), both("pods", "v1 v1"))
}

func TestInvalidSpecAndItsRepair(t *testing.T) {
	p := start(t, halfThenPause)
	p.patch(`spec: {strategy: {canary: {analysis: {templates: [{templateName: missing}]}}}}`)
	p.agree(degraded, 2, both("condition InvalidSpec", "True InvalidSpec"),
		healthWhileInvalid.makes("condition Healthy", "True RolloutHealthy", "False RolloutHealthy"))
	p.patch(`spec: {strategy: {canary: {analysis: null}}}`)
	p.agree(healthy, 2, both("condition InvalidSpec", ""))
}

func TestPodMetadata(t *testing.T) {
	p := start(t, `canary: {steps: [{setWeight: 50}, {pause: {}}], canaryMetadata: {labels: {role: canary}}, stableMetadata: {labels: {role: stable}}}`)
	p.update("v2")
	p.agree(paused, 1, both("pods", "v1stable v2canary"))
	p.cli("promote")
	p.agree(healthy, 2, both("pods", "v2stable v2stable"))
}
