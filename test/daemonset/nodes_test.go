package daemonset

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func waitForNodes(rollout *harness.Rollout, count int32) {
	rollout.Wait(func(r *api.Rollout) error { return harness.Equal("nodes", r.PluginStatus.DesiredReplicas, count) })
}

func TestJoiningNodeCountsTowardTheStepOrIsPutBack(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 3, 50)
	ageDaemonSet(agent)

	h.AddNodes(1)
	agent.WaitVersions("v2 v1 v1 v2")
	waitForNodes(rollout, 4)
	// Half of four is two, so the new node is wanted. Half of five is no more.
	agent.StaysVersions("v2 v1 v1 v2", quiet)
	h.AddNodes(1)
	agent.WaitVersions("v2 v1 v1 v2 v1")

	rollout.Abort()
	agent.WaitVersions("v1 v1 v1 v1 v1")
	h.AddNodes(1)
	agent.WaitVersions("v1 v1 v1 v1 v1 v1")
	assert.NotContains(t, agent.Restarts(), h.Nodes()[1])
}

func TestLostPodBeyondTheStepComesBackStable(t *testing.T) {
	h := harness.New(t)
	agent, _ := pausedCanary(h, 3, 34)
	before := agent.Pods()

	h.DeletePod(before[1].Name)
	h.SetPodState(before[2].Name, kubelet.Failed)
	agent.WaitVersions("v2 v1 v1")
	assert.Equal(t, before[0].UID, agent.Pods()[0].UID)
}

func TestCordonedNodeIsUpdatedAndRolledBack(t *testing.T) {
	h := harness.New(t)
	h.AddNodes(1, func(node *corev1.Node) {
		node.Spec.Unschedulable = true
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	})
	agent, rollout := pausedCanary(h, 2, 50)
	assert.Equal(t, "v2 v1", agent.Versions())

	rollout.Abort()
	agent.WaitVersions("v1 v1")
}

func TestNodeThatWasDownIsSkippedUntilItReturns(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 3)
	rollout := agent.Rollout(`canary: {}`)
	nodes := h.Nodes()
	h.SetNodeReady(nodes[0], corev1.ConditionUnknown)
	h.SetNodeReady(nodes[1], corev1.ConditionFalse)
	waitForNodes(rollout, 1)

	agent.SetImage("v2")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v1! v1 v2", agent.Versions())

	// A Rollout that meets the fleet in this state takes the pods left behind for no pending update.
	rollout.Delete()
	status := agent.Rollout(`canary: {}`).Get().Status
	assert.Equal(t, agent.Pods()[2].Labels[appsv1.ControllerRevisionHashLabelKey], status.StableRS)

	h.SetNodeReady(nodes[0], corev1.ConditionTrue)
	agent.WaitVersions("v2 v1 v2")
	h.SetNodeReady(nodes[1], corev1.ConditionTrue)
	agent.WaitVersions("v2 v2 v2")
}

func TestNodeThatTheNewRevisionBrokeStopsTheUpdateAndIsRepaired(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 3, 34)
	broken := h.Nodes()[0]
	h.SetNodeReady(broken, corev1.ConditionFalse)
	rollout.WaitMessage(broken)

	rollout.Promote()
	rollout.WaitPhase(harness.Progressing, broken, "NotReady")
	agent.StaysVersions("v2 v1 v1", quiet)
	rollout.Abort()
	agent.WaitVersions("v1 v1 v1")
}

func TestUnreachableCanaryDoesNotHoldUpTheRollback(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 3, 67)
	h.SetNodeReady(h.Nodes()[0], corev1.ConditionUnknown)
	rollout.WaitMessage("unreachable")

	rollout.Abort()
	agent.WaitVersions("v2! v1 v1")
	h.SetNodeReady(h.Nodes()[0], corev1.ConditionTrue)
	agent.WaitVersions("v1 v1 v1")
}

func TestNodeThatJoinedAndWentAwayIsNamedUntilItIsDeleted(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 3, 50)
	joined := h.AddNodes(1)[0]
	agent.WaitVersions("v2 v1 v1 v2")
	waitForNodes(rollout, 4)
	h.SetNodeReady(joined, corev1.ConditionUnknown)
	rollout.WaitMessage(joined)

	rollout.Patch(`spec: {progressDeadlineSeconds: 2}`)
	rollout.Promote()
	rollout.WaitPhase(harness.Degraded, "ProgressDeadlineExceeded", joined, "unreachable")
	assert.Equal(t, "v2 v1 v1 v2!", agent.Versions())
	h.RemoveNode(joined)
	agent.WaitVersions("v2 v2 v2")
	rollout.WaitPhase(harness.Healthy)
}

func TestDeletedCanaryNodeIsSucceededByAnother(t *testing.T) {
	h := harness.New(t)
	agent, _ := pausedCanary(h, 3, 34)

	h.RemoveNode(h.Nodes()[0])
	agent.WaitVersions("v2 v1")
}

func TestStepsFinishAndRestIsHealthyWhileNodesComeAndGo(t *testing.T) {
	h := harness.New(t)
	// A new node's pod is never available before the node has gone again.
	agent := h.DaemonSet("agent", 3, func(set *appsv1.DaemonSet) { set.Spec.MinReadySeconds = 2 })
	rollout := agent.Rollout(`canary: {steps: [{setWeight: 34}, {pause: {}}, {setWeight: 67}]}`)
	var passing []string
	churn := func() {
		if passing = append(passing, h.AddNodes(1)...); len(passing) > 2 {
			h.RemoveNode(passing[0])
			passing = passing[1:]
		}
	}
	churnUntil := func(phase string) {
		h.Eventually(func() error {
			churn()
			status := rollout.Get().Status
			return harness.Equal(status.Message, string(status.Phase), phase)
		})
	}

	agent.SetImage("v2")
	// The watcher takes a node that was without a pod before the update began for one that is down.
	rollout.WaitMessage()
	churnUntil("Paused")
	rollout.Promote()
	churnUntil("Healthy")
	since := len(h.History().Changes)
	h.Stays(quiet, func() error { churn(); return nil })

	for _, change := range h.History().Changes[since:] {
		if r, isRollout := change.Object.(*api.Rollout); isRollout {
			require.Equal(t, harness.Healthy, r.Status.Phase, r.Status.Message)
		}
	}
	for _, pod := range agent.Pods()[:3] {
		assert.Equal(t, "v2", harness.Version(pod))
	}
}

func TestNarrowerPlacementIsReportedAndNotFought(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2)
	rollout := agent.Rollout(`canary: {steps: [{pause: {}}]}`)

	h.Removing(&agent.Pods()[1])
	agent.Patch(fmt.Sprintf(`spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: NotIn, values: [%s]}]}]}}}}}}`, corev1.LabelHostname, h.Nodes()[1]))
	rollout.WaitEvent("PlacementChanged", "cannot be held or undone")
	rollout.Abort()
	rollout.WaitPhase(harness.Degraded)
	agent.WaitVersions("v1")
	agent.StaysVersions("v1", quiet)
	assert.Empty(t, agent.Restarts())
}

func TestAbortPutsNoStablePodWhereOnlyTheNewRevisionMayRun(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2)
	h.AddNodes(1, func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "reserved", Effect: corev1.TaintEffectNoSchedule})
	})
	rollout := agent.Rollout(pauseAt(67))

	agent.Patch(fmt.Sprintf(`spec: {template: {spec: {containers: [{name: app, image: "app:v2"}],
  tolerations: [{key: reserved, operator: Exists}, {key: %s, operator: Exists}]}}}`, agent.DaemonSet().Spec.Template.Spec.Tolerations[0].Key))
	rollout.WaitEvent("PlacementChanged")
	agent.WaitVersions("v2 v1 v2")
	rollout.Abort()
	agent.WaitVersions("v1 v1 v2")
	agent.StaysVersions("v1 v1 v2", quiet)
}

func TestDaemonSetWithoutNodes(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 0)
	rollout := agent.Rollout(`canary: {steps: [{setWeight: 50}]}`)
	rollout.WaitEvent("NoNodes")
	before := rollout.Get().Status.StableRS

	agent.SetImage("v2")
	assert.NotEqual(t, before, rollout.WaitPhase(harness.Healthy).Status.StableRS)
	h.AddNodes(1)
	agent.WaitVersions("v2")
	waitForNodes(rollout, 1)
}
