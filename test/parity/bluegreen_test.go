package parity

import "testing"

const sideBySide = `resourcePlugin: {config: {blueGreen: sideBySide}}`

func blueGreen(fields string) string {
	return `blueGreen: {activeService: main, previewService: trial, scaleDownDelaySeconds: 1, abortScaleDownDelaySeconds: 3600, ` + fields + `}`
}

// abortedPreview is how the twins differ once v2 has been turned down.
func abortedPreview(more ...expectation) []expectation {
	return append(more, both("service main", "v1"), extraPods.makes("pods", "v1 v1 v2 v2", "v1 v1"), extraPods.makes("updatedReplicas", "2", "0"),
		previewAfterAbort.makes("preview", "v2", "v1"), previewAfterAbort.makes("service trial", "v2", "v1"))
}

// switchedToV2 holds while the analysis runs that follows the switch.
var switchedToV2 = []expectation{
	both("post-promotion run", "app-v2-2-post Running"), both("service main", "v2"),
	blueGreenEnd.makes("condition Healthy", "True RolloutHealthy", "False RolloutHealthy"),
	blueGreenEnd.makes("condition Progressing", "True NewReplicaSetAvailable", "True ReplicaSetUpdated"),
}

var previewSwitched = previewAfterAbort.makes("Normal SwitchService", "", sent)

func TestBlueGreenPromotesItself(t *testing.T) {
	p := start(t, blueGreen(`autoPromotionSeconds: 1`))
	p.agree(healthy, noStep, both("active", "v1"))
	p.update("v2")
	p.agree(healthy, noStep, both("active", "v2"), both("pods", "v2 v2"), both("Normal RolloutPaused", sent))
}

func TestBlueGreenInPlacePromote(t *testing.T) {
	p := start(t, blueGreen(`autoPromotionEnabled: false, previewReplicaCount: 1, activeMetadata: {labels: {role: active}}, previewMetadata: {labels: {role: preview}}`))
	p.update("v2")
	p.agree(paused, noStep, both("pauses", "BlueGreenPause"), both("service main", "v1active"), both("service trial", "v2preview"),
		extraPods.makes("pods", "v1active v1active v2preview", "v1active v2preview"))
	p.cli("promote")
	p.agree(healthy, noStep, both("service main", "v2active"), both("pods", "v2active v2active"))
}

func TestBlueGreenAbortRetryAndPromoteFull(t *testing.T) {
	p := start(t, blueGreen(`autoPromotionEnabled: false`), sideBySide)
	p.update("v2")
	p.agree(paused, noStep, both("pods", "v1 v1 v2 v2"))
	p.cli("abort")
	p.agree(degraded, noStep, abortedPreview(pauseEndsWithAbort, previewSwitched)...)
	p.cli("retry rollout")
	p.agree(paused, noStep, both("pods", "v1 v1 v2 v2"), previewSwitched)
	p.cli("promote --full")
	p.agree(healthy, noStep, both("pods", "v2 v2"))
}

func TestBlueGreenNewRevisionThenReturn(t *testing.T) {
	p := start(t, blueGreen(`autoPromotionEnabled: false`), sideBySide)
	p.update("v2")
	p.agree(paused, noStep, both("service trial", "v2"))
	p.update("v3")
	p.agree(paused, noStep, both("service trial", "v3"), both("pods", "v1 v1 v3 v3"))
	p.update("v1")
	p.agree(healthy, noStep, both("pods", "v1 v1"))
}

func TestBlueGreenAnalysesSucceed(t *testing.T) {
	p := start(t, blueGreen(`prePromotionAnalysis: `+check+`, postPromotionAnalysis: `+check), sideBySide)
	p.update("v2")
	p.agree(progressing, noStep, both("pre-promotion run", "app-v2-2-pre Running"), both("service main", "v1"))
	p.conclude(successful)
	p.agree(progressing, noStep, switchedToV2...)
	p.conclude(successful)
	p.agree(healthy, noStep, both("pods", "v2 v2"), blueGreenEnd.makes("Normal SwitchService", "", sent))
}

func TestBlueGreenPrePromotionAnalysisFails(t *testing.T) {
	p := start(t, blueGreen(`prePromotionAnalysis: `+check), sideBySide)
	p.update("v2")
	p.agree(progressing, noStep, both("pre-promotion run", "app-v2-2-pre Running"))
	p.conclude(inconclusive)
	p.agree(paused, noStep, both("pauses", "InconclusiveAnalysisRun"))
	p.cli("promote")
	p.agree(progressing, noStep, both("pre-promotion run", "app-v2-2-pre.1 Running"), resumedReason)
	p.conclude(failed)
	p.agree(degraded, noStep, abortedPreview(previewSwitched)...)
}

func TestBlueGreenPostPromotionAnalysisFails(t *testing.T) {
	p := start(t, blueGreen(`postPromotionAnalysis: `+check), sideBySide)
	p.update("v2")
	p.agree(progressing, noStep, switchedToV2...)
	p.conclude(failed)
	p.agree(degraded, noStep, abortedPreview()...)
}
