package e2e

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	blueGreenManual = "autoPromotionEnabled: false, scaleDownDelaySeconds: 0"
	blueGreenBefore = "prePromotionAnalysis: {templates: [{templateName: verdict}]}"
	blueGreenAfter  = "postPromotionAnalysis: {templates: [{templateName: verdict}]}"
	// blueGreenQuiet is how long a test watches for something that must not happen.
	blueGreenQuiet = 1500 * time.Millisecond
)

// blueGreenStrategy creates the Services and the analysis for the pods labelled app=db, and returns a strategy with these fields.
func blueGreenStrategy(h *harness.H, fields ...string) string {
	h.T.Helper()
	h.Service("active", "db")
	h.Service("preview", "db")
	h.MustServe("active")
	h.Apply(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: verdict}
spec:
  metrics:
    - name: verdict
      provider: {job: {spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: wait, image: wait, command: [sleep, infinity]}]}}}}}`)
	return fmt.Sprintf("blueGreen: {%s}", strings.Join(append(fields, "activeService: active", "previewService: preview"), ", "))
}

// verdictAwaited waits for an analysis to be under way, and returns the names of its run and of its Job's pod.
func verdictAwaited(h *harness.H, rollout *harness.Rollout) (run, pod string) {
	h.T.Helper()
	const prefix = "waiting for AnalysisRun "
	run = strings.TrimPrefix(rollout.WaitMessage(prefix).Status.Message, prefix)
	h.Eventually(func() error {
		for _, candidate := range h.Pods() {
			if candidate.Spec.Containers[0].Name == "wait" && candidate.Status.Phase == corev1.PodRunning && candidate.DeletionTimestamp == nil {
				pod = candidate.Name
				return nil
			}
		}
		return fmt.Errorf("AnalysisRun %s has no running pod", run)
	})
	return run, pod
}

func verdictPass(h *harness.H, rollout *harness.Rollout) {
	h.T.Helper()
	run, pod := verdictAwaited(h, rollout)
	h.Patch(corev1.SchemeGroupVersion.WithResource("pods"), pod, `status: {phase: Succeeded}`, "status")
	rollout.Wait(func(r *api.Rollout) error {
		return harness.Equal("waits for "+run, strings.HasSuffix(r.Status.Message, run), false)
	})
}

func verdictFail(h *harness.H, rollout *harness.Rollout) {
	h.T.Helper()
	_, pod := verdictAwaited(h, rollout)
	h.SetPodState(pod, kubelet.Failed)
	rollout.WaitPhase(harness.Degraded, "RolloutAborted", "analysis")
}

// blueGreenReplay replays a Service's EndpointSlices and returns what it has served in turn, as "<workload>/<version>".
// A moment with two revisions shows as "db/v1+db/v2", and one with no ready endpoint as "".
func blueGreenReplay(h *harness.H, service string) []string {
	pods, current := map[types.UID]string{}, map[types.UID]*discoveryv1.EndpointSlice{}
	var served []string
	for _, change := range h.History().Changes {
		switch object := change.Object.(type) {
		case *corev1.Pod:
			pods[object.UID] = path.Join(metav1.GetControllerOf(object).Name, strings.TrimSuffix(harness.Version(*object), "!"))
		case *discoveryv1.EndpointSlice:
			if object.Labels[discoveryv1.LabelServiceName] != service {
				continue
			}
			if current[object.UID] = object; change.Deleted {
				delete(current, object.UID)
			}
			sides := sets.New[string]()
			for _, slice := range current {
				for _, endpoint := range slice.Endpoints {
					if *endpoint.Conditions.Ready {
						sides.Insert(pods[endpoint.TargetRef.UID])
					}
				}
			}
			if len(served) > 0 || len(sides) > 0 {
				served = append(served, strings.Join(sets.List(sides), "+"))
			}
		}
	}
	return slices.Compact(served)
}

// blueGreenServed waits until a Service has served exactly these, in this order.
func blueGreenServed(h *harness.H, service string, want ...string) {
	h.T.Helper()
	var served []string
	h.Eventually(func() error {
		if served = blueGreenReplay(h, service); len(served) < len(want) {
			return fmt.Errorf("Service %s has served %q, not yet %q", service, served, want)
		}
		return nil
	})
	require.Equal(h.T, want, served, "what Service %s has served", service)
}

func blueGreenPaused(rollout *harness.Rollout) *api.Rollout {
	return rollout.WaitPhase(harness.Paused, string(v1alpha1.PauseReasonBlueGreenPause))
}

func blueGreenLabels(h *harness.H, workload *harness.Workload, want string) {
	h.T.Helper()
	h.Eventually(func() error {
		var roles []string
		for _, pod := range workload.Pods() {
			roles = append(roles, pod.Labels["role"])
		}
		return harness.Equal("roles of the pods of "+workload.Name, strings.Join(roles, ","), want)
	})
}

const blueGreenRoles = "activeMetadata: {labels: {role: active}}, previewMetadata: {labels: {role: preview}}"

func TestBlueGreenInPlace(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 4, harness.Parallel, harness.WithClaims)
	rollout := db.Rollout(blueGreenStrategy(h, blueGreenManual, "previewReplicaCount: 1", blueGreenBefore, blueGreenAfter, blueGreenRoles))
	old := rollout.Get().Status.StableRS

	db.SetImage("v2")
	verdictAwaited(h, rollout)
	h.WaitEndpoints("preview", "db-3")
	verdictPass(h, rollout)
	status := blueGreenPaused(rollout).Status
	assert.Equal(t, "v1 v1 v1 v2", db.Versions())
	blueGreenLabels(h, db, "active,active,active,preview")
	assert.Equal(t, []string{old, status.CurrentPodHash}, []string{status.BlueGreen.ActiveSelector, status.BlueGreen.PreviewSelector})
	assert.Equal(t, v1alpha1.AnalysisPhaseSuccessful, status.BlueGreen.PrePromotionAnalysisRunStatus.Status)

	rollout.Promote()
	verdictAwaited(h, rollout)
	h.WaitEndpoints("active", "db-2", "db-3")
	blueGreenLabels(h, db, ",,active,active")
	db.StaysVersions("v1 v1 v2 v2", blueGreenQuiet)
	status = rollout.Get().Status
	assert.Equal(t, []string{old, status.CurrentPodHash}, []string{status.StableRS, status.BlueGreen.ActiveSelector})
	assert.True(t, status.BlueGreen.ScaleUpPreviewCheckPoint)

	verdictPass(h, rollout)
	done := rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2 v2 v2", db.Versions())
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1, "db-2": 1, "db-3": 1}, db.Restarts())
	assert.Equal(t, status.CurrentPodHash, done.Status.StableRS)
	assert.False(t, done.Status.BlueGreen.ScaleUpPreviewCheckPoint)
	assert.Equal(t, "Successful", h.Kubectl("get", "rollout", "db", "-o=jsonpath={.status.blueGreen.resourcePluginStatus[-1].phase}"))
	blueGreenLabels(h, db, "active,active,active,active")
	blueGreenServed(h, "active", "db/v1", "db/v2")
	blueGreenServed(h, "preview", "db/v1", "db/v2")
}

func TestBlueGreenPromotesAtOnceAndKeepsTheOldSideForTheDelay(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(blueGreenStrategy(h, "scaleDownDelaySeconds: 600"))

	db.SetImage("v2")
	rollout.WaitMessage("scaleDownDelaySeconds")
	h.WaitEndpoints("active", "db-1")
	db.StaysVersions("v1 v2", blueGreenQuiet)
	rollout.Patch(`spec: {strategy: {blueGreen: {scaleDownDelaySeconds: 3}}}`)
	rollout.WaitPhase(harness.Healthy)

	blueGreenServed(h, "active", "db/v1", "db/v2")
	for _, event := range rollout.Events() {
		assert.NotContains(t, []string{"RolloutPaused", "RolloutResumed"}, event.Reason)
	}
}

func TestBlueGreenScaledDuringTheDelayStillTakesTheNextUpdate(t *testing.T) {
	for mode, scaled := range map[string]string{"inPlace": "v1 v1 v2 v2", "sideBySide": "v1 v1 v1 v1"} {
		t.Run(mode, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 2, harness.Parallel)
			rollout := db.Rollout(blueGreenStrategy(h, "scaleDownDelaySeconds: 600"), "resourcePlugin: {config: {blueGreen: "+mode+"}}")
			db.SetImage("v2")
			rollout.WaitMessage("scaleDownDelaySeconds")

			db.Scale(4)
			db.WaitVersions(scaled)
			rollout.ChangeAgain(db, "v3")
			rollout.Patch(`spec: {strategy: {blueGreen: {scaleDownDelaySeconds: 0}}}`)
			rollout.WaitPhase(harness.Healthy)
			assert.Equal(t, "v3 v3 v3 v3", db.Versions())
			h.WaitEndpoints("active", "db-0", "db-1", "db-2", "db-3")
		})
	}
}

func TestBlueGreenPromotesAfterAutoPromotionSeconds(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(blueGreenStrategy(h, "autoPromotionSeconds: 600, scaleDownDelaySeconds: 0"))

	db.SetImage("v2")
	blueGreenPaused(rollout)
	db.StaysVersions("v1 v2", blueGreenQuiet)
	blueGreenServed(h, "active", "db/v1")
	rollout.Patch(`spec: {strategy: {blueGreen: {autoPromotionSeconds: 4}}}`)
	rollout.WaitPhase(harness.Healthy)
	blueGreenServed(h, "active", "db/v1", "db/v2")
}

func TestBlueGreenWithNoPreviewTakesNoPodUntilPromoted(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(blueGreenStrategy(h, blueGreenManual, "previewReplicaCount: 0"))

	db.SetImage("v2")
	blueGreenPaused(rollout)
	db.StaysVersions("v1 v1", blueGreenQuiet)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	blueGreenServed(h, "active", "db/v1", "db/v2")
}

func TestBlueGreenFailedPreviewNeverServesAndCanBeRetried(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(blueGreenStrategy(h, "scaleDownDelaySeconds: 0", blueGreenBefore))

	db.SetImage("v2")
	verdictFail(h, rollout)
	db.WaitVersions("v1 v1")
	blueGreenServed(h, "active", "db/v1")
	blueGreenServed(h, "preview", "db/v1", "db/v2", "db/v1")

	rollout.Retry()
	verdictPass(h, rollout)
	rollout.WaitPhase(harness.Healthy)
	blueGreenServed(h, "active", "db/v1", "db/v2")
}

func TestBlueGreenFailedPromotionSwitchesBackInPlace(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := db.Rollout(blueGreenStrategy(h, "scaleDownDelaySeconds: 0", blueGreenAfter))

	db.SetImage("v2")
	verdictFail(h, rollout)
	db.WaitVersions("v1 v1 v1")

	blueGreenServed(h, "active", "db/v1", "db/v2", "db/v1")
	assert.Equal(t, map[string]int{"db-1": 2, "db-2": 2}, db.Restarts())
}

func TestBlueGreenAbortAndFullPromotionStopTheAnalysis(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(blueGreenStrategy(h, "autoPromotionEnabled: false, scaleDownDelaySeconds: 600", blueGreenBefore, blueGreenAfter))
	stops := func(action func()) {
		run, _ := verdictAwaited(h, rollout)
		action()
		h.Kubectl("wait", "--for=jsonpath={.spec.terminate}=true", "analysisrun/"+run, "--timeout=100s")
	}

	db.SetImage("v2")
	stops(rollout.Abort)
	db.WaitVersions("v1 v1")
	rollout.Retry()
	stops(rollout.PromoteFull)
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2", db.Versions())
	blueGreenServed(h, "active", "db/v1", "db/v2")
}

func TestBlueGreenReturnsToTheOldSideWhenTheNewOneDies(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(blueGreenStrategy(h, "scaleDownDelaySeconds: 600"))
	db.SetImage("v2")
	h.WaitEndpoints("active", "db-1")

	h.SetPodState("db-1", kubelet.Unready)
	h.WaitEndpoints("active", "db-0")
	rollout.Patch(`spec: {strategy: {blueGreen: {scaleDownDelaySeconds: 0}}}`)
	db.StaysVersions("v1 v2!", blueGreenQuiet)
}

func TestBlueGreenDaemonSet(t *testing.T) {
	h := harness.New(t)
	db := h.DaemonSet("db", 3)
	rollout := db.Rollout(blueGreenStrategy(h, blueGreenManual, "maxUnavailable: 3", blueGreenAfter))

	db.SetImage("v2")
	blueGreenPaused(rollout)
	assert.Equal(t, "v2 v1 v1", db.Versions())
	rollout.Promote()
	verdictFail(h, rollout)
	db.WaitVersions("v1 v1 v1")
	blueGreenServed(h, "active", "db/v1", "db/v2", "db/v1")

	rollout.Retry()
	blueGreenPaused(rollout)
	rollout.Promote()
	verdictPass(h, rollout)
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2 v2", db.Versions())
	blueGreenServed(h, "active", "db/v1", "db/v2", "db/v1", "db/v2")
}

func TestBlueGreenMadeFromTheTemplate(t *testing.T) {
	for mode, served := range map[string][]string{"inPlace": {"db/v1", "db/v2"}, "sideBySide": {"db/v1", "db-preview/v2", "db/v2"}} {
		t.Run(mode, func(t *testing.T) {
			h := harness.New(t)
			rollout := h.NewRollout("db", templateSpec, templateClaims, "resourcePlugin: {config: {blueGreen: "+mode+"}}",
				"strategy: {"+blueGreenStrategy(h, "scaleDownDelaySeconds: 0")+"}")
			rollout.WaitPhase(harness.Healthy)

			rollout.SetImage("v2")
			rollout.WaitPhase(harness.Healthy)
			assert.Equal(t, "v2 v2", h.Workload("StatefulSet", "db").Versions())
			blueGreenServed(h, "active", served...)
			previewGone(h, "data-db-0", "data-db-1")
		})
	}
}

func TestBlueGreenInvalidSpec(t *testing.T) {
	h := harness.New(t)
	h.Service("active", "db")
	h.Service("governing", "db")
	governed := func(set *appsv1.StatefulSet) { set.Spec.ServiceName = "governing" }
	for _, c := range []struct {
		workload       *harness.Workload
		services, mode string
		message        []string
	}{
		{h.DaemonSet("agent", 0), "activeService: active", "sideBySide", []string{"cannot run both revisions", "inPlace"}},
		{h.StatefulSet("as-active", 0, governed), "activeService: governing", "sideBySide", []string{`"governing"`, "create a separate Service"}},
		{h.StatefulSet("as-preview", 0, governed), "activeService: active, previewService: governing", "sideBySide", []string{`"governing"`, "create a separate Service"}},
		{h.StatefulSet(strings.Repeat("n", 45), 0), "activeService: active", "sideBySide", []string{"over 52 characters", "inPlace"}},
	} {
		rollout := c.workload.NewRollout("blueGreen: {"+c.services+"}", "resourcePlugin: {config: {blueGreen: "+c.mode+"}}")
		rollout.WaitInvalid(c.message...)
		rollout.Delete()
	}
	assert.Equal(t, `{"app":"db"}{"app":"db"}`, h.Kubectl("get", "service", "active", "governing", "-o=jsonpath={range .items[*]}{.spec.selector}{end}"))
}
