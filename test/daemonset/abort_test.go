package daemonset

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestAbortPutsNodesBackAndStaysDegraded(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 3, 67, withHostPort)
	template := agent.DaemonSet().Spec.Template

	rollout.Abort()
	agent.WaitVersions("v1 v1 v1")
	rollout.WaitPhase(harness.Degraded, "revert the template")
	rollout.StaysAt(harness.Degraded, 0, quiet)

	output, err := h.Run(cluster.ReleasedCLI, "status", "agent")
	assert.Error(t, err, output)
	assert.Contains(t, output, "Degraded")
	assert.Equal(t, template, agent.DaemonSet().Spec.Template)
	assert.NotContains(t, agent.Restarts(), h.Nodes()[2])
	for _, change := range h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod {
			require.NotEqual(t, "NodePorts", pod.Status.Reason, "pod %s met another on its node", pod.Name)
			require.True(t, !isGated(*pod) || pod.Labels["rollouts-pod-template-hash"] != "", "pod %s needs a write for its label", pod.Name)
		}
	}

	// The DaemonSet controller takes the pods that we made for its own.
	restarts := agent.Restarts()
	agent.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	h.Eventually(func() error { return harness.Equal("updated", agent.DaemonSet().Status.UpdatedNumberScheduled, 3) })
	rollout.Delete()
	agent.StaysVersions("v1 v1 v1", quiet)
	assert.Equal(t, restarts, agent.Restarts())
}

func TestAbortFromEveryNodeWithNoHistoryThenRetry(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 2, 100, func(set *appsv1.DaemonSet) {
		set.Spec.RevisionHistoryLimit, set.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int32(0)), new(int64(0))
	})
	h.Eventually(func() error {
		revisions, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: "app=agent"})
		require.NoError(t, err)
		return harness.Equal("revisions of the DaemonSet", len(revisions.Items), 1)
	})

	rollout.Abort()
	agent.WaitVersions("v1 v1")
	rollout.Retry()
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v2 v2", agent.Versions())
}

func TestStablePodHasNothingOfTheNewTemplate(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2)
	original := agent.Pods()[0]
	rollout := agent.Rollout(pauseAt(50))
	agent.Patch(`spec: {template: {metadata: {labels: {new: "yes"}}, spec: {volumes: [{name: new, emptyDir: {}}],
  containers: [{name: app, image: "app:v2", env: [{name: NEW}], volumeMounts: [{name: new, mountPath: /new}]}]}}}`)
	rollout.WaitPausedAt(1)

	rollout.Abort()
	agent.WaitVersions("v1 v1")

	restored := agent.Pods()[0]
	for _, pod := range []*corev1.Pod{&original, &restored} {
		// The token's volume has a random name.
		isToken := func(mount corev1.VolumeMount) bool { return mount.ReadOnly }
		pod.Spec.Containers[0].VolumeMounts = slices.DeleteFunc(append([]corev1.VolumeMount{}, pod.Spec.Containers[0].VolumeMounts...), isToken)
		pod.Spec.Volumes = slices.DeleteFunc(append([]corev1.Volume{}, pod.Spec.Volumes...), func(volume corev1.Volume) bool { return volume.Projected != nil })
	}
	assert.Equal(t, original.Spec, restored.Spec)
	assert.Equal(t, original.OwnerReferences, restored.OwnerReferences)
	assert.NotContains(t, restored.Labels, "new")
}

func TestBrokenCanariesGoBackRegardlessOfTheBudget(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 5)
	rollout := agent.Rollout(pauseAt(60))
	agent.SetImage("v2-nonexistent")
	rollout.WaitMessage("ImagePullBackOff", h.Nodes()[0])
	for _, pod := range agent.Pods()[1:3] {
		h.DeletePod(pod.Name)
	}
	h.Eventually(func() error { return harness.Equal("broken pods", agent.Count()["v2-nonexistent!"], 3) })

	rollout.Abort()
	agent.WaitVersions("v1 v1 v1 v1 v1")
	assert.Len(t, agent.Restarts(), 3)
}

func TestCrashingCanaryIsAbortedAtTheDeadline(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2)
	rollout := agent.Rollout(pauseAt(50))

	agent.SetImage("v2-crashloop")
	rollout.WaitMessage("CrashLoopBackOff")
	rollout.Patch(`spec: {progressDeadlineSeconds: 3, progressDeadlineAbort: true}`)
	rollout.WaitPhase(harness.Degraded, "RolloutAborted", "timed out")
	agent.WaitVersions("v1 v1")
}

func TestAbortDisplacesAPodThatIsNeverScheduled(t *testing.T) {
	for name, change := range map[string]string{
		"too large":    `containers: [{name: app, image: "app:v2", resources: {requests: {cpu: 99999}}}]`,
		"no scheduler": `containers: [{name: app, image: "app:v2"}], schedulerName: absent`,
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			agent := h.DaemonSet("agent", 2)
			rollout := agent.Rollout(pauseAt(50))
			agent.Patch("spec: {template: {spec: {" + change + "}}}")
			agent.WaitVersions("v2! v1")

			rollout.Abort()
			agent.WaitVersions("v1 v1")
		})
	}
}

func TestNodeKeepsItsPodWhileTheStableOneWouldBeRefused(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2, withHostPort)
	rollout := agent.Rollout(pauseAt(50))
	h.Kubectl("label", "namespace", h.Namespace, "pod-security.kubernetes.io/enforce=baseline")
	agent.Patch(`spec: {template: {spec: {containers: [{name: app, image: "app:v2"}]}}}`)
	rollout.WaitPausedAt(1)

	rollout.Abort()
	rollout.WaitMessage("could not start", "violates PodSecurity")
	// The swap has a check of its own.
	rollout.Patch(`spec: {resourcePlugin: {config: {preflight: false}}}`)
	rollout.WaitMessage("creating stable pod", "violates PodSecurity")
	agent.StaysVersions("v2 v1", quiet)
	h.Kubectl("label", "namespace", h.Namespace, "pod-security.kubernetes.io/enforce-")
	agent.WaitVersions("v1 v1")
}

func TestAbortThatOnlyHoldsAndARevertThatRollsBack(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 2, 50)
	rollout.Patch(`spec: {resourcePlugin: {config: {onAbort: hold}}}`)
	rollout.WaitPausedAt(1)

	rollout.Abort()
	rollout.WaitPhase(harness.Degraded)
	agent.StaysVersions("v2 v1", quiet)
	agent.SetImage("v1")
	agent.WaitVersions("v1 v1")
	rollout.WaitPhase(harness.Healthy)
}

// A second copy of a revision within the DaemonSet's reach makes its controller relabel every pod as current.
func TestRevertReplacesPodsDespiteTheSavedRevision(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 2, 100)
	revisions, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: "app!=agent"})
	require.NoError(t, err)
	require.Len(t, revisions.Items, 1)
	assert.Equal(t, "Rollout", metav1.GetControllerOf(&revisions.Items[0]).Kind)

	agent.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v1 v1", agent.Versions())
}

// Daemon pods never reuse a name, so a series for each would stay until the controller restarts.
func TestTheRequestCounterNamesNoPodOrRevision(t *testing.T) {
	h := harness.New(t)
	agent, rollout := pausedCanary(h, 2, 50)
	rollout.Abort()
	agent.WaitVersions("v1 v1")

	names := map[string][]string{}
	for _, sample := range h.Metrics() {
		if sample.Metric["__name__"] == "controller_clientset_k8s_request_total" {
			kind := string(sample.Metric["kind"])
			names[kind] = append(names[kind], string(sample.Metric["name"]))
		}
	}
	for _, kind := range []string{"pods", "eviction", "controllerrevisions"} {
		assert.Equal(t, []string{"N/A"}, slices.Compact(names[kind]), kind)
	}
	assert.Contains(t, names["daemonsets"], "agent")
}
