package restore

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const prePulls = "resourcePlugin: {config: {prePull: true}}"

func helpers(h *harness.H) []corev1.Pod {
	return slices.DeleteFunc(h.Pods(), func(pod corev1.Pod) bool { return pod.Labels[api.PrePullLabel] == "" })
}

func waitHelpers(h *harness.H, want int) {
	h.T.Helper()
	h.Eventually(func() error { return harness.Equal("helper pods", len(helpers(h)), want) })
}

func TestTagThatDoesNotExistRestartsNothing(t *testing.T) {
	for name, end := range map[string]func(app, *harness.Rollout){
		"abort":       func(_ app, rollout *harness.Rollout) { rollout.Abort() },
		"revert":      func(a app, _ *harness.Rollout) { a.SetImage("v1") },
		"deletion":    func(_ app, rollout *harness.Rollout) { rollout.Delete() },
		"no workload": func(a app, _ *harness.Rollout) { a.h.Kubectl("delete", a.Kind, a.Name, "--cascade=orphan") },
	} {
		t.Run(name, func(t *testing.T) {
			onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
				a := create(plain)
				rollout := a.Rollout(harness.PausingAt(100), prePulls)
				a.SetImage(kubelet.ImageUnpullable)
				rollout.WaitMessage("cannot pull app:" + kubelet.ImageUnpullable)
				a.staysUntouched()
				waitHelpers(h, 3)
				end(a, rollout)
				waitHelpers(h, 0)
			})
		})
	}
}

func TestNotEvenAnUnreadyPodIsGivenUpForSuchATag(t *testing.T) {
	onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		a := create(plain)
		rollout := a.Rollout(harness.PausingAt(100), prePulls)
		h.SetPodState(a.pod(0).Name, kubelet.Unready)
		a.SetImage(kubelet.ImageUnpullable)
		rollout.WaitMessage("cannot pull")
		a.StaysVersions(a.inOrder("v1!", "v1", "v1"), quiet)

		a.SetImage("v2")
		a.WaitVersions("v2 v2 v2")
		a.staysAtRestarts(3)
		waitHelpers(h, 0)
	})
}

func TestEachNodePullsBeforeItsPodGoesAndOnlyAFewAhead(t *testing.T) {
	h := harness.New(t)
	agent := h.DaemonSet("app", 8)
	harness.PausedCanary(agent, 100, prePulls)
	waitHelpers(h, 0)

	hasPulled, pulledAhead, mostAhead := map[string]bool{}, map[string]bool{}, 0
	for _, change := range h.History().Changes {
		switch pod, isPod := change.Object.(*corev1.Pod); {
		case !isPod:
		case pod.Labels[api.PrePullLabel] != "":
			if !hasPulled[pod.Spec.NodeName] {
				pulledAhead[pod.Spec.NodeName] = true
			}
			hasPulled[pod.Spec.NodeName] = hasPulled[pod.Spec.NodeName] || pod.Status.Phase == corev1.PodSucceeded
			mostAhead = max(mostAhead, len(pulledAhead))
		case pod.DeletionTimestamp != nil:
			assert.True(t, hasPulled[pod.Spec.NodeName], "pod %s went before its node had pulled", pod.Name)
			delete(pulledAhead, pod.Spec.NodeName)
		}
	}
	assert.Len(t, hasPulled, 8)
	assert.Equal(t, 4, mostAhead)
}

func TestHelperIsRestrictedAndSelectedByNothing(t *testing.T) {
	h := harness.New(t)
	a := app{h.StatefulSet("app", 3, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "registry"}}
		requestsCPU(&set.Spec.Template.Spec)
	}), h}
	rollout := a.Rollout(harness.PausingAt(34), prePulls, "resourcePlugin: {config: {preflight: false}}")
	h.Kubectl("label", "namespace", h.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	h.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 1, selector: {matchExpressions: [{key: tier, operator: NotIn, values: [batch]}]}}}`)
	h.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: least}, spec: {limits: [{type: Container, min: {cpu: 50m}}]}}`)
	h.Eventually(func() error {
		_, err := h.TryKubectl("run", "probe", "--image=app:v1", "--dry-run=server")
		return harness.Equal("Pod Security is in force", err != nil, true)
	})
	a.release(kubelet.ImageUnpullable, "initContainers: [{name: init, image: 'tool:v1'}]", "")
	rollout.WaitMessage("cannot pull")

	require.Len(t, helpers(h), 1)
	helper := helpers(h)[0]
	assert.Equal(t, a.pod(0).Spec.NodeName, helper.Spec.NodeName)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "registry"}}, helper.Spec.ImagePullSecrets)
	assert.Equal(t, []string{"tool:v1", "app:" + kubelet.ImageUnpullable}, []string{helper.Spec.Containers[0].Image, helper.Spec.Containers[1].Image})
	for _, selector := range []string{"app=app", "tier notin (batch)"} {
		selected, err := h.Kube.CoreV1().Pods(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: selector})
		require.NoError(t, err)
		assert.Len(t, selected.Items, 3, selector)
	}

	rollout.Patch("spec: {paused: true, resourcePlugin: {config: {prePull: false}}}")
	waitHelpers(h, 0)
}
