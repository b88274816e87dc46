package lws_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestCanaryMovesWholeGroupsAndTraffic(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 4)
	h.Service("stable", name)
	h.Service("canary", name)
	h.MustServe("stable")
	r := s.rollout("canary: {stableService: stable, canaryService: canary, steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {}}]}")

	s.setImage("v2")
	r.WaitPausedAt(1)
	assert.Equal(t, "v1 v1 v1 v2", s.groups())
	h.WaitEndpoints("canary", "model-3")
	h.WaitEndpoints("stable", "model-0", "model-1", "model-2")
	r.Promote()
	r.WaitPausedAt(3)
	assert.Equal(t, "v1 v1 v2 v2", s.groups())
	r.Promote()
	s.waitGroups("v2 v2 v2 v2")
	r.WaitPhase(harness.Healthy)
	h.WaitEndpoints("stable", "model-0", "model-1", "model-2", "model-3")
	assert.Equal(t, 8, s.leadersMade(), "each group is replaced once")

	r.Delete()
	released := s.get()
	assert.Equal(t, "0", partitionOf(released))
	assert.NotContains(t, fmt.Sprint(released.GetLabels(), released.GetAnnotations()), "resourceplugin.argoproj.io")
	s.staysGroups("v2 v2 v2 v2")
	assert.Equal(t, 8, s.leadersMade())
}

func TestARouterFollowsTheStepsAndAnAbortFromFullWeight(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	h.Service("stable", name)
	h.Service("canary", name)
	h.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{http: {paths: [
  {path: /, pathType: Prefix, backend: {service: {name: stable, port: {number: 80}}}}]}}]}}`)
	r := s.rollout("canary: {stableService: stable, canaryService: canary, trafficRouting: {nginx: {stableIngress: web}}, " +
		"steps: [{setWeight: 30}, {pause: {}}, {setWeight: 100}, {pause: {}}]}")
	waitWeight := func(want string) {
		h.Eventually(func() error {
			canary, err := h.Kube.NetworkingV1().Ingresses(h.Namespace).Get(h.Ctx, "model-web-canary", metav1.GetOptions{})
			if err != nil {
				return err
			}
			return harness.Equal("weight", canary.Annotations["nginx.ingress.kubernetes.io/canary-weight"], want)
		})
	}

	s.setImage("v2")
	r.WaitPausedAt(1)
	waitWeight("30")
	h.WaitEndpoints("canary", "model-1")
	h.WaitEndpoints("stable", "model-0")
	r.Promote()
	r.WaitPausedAt(3)
	waitWeight("100")
	assert.Equal(t, "v2 v2", s.groups())
	r.Abort()
	s.waitGroups("v1 v1")
	waitWeight("0")
	h.WaitEndpoints("stable", "model-0", "model-1")
}

func TestTheWatcherSeesTwoGroupsDownAtOnce(t *testing.T) {
	h := harness.New(t)
	s := set{h}
	h.Apply(manifest(name, 3, groupSize, "v1"))
	s.waitGroups("v1 v1 v1")
	r := s.rollout(harness.PausingAt(34))
	s.setImage("v2")
	r.WaitPausedAt(1)

	// A deletion that the watcher is not told of looks like the plugin's.
	for _, leader := range []string{"model-0", "model-1"} {
		require.NoError(t, h.Cluster.Kube.CoreV1().Pods(h.Namespace).Delete(h.Ctx, leader, metav1.DeleteOptions{}))
	}
	violations := guarantee.Check(asLeaders(h.History())).Violations
	assert.True(t, slices.ContainsFunc(violations, func(v guarantee.Violation) bool { return v.Rule == guarantee.Gentle }), "%v", violations)
}

func TestAbortFromAStep(t *testing.T) {
	for weight, paused := range map[int]string{34: "v1 v1 v1/v2", 100: "v1/v2 v1/v2 v1/v2"} {
		t.Run(fmt.Sprint(weight), func(t *testing.T) {
			h := harness.New(t)
			s := newSet(h, 3)
			r := s.rollout(harness.PausingAt(weight))
			s.setImages("v1", "v2")
			r.WaitPausedAt(1)
			s.staysGroups(paused)
			moved := s.leadersMade() - 3

			r.Abort()
			s.waitGroups("v1 v1 v1")
			r.WaitPhase(harness.Degraded)
			assert.Equal(t, 3+2*moved, s.leadersMade(), "each group goes back at the first try")
			h.DeletePod("model-2")
			h.Eventually(func() error { return harness.Equal("leaders", s.leadersMade(), 4+2*moved) })
			s.waitGroups("v1 v1 v1")

			r.Retry()
			r.WaitPausedAt(1)
			assert.Equal(t, paused, s.groups())
		})
	}
}

func TestAbortFromFullWeightAfterTheStableRevisionWasDeleted(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	r := s.rollout(harness.PausingAt(100))
	s.setImage("v2")
	stable := r.WaitPausedAt(1).Status.StableRS
	revisions := h.Kube.AppsV1().ControllerRevisions(h.Namespace)
	require.NoError(t, revisions.DeleteCollection(h.Ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: revisionKey + "=" + stable}))

	r.Abort()
	s.waitGroups("v1 v1")
	s.setImage("v1")
	r.WaitPhase(harness.Healthy)
	r.Delete()
	saved, err := revisions.List(h.Ctx, metav1.ListOptions{LabelSelector: api.OwnerLabel})
	require.NoError(t, err)
	assert.Empty(t, saved.Items)
}

func TestAFailedAnalysisAborts(t *testing.T) {
	h := harness.New(t)
	h.Apply(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: fails}
spec:
  metrics:
  - name: job
    provider: {job: {spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: check, image: check, command: [sh, -c, exit 1]}]}}}}}
`)
	s := newSet(h, 2)
	r := s.rollout("canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: fails}]}}]}")
	s.setImage("v2")
	assert.True(t, r.WaitPhase(harness.Degraded, `Metric "job"`).Status.Abort)
	s.waitGroups("v1 v1")
	assert.Equal(t, 4, s.leadersMade())
}

func TestBlueGreenInPlace(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 4)
	h.Service("active", name)
	h.Service("preview", name)
	h.MustServe("active")
	r := s.rollout("blueGreen: {activeService: active, previewService: preview, previewReplicaCount: 1, autoPromotionEnabled: false, scaleDownDelaySeconds: 1}")

	s.setImage("v2")
	r.WaitPhase(harness.Paused)
	h.WaitEndpoints("preview", "model-3")
	h.WaitEndpoints("active", "model-0", "model-1", "model-2")
	r.Promote()
	s.waitGroups("v2 v2 v2 v2")
	r.WaitPhase(harness.Healthy)
	h.WaitEndpoints("active", "model-0", "model-1", "model-2", "model-3")
}

func TestAGroupIsReadyOnlyWhenItsWorkersAre(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 3)
	r := s.rollout(harness.PausingAt(100))
	s.setImages("v2", "v2-"+kubelet.ImageNeverReady)
	r.WaitMessage("pod model-2-1 to become ready")
	s.staysGroups("v1 v1 v2/v2-neverready!")
	assert.EqualValues(t, 2, r.Get().Status.ReadyReplicas)

	r.Abort()
	s.waitGroups("v1 v1 v1")
}

func TestABrokenGroupGoesFirst(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 3)
	r := s.rollout(harness.PausingAt(34))
	h.SetPodState("model-0-1", kubelet.Unready)
	s.setImage("v2")
	r.WaitPausedAt(1)
	assert.Equal(t, "v2 v1 v1", s.groups())
}

func TestABudgetOverWorkersIsKept(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	budget := `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: workers}, spec: {minAvailable: %d, selector: {matchLabels: {app: model-worker}}}}`
	h.Apply(fmt.Sprintf(budget, 2))
	r := s.rollout(harness.PausingAt(50))
	s.setImage("v2")
	r.WaitMessage("cannot evict pod model-1-1", "PodDisruptionBudget workers")
	s.staysGroups("v1 v1")

	h.Apply(fmt.Sprintf(budget, 1))
	r.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", s.groups())
}

func TestRestartKeepsEachGroupOnItsRevision(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	r := s.rollout(harness.PausingAt(50))
	r.Restart()
	h.Eventually(func() error { return harness.Equal("leaders", s.leadersMade(), 4) })
	s.waitGroups("v1 v1")
	r.WaitPhase(harness.Healthy)
	assert.Equal(t, 4, s.leadersMade())
}

func TestTwoGroupsMoveAtOnceIfAllowed(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 4)
	r := s.rollout(harness.PausingAt(100), "resourcePlugin: {config: {maxUnavailable: 2}}")
	s.setImages("v2", "v2-"+kubelet.ImageNeverReady)
	s.waitGroups("v1 v1 v2/v2-neverready! v2/v2-neverready!")
	s.staysGroups("v1 v1 v2/v2-neverready! v2/v2-neverready!")
	r.Abort()
	s.waitGroups("v1 v1 v1 v1")
}

func TestASurgeIsRefused(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	s.patch("spec: {rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: 1}}}")
	r := s.newRollout(harness.PausingAt(50))
	r.WaitInvalid("maxSurge 1", "to 0")
	s.patch("spec: {rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: 0}}}")
	r.WaitPhase(harness.Healthy)
}

func TestASurgeDuringAnUpdateDoesNotStopAnAbort(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	r := s.rollout(harness.PausingAt(50))
	s.setImage("v2")
	r.WaitPausedAt(1)
	s.patch("spec: {rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: 1}}}")
	r.WaitInvalid("maxSurge 1")
	r.Abort()
	h.Eventually(func() error { return harness.Equal("groups on v1", strings.HasPrefix(s.groups()+" ", "v1 v1 "), true) })
}

func TestAChangeOfSizeIsWarnedOf(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	r := s.rollout(harness.PausingAt(50))
	s.patch("spec: {leaderWorkerTemplate: {size: 3}}")
	r.WaitEvent("ChangeEscapesHold", "/spec/leaderWorkerTemplate/size")
	r.WaitPausedAt(1)
	assert.Len(t, h.Pods(), 5, "one group has the new size")

	s.patch("spec: {leaderWorkerTemplate: {size: 2}}")
	h.Eventually(func() error { return harness.Equal("pods", len(h.Pods()), 4) })
	r.WaitPhase(harness.Healthy)
}

func TestMistakesInTheRolloutAreNamed(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 1)
	r := s.newRollout(harness.PausingAt(50), "resourcePlugin: {config: {onAbort: hold}}")
	r.WaitInvalid(`unknown key "onAbort"`, "maxUnavailable")
	r.Patch("spec: {resourcePlugin: {config: null, workloadRef: {apiVersion: apps/v1, kind: StatefulSet}}}")
	r.WaitInvalid("this plugin drives the leaderworkerset.x-k8s.io/v1 LeaderWorkerSet")
	assert.Equal(t, "0", partitionOf(s.get()), "a Rollout that has never been valid holds nothing")
}

func TestADeletedRolloutLeavesTheHoldOnAndTheNextCarriesOn(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 3)
	r := s.rollout(harness.PausingAt(34))
	s.setImage("v2")
	r.WaitPausedAt(1)
	r.Delete()
	hold, _ := resourceplugin.HoldOf(s.get())
	assert.Equal(t, resourceplugin.Hold{
		Field: "/spec/rolloutStrategy/rollingUpdateConfiguration/partition", Closed: closed, Original: "0", Covers: "/spec/leaderWorkerTemplate",
	}, hold)
	s.staysGroups("v1 v1 v2")

	s.newRollout(harness.PausingAt(34)).WaitPausedAt(1)
	r.Abort()
	s.waitGroups("v1 v1 v1")
}

func TestOldRevisionsAreDeletedAlthoughTheSetIsHeld(t *testing.T) {
	h := harness.New(t)
	s := set{h}
	h.Apply(manifest(name, 0, groupSize, "v1"))
	r := s.rollout("canary: {}")
	for i := range 12 {
		before := r.Get().Status.StableRS
		s.setImage(fmt.Sprint("v", i+2))
		r.Wait(func(rollout *api.Rollout) error {
			return harness.Equal("a new stable revision", rollout.Status.StableRS != before, true)
		})
	}
	h.Eventually(func() error {
		own, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: revisionKey + ",!" + workerLabel})
		require.NoError(t, err)
		return harness.Equal("revisions", len(own.Items), 10)
	})
	s.patch("spec: {replicas: 1}")
	s.waitGroups("v13")
}

func TestTheCLIWorksFromTheLayout(t *testing.T) {
	h := harness.New(t)
	s := newSet(h, 2)
	r := s.rollout(harness.PausingAt(50))
	cli := func(args ...string) string {
		output, err := h.Run(cluster.OurCLI, args...)
		require.NoError(t, err, output)
		return output
	}
	cli("set", "image", name, "app=app:v2")
	r.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", s.groups())
	shown := cli("get", "rollout", name)
	for _, pod := range h.Pods() {
		assert.Contains(t, shown, pod.Name)
	}
	cli("undo", name)
	s.waitGroups("v1 v1")
	r.WaitPhase(harness.Healthy)
	cli("release", name)
	assert.Equal(t, "0", partitionOf(s.get()))
}
