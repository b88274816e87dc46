package daemonset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func TestCanaryEvictsNodeByNodeAcrossZones(t *testing.T) {
	h := harness.New(t)
	h.AddNodes(2, labelled(corev1.LabelTopologyZone, "east"))
	h.AddNodes(2, labelled(corev1.LabelTopologyZone, "west"))
	agent := h.DaemonSet("agent", 4)
	rollout := agent.Rollout(`canary: {steps: [{setWeight: 10}, {pause: {}}, {setWeight: 50}, {pause: {}}]}`, `resourcePlugin: {name: daemonset-plugin}`)

	agent.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v2 v1 v1 v1", agent.Versions())
	rollout.Promote()
	status := rollout.WaitPausedAt(3).Status
	assert.Equal(t, "v2 v1 v2 v1", agent.Versions())
	assert.EqualValues(t, []int32{4, 2}, []int32{status.Replicas, status.UpdatedReplicas})
	rollout.Promote()
	status = rollout.WaitPhase(harness.Healthy).Status

	assert.Equal(t, "v2 v2 v2 v2", agent.Versions())
	assert.Equal(t, agent.Pods()[0].Labels[appsv1.ControllerRevisionHashLabelKey], status.StableRS)
	assert.Equal(t, appsv1.OnDeleteDaemonSetStrategyType, agent.DaemonSet().Spec.UpdateStrategy.Type)
	for _, node := range h.Nodes() {
		assert.Equal(t, 1, agent.Restarts()[node], node)
	}
	evicted := sets.New[string]()
	for _, change := range h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && kubelet.HasCondition(&pod.Status, corev1.DisruptionTarget) {
			evicted.Insert(pod.Spec.NodeName)
		}
	}
	assert.Equal(t, h.Nodes(), sets.List(evicted))

	rollout.Delete()
	assert.Equal(t, appsv1.RollingUpdateDaemonSetStrategyType, agent.DaemonSet().Spec.UpdateStrategy.Type)
	assert.NotContains(t, agent.DaemonSet().Labels, api.ManagedLabel)
}

func TestSelectedNodesGoFirst(t *testing.T) {
	h := harness.New(t)
	h.AddNodes(2)
	h.AddNodes(1, labelled("tier", "staging"))
	agent := h.DaemonSet("agent", 3)
	rollout := agent.Rollout(pauseAt(34), `resourcePlugin: {config: {canaryNodeSelector: {tier: staging}}}`)

	agent.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v1 v2", agent.Versions())
}

func TestMaxUnavailable(t *testing.T) {
	for name, c := range map[string]struct {
		strategy string
		own      appsv1.RollingUpdateDaemonSet
		want     int
	}{
		"of the Rollout":   {`canary: {maxUnavailable: 2}`, appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromInt32(3))}, 2},
		"of the DaemonSet": {`canary: {}`, appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("50%"))}, 2},
		"at least one":     {`canary: {}`, appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromInt32(1))}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			agent := h.DaemonSet("agent", 3, func(set *appsv1.DaemonSet) { set.Spec.UpdateStrategy.RollingUpdate = &c.own })
			rollout := agent.Rollout(c.strategy)

			agent.SetImage("v2")
			agent.WaitVersions("v2 v2 v2")
			assert.Equal(t, c.want, mostDown(t, h))
			if c.own.MaxSurge != nil {
				rollout.WaitEvent("FieldIgnored", "maxSurge")
			}
		})
	}
}

func TestDisruptionBudgetIsKeptAndNamed(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 3)
	budget := `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: quorum}, spec: {selector: {matchLabels: {app: agent}}, minAvailable: `
	h.Apply(budget + "3}}")
	rollout := agent.Rollout(`canary: {maxUnavailable: 3}`)

	agent.SetImage("v2")
	rollout.WaitMessage("PodDisruptionBudget quorum")
	agent.StaysVersions("v1 v1 v1", quiet)
	h.Apply(budget + "2}}")
	agent.WaitVersions("v2 v2 v2")
	assert.Equal(t, 1, mostDown(t, h))
}

func TestTemplateChangeIsHeldWhileTheControllerIsDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	agent := h.DaemonSet("agent", 2)
	rollout := agent.Rollout(pauseAt(50))

	controller.Kill()
	agent.SetImage("v2")
	h.Eventually(func() error { return harness.Equal("updated", agent.DaemonSet().Status.UpdatedNumberScheduled, 0) })
	agent.StaysVersions("v1 v1", quiet)
	require.NoError(t, controller.Restart())
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v2 v1", agent.Versions())
}

func TestSecondChangeStartsOverAndReusesTheCanaryNode(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 3, 34)

	agent.SetImage("v3")
	agent.WaitVersions("v3 v1 v1")
	rollout.WaitPausedAt(1)
	assert.Equal(t, map[string]int{h.Nodes()[0]: 2}, agent.Restarts())
}

func TestRestartKeepsEachNodeOnItsRevision(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 2, 50)
	before := agent.Pods()

	// A pod that was made in the same second as the request counts as restarted.
	agent.StaysVersions("v2 v1", quiet)
	rollout.Restart()
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("restarted", r.Status.RestartedAt != nil, true) })

	require.Equal(t, "v2 v1", agent.Versions())
	for i, pod := range agent.Pods() {
		assert.NotEqual(t, before[i].UID, pod.UID)
	}
}

func TestServicesFollowTheRevisionsAndAFailedAnalysisRollsBack(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2)
	h.Service("stable", "agent")
	h.Service("canary", "agent")
	h.MustServe("stable")
	h.Apply(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: check}
spec:
  metrics:
    - name: check
      provider: {job: {spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: check, image: check, command: [exit, "1"]}]}}}}}`)
	rollout := agent.Rollout(`canary: {stableService: stable, canaryService: canary,
  steps: [{setWeight: 50}, {pause: {}}, {analysis: {templates: [{templateName: check}]}}]}`)

	agent.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.WaitEndpoints("canary", agent.Pods()[0].Name)
	h.WaitEndpoints("stable", agent.Pods()[1].Name)
	rollout.Promote()
	rollout.WaitPhase(harness.Degraded, "analysis")
	agent.WaitVersions("v1 v1")
	h.WaitEndpoints("stable", agent.Pods()[0].Name, agent.Pods()[1].Name)
}

func TestDeclaredRollingUpdateIsReported(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 1)
	h.Apply(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {updateStrategy: {type: RollingUpdate}}}`)

	agent.Rollout(pauseAt(50)).WaitEvent("HoldContested", "spec.updateStrategy.type")
	assert.Equal(t, appsv1.OnDeleteDaemonSetStrategyType, agent.DaemonSet().Spec.UpdateStrategy.Type)
}
