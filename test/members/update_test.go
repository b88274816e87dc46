package members_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestThreeZonesThroughAnUpdateAnAbortAndALateChange(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{"pod by pod": "{}", "zone by zone": wholeZones} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			zones, lost := h.Zones(abc, 2, harness.Parallel), story{h: h}
			rollout := zones.Rollout("db", harness.PausingAt(17, 67), config, "resourcePlugin: {settle: 4s}")

			zones.SetImage("v2")
			assert.Len(t, rollout.WaitPausedAt(1).PluginStatus.Revisions, 2, "three templates are one release")
			zones.WaitVersions("v1 v2 | v1 v1 | v1 v1")
			rollout.Promote()
			rollout.WaitPausedAt(3)
			rollout.Promote()
			stable := rollout.WaitPhase(harness.Healthy).PluginStatus.Members
			zones.WaitVersions("v2 v2 | v2 v2 | v2 v2")
			assert.Equal(t, "a b c", lost.since())

			zones.SetImage("v3")
			rollout.WaitPausedAt(1)
			rollout.Promote()
			assert.Equal(t, stable[0].StableRevision, rollout.WaitPausedAt(3).Member("a").StableRevision, "a has finished, but the release has not")
			zones.WaitVersions("v3 v3 | v3 v3 | v2 v2")
			assert.Equal(t, "a b", lost.since())
			rollout.Abort()
			zones.WaitVersions("v2 v2 | v2 v2 | v2 v2")
			rollout.WaitPhase(harness.Degraded, "aborted")
			assert.Equal(t, "b a", lost.since())

			rollout.Retry()
			rollout.WaitPausedAt(1)
			rollout.Promote()
			rollout.WaitPausedAt(3)
			assert.Equal(t, "a b", lost.since())
			zones[2].SetImage("v4")
			rollout.WaitPausedAt(1)
			zones.StaysVersions("v3 v3 | v3 v3 | v2 v2", quiet)
			rollout.Promote()
			rollout.WaitPausedAt(3)
			rollout.Promote()
			rollout.WaitPhase(harness.Healthy)
			zones.WaitVersions("v3 v3 | v3 v3 | v4 v4")
			assert.Equal(t, "c", lost.since())
		})
	}
}

func TestWeightsCountOnlyTheChangedMembersAndOneAnalysisSeesThemAll(t *testing.T) {
	h := harness.New(t)
	metrics := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"ok": true}`)) }))
	t.Cleanup(metrics.Close)
	h.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: check}
spec:
  args: [{name: hash}]
  metrics: [{name: ok, successCondition: result.ok, provider: {web: {url: %q, timeoutSeconds: 60}}}]`, metrics.URL))
	zones := h.Zones(abc, 2)
	rollout := zones.Rollout("db", `canary: {steps: [{setWeight: 75},
		{analysis: {templates: [{templateName: check}], args: [{name: hash, valueFrom: {podTemplateHashValue: Latest}}]}}, {pause: {}}]}`)

	zones[2].SetImage("v2")
	zones[0].SetImage("v2")
	status := rollout.WaitPausedAt(2).Status
	zones.WaitVersions("v2 v2 | v1 v1 | v1 v2")
	assert.Equal(t, []int32{6, 3}, []int32{status.Replicas, status.UpdatedReplicas})
	runs := h.AnalysisRuns()
	require.Len(t, runs, 1)
	pods, err := h.Kube.CoreV1().Pods(h.Namespace).List(h.Ctx, metav1.ListOptions{
		LabelSelector: status.Selector + "," + v1alpha1.DefaultRolloutUniqueLabelKey + "=" + *runs[0].Spec.Args[0].Value,
	})
	require.NoError(t, err)
	assert.Len(t, pods.Items, 3)

	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.Empty(t, zones[1].Restarts())
}

func TestNoPodIsTakenUntilTheTemplatesHaveSettled(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 1)
	rollout := zones.Rollout("db", noSteps, "resourcePlugin: {settle: 1h}")
	zones[1].SetImage("v2")
	rollout.WaitPhase(harness.Progressing, "for further members to change")
	zones.StaysVersions("v1 | v1", quiet)
	zones[0].SetImage("v2")
	rollout.WaitMessage()

	rollout.Patch("spec: {resourcePlugin: {settle: 0s}}")
	zones.WaitVersions("v2 | v2")
	assert.Equal(t, "a b", (&story{h: h}).since())
	rollout.WaitEvent("RolloutCompleted", "revision 2")
}

func TestAnUnavailablePodKeepsTheOtherMembersWhole(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 2)
	rollout := zones.Rollout("db", noSteps)
	h.SetPodState("c-1", kubelet.Unready)
	zones[:2].SetImage("v2")
	rollout.WaitMessage("a: waiting for member c, which has 1 of 2 available")
	zones.StaysVersions("v1 v1 | v1 v1 | v1 v1!", quiet)

	h.SetPodState("c-1", kubelet.Healthy)
	zones.WaitVersions("v2 v2 | v2 v2 | v1 v1")
}

func TestBrokenPodsOnTheWrongRevisionGoFirst(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 2, harness.Parallel)
	rollout := zones.Rollout("db", harness.PausingAt(100))
	h.SetPodState("c-0", kubelet.Unready)
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)
	lost := story{h: h}
	assert.Equal(t, "c a b c", lost.since())

	// Each of these would keep the other member from going back.
	h.SetPodState("a-0", kubelet.Unready)
	h.SetPodState("b-1", kubelet.Unready)
	time.Sleep(quiet)
	rollout.Abort()
	zones.WaitVersions("v1 v1 | v1 v1 | v1 v1")
	assert.Regexp(t, "^(a b|b a) c b a$", lost.since())
}

func TestAFailingRevisionDoesNotTakeOverAPodThatBreaksInAnotherMember(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 1)
	zones.Rollout("db", noSteps)
	zones.SetImage(kubelet.ImageNeverReady)
	zones.WaitVersions(kubelet.ImageNeverReady + "! | v1")

	h.SetPodState("b-0", kubelet.Unready)
	zones.WaitVersions(kubelet.ImageNeverReady + "! | v1!")
	// This is past the time after which a pod counts as broken.
	zones.StaysVersions(kubelet.ImageNeverReady+"! | v1!", 15*time.Second)

	zones.SetImage("v3")
	zones.WaitVersions("v3 | v3")
}

func TestAnAbortLastsUntilNoMemberHasItsAbortedTemplate(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 1)
	rollout := zones.Rollout("db", harness.PausingAt(67))
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Abort()
	zones.WaitVersions("v1 | v1 | v1")

	zones[0].SetImage("v1")
	zones[1].SetImage("v3")
	rollout.WaitPhase(harness.Degraded, "aborted")
	zones.StaysVersions("v1 | v1 | v1", pastSettling)

	zones[2].SetImage("v3")
	rollout.WaitPausedAt(1)
	zones.WaitVersions("v1 | v3 | v1")

	zones.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	zones.WaitVersions("v1 | v1 | v1")
}

func TestEachMemberKeepsItsOwnWayBack(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 1)
	for _, zone := range zones {
		zone.Patch("spec: {revisionHistoryLimit: 0}")
	}
	rollout := zones.Rollout("db", harness.PausingAt(100))
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.Eventually(func() error {
		own, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: "app"})
		require.NoError(t, err)
		return harness.Equal("revisions that Kubernetes keeps", len(own.Items), 3)
	})
	rollout.Abort()
	zones.WaitVersions("v1 | v1 | v1")
}

func TestARestartGoesMemberByMember(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 2, harness.Parallel)
	rollout := zones.Rollout("db", noSteps, wholeZones)
	rollout.Restart()
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("restarted", r.Status.RestartedAt != nil, true) })
	assert.Equal(t, "a b c", (&story{h: h}).since())
	assert.Equal(t, map[string]int{"c-0": 1, "c-1": 1}, zones[2].Restarts())
}

func TestAnUpdateOutlivesItsRollout(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 2)
	rollout := zones.Rollout("db", harness.PausingAt(50))
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)

	rollout.Delete()
	zones.NewRollout("db", harness.PausingAt(50)).WaitPausedAt(1)
	zones.StaysVersions("v2 v2 | v1 v2 | v1 v1", pastSettling)
	rollout.Abort()
	zones.WaitVersions("v1 v1 | v1 v1 | v1 v1")

	rollout.Delete()
	zones.NewRollout("db", harness.PausingAt(50)).WaitPhase(harness.Degraded, "aborted")
	zones.StaysVersions("v1 v1 | v1 v1 | v1 v1", pastSettling)
}
