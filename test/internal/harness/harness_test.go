package harness

import (
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// These tests are of the cluster, its manifests and the watcher. No controller runs, so that nothing is held.
func TestMain(m *testing.M) { Main(m, Options{NoController: true}) }

func TestWatcherCatchesAWorkloadThatIsNotHeld(t *testing.T) {
	h := New(t)
	db := h.StatefulSet("db", 2, WithClaims)
	db.NewRollout("canary: {steps: [{pause: {}}]}")
	stable := guarantee.Revision(h.Pod("db-0"))
	h.Patch(v1alpha1.RolloutGVR, "db", `status: {stableRS: "`+stable+`", currentPodHash: "`+stable+`"}`, "status")

	h.DeletePod("db-0")
	db.WaitVersions("v1 v1")
	h.Kubectl("delete", "pod/db-1")
	db.WaitVersions("v1 v1")
	assert.Empty(t, guarantee.Check(h.History()).Violations)

	db.SetImage("v2")
	db.WaitVersions("v2 v2")
	violations := guarantee.Check(h.History()).Violations
	require.Len(t, violations, 2)
	assert.Equal(t, guarantee.Held, violations[0].Rule)
	assert.Equal(t, map[string]int{"db-0": 2, "db-1": 2}, db.Restarts())
	h.Exempt(guarantee.Held, "there is no controller")
}

func TestKubeletActsOutBrokenPods(t *testing.T) {
	h := New(t)
	for _, version := range []string{kubelet.ImageCrashLoop, kubelet.ImageUnpullable, kubelet.ImageNeverReady} {
		h.StatefulSet(version, 1, func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = "app:" + version })
	}
	h.Apply(`
apiVersion: batch/v1
kind: Job
metadata: {name: check}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: app, command: [sh, -c, "sleep 1 && exit 3"]}]`)
	h.Eventually(func() error {
		return Contains("pods", h.Kubectl("get", "pods", "-o", `jsonpath={range .items[*]}{..waiting.reason}/{..restartCount}/{..ready}/{..terminated.exitCode} {end}`),
			"CrashLoopBackOff/2/false/1", "ImagePullBackOff/0/false/", " /0/false/ ", "/0/false/3")
	})

	web := h.StatefulSet("web", 2)
	h.Service("web", "web")
	h.SetPodState("web-0", kubelet.Unready)
	h.WaitEndpoints("web", "web-1")
	h.SetPodState("web-0", kubelet.Failed)
	web.WaitVersions("v1 v1")
	assert.Equal(t, map[string]int{"web-0": 1}, web.Restarts())
}

func TestKubeletFollowsItsNode(t *testing.T) {
	h := New(t)
	withHostPort := func(daemon *appsv1.DaemonSet) {
		daemon.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	}
	agent := h.DaemonSet("agent", 3, withHostPort)
	nodes, pods := h.Nodes(), agent.Pods()

	_, err := h.Kube.CoreV1().Pods(h.Namespace).Create(h.Ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "rival"}, Spec: pods[0].Spec}, metav1.CreateOptions{})
	require.NoError(t, err)
	h.Eventually(func() error { return Equal("reason", h.Pod("rival").Status.Reason, "NodePorts") })

	h.SetNodeReady(nodes[1], corev1.ConditionUnknown)
	agent.WaitVersions("v1 v1! v1")
	h.DeletePod(pods[1].Name)
	agent.StaysVersions("v1 v1! v1", time.Second)
	h.SetNodeReady(nodes[1], corev1.ConditionTrue)
	h.RemoveNode(nodes[2])
	agent.WaitVersions("v1 v1")
	assert.Equal(t, 1, agent.Restarts()[nodes[1]])
}

func TestCRDRefusesChangesThatWouldStrandPods(t *testing.T) {
	h := New(t)
	patch := func(name, body string) string {
		output, _ := h.TryKubectl("patch", "rollout", name, "--type=merge", "-p", body)
		return output
	}
	rename := func(plugin string) string { return patch("db", `{"spec":{"resourcePlugin":{"name":"`+plugin+`"}}}`) }
	h.NewRollout("plain", "replicas: 1")
	assert.Contains(t, patch("plain", `{"spec":{"resourcePlugin":{"name":"statefulset"}}}`), "cannot be added")
	addBlockAfter := func(reason string) string {
		const rest = `status: "True", message: text, lastUpdateTime: "2025-01-02T03:04:05Z", lastTransitionTime: "2025-01-02T03:04:05Z"`
		h.Patch(v1alpha1.RolloutGVR, "plain", "status: {conditions: [{type: Available, reason: AvailableReason, "+rest+"}, "+
			"{type: InvalidSpec, reason: "+reason+", "+rest+"}]}", "status")
		return patch("plain", `{"spec":{"resourcePlugin":{"name":"statefulset"}}}`)
	}
	assert.Contains(t, addBlockAfter("InvalidSpec"), "cannot be added")
	assert.Contains(t, addBlockAfter(api.PluginMissingReason), "patched")

	rollout := h.NewRollout("db", "resourcePlugin: {name: statefulst, config: {any: {thing: 1}}}")
	assert.Contains(t, rollout.Get().Plugin.Config, "any")
	assert.Contains(t, patch("db", `{"spec":{"resourcePlugin":null}}`), "cannot be removed")
	assert.Contains(t, rename("statefulset"), "patched")
	h.Patch(v1alpha1.RolloutGVR, "db", "status: {stableRS: abc, resourcePlugin: {workloadUID: x}, blueGreen: {resourcePluginStatus: [{index: 1}]}}", "status")
	assert.Contains(t, rename("statefulset-plugin"), "patched")
	assert.Contains(t, rename("daemonset"), "cannot be changed")
}

func TestNamespaceInstallGrantsNothingOutsideItsNamespace(t *testing.T) {
	h := New(t)
	text, err := h.Cluster.Manifests.NamespaceInstall.YAML()
	require.NoError(t, err)
	h.Apply(string(text))
	may := func(args ...string) bool {
		output, _ := h.TryKubectl(append([]string{"auth", "can-i", "--as=system:serviceaccount:" + h.Namespace + ":argo-rollouts"}, args...)...)
		return strings.HasSuffix(output, "yes\n")
	}
	h.Eventually(func() error { return Equal("may patch StatefulSets", may("patch", "statefulsets"), true) })
	assert.False(t, may("patch", "statefulsets", "--all-namespaces"))
	assert.False(t, may("list", "nodes"))
}

func TestKubectlExplainsTheAddedFields(t *testing.T) {
	h := New(t)
	for field, text := range map[string]string{
		"rollout.status.resourcePlugin.traffic.main":       "stable or active Service",
		"rollout.status.canary.resourcePluginStatus.phase": "how far the move got",
		"rolloutplugin.spec.rollbackWindow.revisions":      "how many revisions back",
	} {
		h.Eventually(func() error {
			output, _ := h.TryKubectl("explain", field)
			return Contains("the explanation", output, text)
		})
	}
}
