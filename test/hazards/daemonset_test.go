package hazards

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// daemonTakesASecondToStop gives a swap the time that it has on a real node.
func daemonTakesASecondToStop(set *appsv1.DaemonSet) {
	set.Spec.Template.Annotations = map[string]string{kubelet.TerminationAnnotation: "1s"}
}

// daemonPodsCreated returns each pod of a node as it was created, oldest first.
func daemonPodsCreated(h *harness.H, node string) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, change := range h.History().Changes {
		pod, isPod := change.Object.(*corev1.Pod)
		if isPod && guarantee.Slot(pod) == node && !slices.ContainsFunc(pods, func(known *corev1.Pod) bool { return known.UID == pod.UID }) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// applyFullQuota returns once the quota is in force, with all of the resource in use.
func applyFullQuota(h *harness.H, name corev1.ResourceName, amount string) {
	h.Apply(fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {%s: %q}}}", name, amount))
	h.Eventually(func() error {
		quota, err := h.Kube.CoreV1().ResourceQuotas(h.Namespace).Get(h.Ctx, "team", metav1.GetOptions{})
		require.NoError(h.T, err)
		return harness.Equal("quota used", new(quota.Status.Used[name]).String(), amount)
	})
}

func appendToEnvironment(pod *corev1.Pod) {
	container := &pod.Spec.Containers[0]
	container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("INJECTED_", len(container.Env))})
}

func TestDaemonSetAbortRefillsANodeWhoseNewPodIsRefused(t *testing.T) {
	h := harness.New(t)
	h.Kubectl("label", "namespace", h.Namespace, "pod-security.kubernetes.io/enforce=baseline")
	agent := h.DaemonSet("agent", 2)
	rollout := agent.Rollout(harness.PausingAt(50), withoutPreflight)
	agent.Patch("spec: {template: {spec: {hostPID: true}}}")
	rollout.WaitMessage("a pod to be created on node " + h.Nodes()[0])

	rollout.Abort()
	agent.WaitVersions("v1 v1")
	assert.Equal(t, "agent-", agent.Pods()[0].GenerateName)
}

func TestDaemonSetAbortUnderAFullQuotaOfPods(t *testing.T) {
	for name, mutating := range map[string]bool{"alone": false, "and a webhook": true} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			agent := h.DaemonSet("agent", 3, daemonTakesASecondToStop)
			applyFullQuota(h, corev1.ResourcePods, "3")
			rollout := harness.PausedCanary(agent, 67)
			if mutating {
				h.MutatePods(appendToEnvironment)
			}

			rollout.Abort()
			agent.WaitVersions("v1 v1 v1")
		})
	}
}

// The new pod is the smaller one, so the DaemonSet controller would always find room first.
func TestDaemonSetAbortUnderAFullQuotaOfCPU(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2, daemonTakesASecondToStop, func(set *appsv1.DaemonSet) {
		set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("200m")}
	})
	original := agent.Pods()[0]
	applyFullQuota(h, corev1.ResourceRequestsCPU, "400m")
	rollout := agent.Rollout(harness.PausingAt(50))
	agent.Patch(`spec: {template: {spec: {containers: [{name: app, image: "app:v2", resources: {requests: {cpu: 100m}}}]}}}`)
	rollout.WaitPausedAt(1)

	// Without room for the stable pod, the node keeps the one it has.
	applyFullQuota(h, corev1.ResourceRequestsCPU, "300m")
	rollout.Abort()
	rollout.WaitMessage("exceeded quota: team")
	assert.Equal(t, "v2 v1", agent.Versions())

	h.Patch(corev1.SchemeGroupVersion.WithResource("resourcequotas"), "team", "spec: {hard: {requests.cpu: 400m}}")
	agent.WaitVersions("v1 v1")
	assert.Equal(t, original.Spec.Containers[0].Resources, agent.Pods()[0].Spec.Containers[0].Resources)
	newPods := slices.DeleteFunc(daemonPodsCreated(h, h.Nodes()[0]), func(pod *corev1.Pod) bool { return harness.Version(*pod) != "v2!" })
	assert.Len(t, newPods, 1, "the new revision must not have started again")
}

func TestDaemonSetAbortWhenAPlaceholderHasTheQuotasLastPod(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 2, func(set *appsv1.DaemonSet) {
		// A placeholder that is merely waited for would outlast the test.
		set.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(3600))
		set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("200m")}
	})
	rollout := harness.PausedCanary(agent, 50)
	applyFullQuota(h, corev1.ResourceRequestsCPU, "400m")
	pods, canary := corev1.SchemeGroupVersion.WithResource("pods"), agent.Pods()[0].Name
	h.Patch(pods, canary, "metadata: {annotations: {"+kubelet.TerminationAnnotation+": 1h}}")
	rollout.Abort()
	h.Eventually(func() error { return harness.Equal("pods, with the placeholder", len(h.Pods()), 3) })

	h.Patch(corev1.SchemeGroupVersion.WithResource("resourcequotas"), "team", `spec: {hard: {pods: "2"}}`)
	h.Eventually(func() error { return harness.Contains("the quota", h.Kubectl("get", "quota", "team"), "pods: 3/2") })
	h.Patch(pods, canary, "metadata: {annotations: {"+kubelet.TerminationAnnotation+": 0s}}")
	agent.WaitVersions("v1 v1")
}

func TestDaemonSetAbortWhenAWebhookMakesEveryPodUpdateIllegal(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 3, daemonTakesASecondToStop)
	rollout := agent.Rollout(harness.PausingAt(67))
	h.MutatePods(appendToEnvironment)
	agent.SetImage("v2")
	rollout.WaitPausedAt(1)

	rollout.Abort()
	agent.WaitVersions("v1 v1 v1")
	rollout.Delete()
}

func TestStablePodThatReplacesAnUnscheduledOneGoesThroughTheScheduler(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 1)
	rollout := agent.Rollout(harness.PausingAt(100))
	agent.Patch(`spec: {template: {spec: {containers: [{name: app, image: "app:v2", resources: {requests: {cpu: 99999}}}]}}}`)
	agent.WaitVersions("v2!")

	rollout.Abort()
	agent.WaitVersions("v1")
	for _, pod := range daemonPodsCreated(h, h.Nodes()[0]) {
		assert.Empty(t, pod.Spec.NodeName, pod.Name)
	}
}

func TestSecondChangeGoesPastACanaryNodeThatIsTainted(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 3)
	rollout := harness.PausedCanary(agent, 34)
	h.Kubectl("taint", "node", h.Nodes()[0], "maintenance:NoSchedule")

	agent.SetImage("v3")
	agent.WaitVersions("v2 v3 v1")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.Regexp(t, "^v[23] v3 v3$", agent.Versions())
}

func TestNodeOnWhichEveryPodFailsIsNamedAndTheOthersAreUpdated(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 3)
	rollout := agent.Rollout("canary: {maxUnavailable: 2, steps: [{setWeight: 34}, {pause: {}}]}")
	full := h.Nodes()[1]
	h.MutatePods(func(pod *corev1.Pod) {
		if guarantee.Slot(pod) == full {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, kubelet.StateAnnotation, string(kubelet.Failed))
		}
	})
	h.DeletePod(agent.Pods()[1].Name)

	agent.SetImage("v2")
	rollout.WaitMessage(full)
	rollout.PromoteFull()
	h.Eventually(func() error { return harness.Equal("updated pods", agent.Count()["v2"], 2) })
	rollout.WaitMessage(full)
}

// The webhook does what OpenShift does for a project with a node selector.
func TestNodesThatTheNamespaceExcludesDoNotCount(t *testing.T) {
	h := harness.New(t)
	h.Exempt(guarantee.Gentle, "the watcher counts the two nodes that the namespace excludes")
	infra := labels.Set{"example.com/role": "infra"}
	h.AddNodes(2, func(node *corev1.Node) { node.Labels = labels.Merge(node.Labels, infra) })
	h.AddNodes(2)
	h.MutatePods(func(pod *corev1.Pod) { pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, infra) })
	agent := h.DaemonSet("agent", 2)
	rollout := harness.PausedCanary(agent, 50)
	assert.Equal(t, "v2 v1 v1! v1!", agent.Versions())

	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2 v1! v1!", agent.Versions())
}

func TestOneWayDaemonSetNeverPutsANodeBack(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("agent", 3, daemonTakesASecondToStop)
	rollout := agent.Rollout(harness.PausingAt(34, 67), oneWay)
	agent.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPausedAt(3)

	agent.SetImage("v3")
	agent.WaitVersions("v3 v2 v1")
	onV2 := agent.Pods()[1]
	rollout.Restart()
	h.Eventually(func() error {
		return harness.Equal("the stable node has restarted", agent.Restarts()[h.Nodes()[2]] > 0, true)
	})
	rollout.Abort()
	rollout.WaitPhase(harness.Degraded)
	h.DeletePod(onV2.Name)
	h.Eventually(func() error {
		return harness.Equal("the node that lost its pod is on v3", slices.ContainsFunc(agent.Pods(), func(pod corev1.Pod) bool {
			return pod.Spec.NodeName == onV2.Spec.NodeName && harness.Version(pod) == "v3"
		}), true)
	})

	for _, node := range h.Nodes() {
		var versions []string
		for _, pod := range daemonPodsCreated(h, node) {
			versions = append(versions, harness.Version(*pod))
		}
		assert.True(t, slices.IsSorted(versions), "node %s got %v", node, versions)
	}
}
