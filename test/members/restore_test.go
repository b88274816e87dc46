package members_test

// This file has config.restore, the pre-flight check and config.prePull, for members of either kind.

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// onBothKinds gives the test members of one pod each, which all mount the ConfigMap "settings".
func onBothKinds(t *testing.T, names []string, test func(*testing.T, *harness.H, harness.Members)) {
	t.Parallel()
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			h := harness.New(t)
			h.SetConfig("settings", "good")
			var members harness.Members
			for _, name := range names {
				if kind == "DaemonSet" {
					members = append(members, h.DaemonSet(name, 1, func(set *appsv1.DaemonSet) { harness.MountConfig(&set.Spec.Template.Spec, "settings") }))
				} else {
					members = append(members, h.StatefulSet(name, 1, func(set *appsv1.StatefulSet) { harness.MountConfig(&set.Spec.Template.Spec, "settings") }))
				}
			}
			test(t, h, members)
		})
	}
}

func waitConfigs(h *harness.H, members harness.Members, want string) {
	h.T.Helper()
	h.Eventually(func() error {
		var each []string
		for _, member := range members {
			each = append(each, member.Configs())
		}
		return harness.Equal("pods", strings.Join(each, " | "), want)
	})
}

func TestAnAbortRestoresTheConfigurationOfEveryMember(t *testing.T) {
	onBothKinds(t, abc, func(t *testing.T, h *harness.H, members harness.Members) {
		rollout, lost := members.Rollout("db", harness.PausingAt(67), harness.RestoresConfigMaps), story{h: h}
		h.WaitCopies("good good good")
		h.SetConfig("settings", "bad")
		members.SetImage("v2")
		rollout.WaitPausedAt(1)
		h.DeletePod(members[2].Pods()[0].Name)
		waitConfigs(h, members, "v2:bad | v2:bad | v1:good")

		lost.since()
		rollout.Abort()
		waitConfigs(h, members, "v1:good | v1:good | v1:good")
		rollout.WaitEvent("ConfigRestored", "ConfigMap settings")
		assert.Equal(t, "b a", lost.since())

		members.SetImage("v1")
		rollout.WaitPhase(harness.Healthy)
		h.SetConfig("settings", "good")
		h.Eventually(func() error {
			readsCopy := func(pod corev1.Pod) bool { return pod.Annotations[api.ConfigCopiesAnnotation] != "" }
			return harness.Equal("a pod reads a copy", slices.ContainsFunc(h.Pods(), readsCopy), false)
		})
		members.WaitVersions("v1 | v1 | v1")

		rollout.Delete()
		h.WaitCopies("")
	})
}

func TestAPromotionKeepsTheNewConfigurationOfEveryMember(t *testing.T) {
	onBothKinds(t, abc[:2], func(_ *testing.T, h *harness.H, members harness.Members) {
		rollout := members.Rollout("db", harness.PausingAt(100), harness.RestoresConfigMaps)
		h.WaitCopies("good good")
		h.SetConfig("settings", "better")
		members.SetImage("v2")
		rollout.WaitPausedAt(1)
		rollout.Promote()
		rollout.WaitPhase(harness.Healthy)
		h.WaitCopies("better better")

		h.SetConfig("settings", "bad")
		members.SetImage("v3")
		rollout.WaitPausedAt(1)
		rollout.Abort()
		waitConfigs(h, members, "v2:better | v2:better")
	})
}

func TestCrashingStablePodsOfTwoMembersAreBothPutOnTheCopies(t *testing.T) {
	onBothKinds(t, abc, func(_ *testing.T, h *harness.H, members harness.Members) {
		rollout := members.Rollout("db", harness.PausingAt(34), harness.RestoresConfigMaps)
		h.WaitCopies("good good good")
		h.SetConfig("settings", "bad")
		for _, member := range members[1:] {
			h.Kubectl("annotate", "pod", member.Pods()[0].Name, kubelet.CrashAfterAnnotation+"=0s")
		}
		members.WaitVersions("v1 | v1! | v1!")
		members.SetImage("v2")
		rollout.WaitPausedAt(1)
		waitConfigs(h, members, "v2:bad | v1:good | v1:good")
	})
}

func TestAMemberWhoseReplacementCannotStartLosesNoPod(t *testing.T) {
	onBothKinds(t, abc, func(t *testing.T, h *harness.H, members harness.Members) {
		rollout, lost := members.Rollout("db", harness.PausingAt(100), "resourcePlugin: {settle: 1h}"), story{h: h}
		members.SetImage("v2")
		h.Kubectl("patch", members[1].Kind, "b", "-p", "spec: {template: {spec: {containers: [{name: app, envFrom: [{configMapRef: {name: late}}]}]}}}")
		rollout.Patch("spec: {resourcePlugin: {settle: 2s}}")
		rollout.WaitMessage("b: ", "ConfigMap late does not exist")
		members.StaysVersions("v2 | v1 | v1", quiet)
		assert.Equal(t, "a", lost.since())

		h.SetConfig("late", "")
		rollout.WaitPausedAt(1)
		assert.Equal(t, "b c", lost.since())
	})
}

func TestAMemberWhoseImageCannotBePulledLosesNoPod(t *testing.T) {
	onBothKinds(t, abc[:2], func(t *testing.T, h *harness.H, members harness.Members) {
		rollout := members.Rollout("db", harness.PausingAt(100), "resourcePlugin: {config: {prePull: true}}")
		members[0].SetImage("v2")
		members[1].SetImage(kubelet.ImageUnpullable)
		rollout.WaitMessage("b: ", "cannot pull app:"+kubelet.ImageUnpullable)
		members.StaysVersions("v2 | v1", quiet)

		rollout.Abort()
		members.WaitVersions("v1 | v1")
		h.Eventually(func() error {
			return harness.Equal("helper pods", h.Kubectl("get", "pods", "-l", api.PrePullLabel, "-o", "name"), "")
		})
		assert.Empty(t, members[1].Restarts())

		members.SetImage("v3")
		members.WaitVersions("v3 | v3")
	})
}
