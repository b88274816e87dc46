package restore

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// badRelease adopts a workload whose ConfigMap says "good", and takes a release that edits it as far as one pause.
func badRelease(h *harness.H, create func(func(*corev1.PodSpec)) app, strategy string, spec ...string) (app, *harness.Rollout) {
	h.T.Helper()
	h.SetConfig("settings", "good")
	a := create(mountsSettings)
	rollout := a.Rollout(strategy, append([]string{harness.RestoresConfigMaps}, spec...)...)
	h.WaitCopies("good")
	h.SetConfig("settings", "bad")
	a.SetImage("v2")
	rollout.WaitPausedAt(1)
	return a, rollout
}

func statefulSet(h *harness.H) func(func(*corev1.PodSpec)) app {
	return func(edit func(*corev1.PodSpec)) app { return newApp(h, "StatefulSet", edit) }
}

func TestAbortBringsTheStableContentBackUntilBothAreReverted(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		a, rollout := badRelease(h, create, harness.PausingAt(34))
		edited := h.Kubectl("get", "configmap", "settings", "-o", "yaml")

		rollout.Abort()
		a.WaitConfigs(a.inOrder("v1:good", "v1:bad", "v1:bad"))
		rollout.WaitEvent("ConfigRestored", "ConfigMap settings")

		output, err := h.Run(cluster.OurCLI, "undo", rollout.Name)
		require.NoError(t, err, output)
		rollout.WaitPhase(harness.Healthy)
		h.Stays(quiet, func() error { return harness.Equal("pods", a.Configs(), a.inOrder("v1:good", "v1:bad", "v1:bad")) })
		a.staysRolledBack(2)
		assert.Equal(t, edited, h.Kubectl("get", "configmap", "settings", "-o", "yaml"), "the user's ConfigMap is never written")
		h.WaitCopies("good")

		h.DeletePod(a.pod(1).Name)
		a.WaitConfigs(a.inOrder("v1:good", "v1:good", "v1:bad"))

		untouched := a.pod(2).UID
		h.SetConfig("settings", "good")
		a.waitOnOriginal("v1 v1 v1")
		assert.Equal(t, untouched, a.pod(2).UID, "a pod that never read a copy stays")
		rollout.Delete()
		h.WaitCopies("")
		assert.Empty(t, h.Kubectl("get", "controllerrevisions", "-l", api.ConfigOfLabel, "-o", "name"))
	})
}

func (a app) waitOnOriginal(versions string) {
	a.h.T.Helper()
	a.h.Eventually(func() error {
		for _, pod := range a.Pods() {
			if name := pod.Spec.Volumes[0].ConfigMap.Name; name != "settings" {
				return fmt.Errorf("pod %s reads %s", pod.Name, name)
			}
		}
		return harness.Equal("pods", a.Versions(), versions)
	})
}

func TestAbortFromAllPodsAndThenTheNextRelease(t *testing.T) {
	onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		a, rollout := badRelease(h, create, harness.PausingAt(100))
		rollout.Abort()
		a.WaitConfigs("v1:good v1:good v1:good")
		a.staysRolledBack(6)

		h.SetConfig("settings", "better")
		a.SetImage("v3")
		rollout.WaitPausedAt(1)
		rollout.Promote()
		rollout.WaitPhase(harness.Healthy)
		a.waitOnOriginal("v3 v3 v3")
		h.WaitCopies("better")
	})
}

func TestRevertWithoutAnAbortPutsTheCanaryOnTheCopy(t *testing.T) {
	for _, weight := range []int{34, 100} {
		t.Run(fmt.Sprint(weight), func(t *testing.T) {
			onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
				a, rollout := badRelease(h, create, harness.PausingAt(weight))
				a.SetImage("v1")
				a.WaitConfigs(map[int]string{34: a.inOrder("v1:good", "v1:bad", "v1:bad"), 100: "v1:good v1:good v1:good"}[weight])
				rollout.WaitPhase(harness.Healthy)
			})
		})
	}
}

func TestPodThatIsDrainedMidUpdateGetsTheStableContent(t *testing.T) {
	onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		a, _ := badRelease(h, create, harness.PausingAt(34))
		h.DeletePod(a.pod(2).Name)
		a.WaitConfigs(a.inOrder("v2:bad", "v1:bad", "v1:good"))
	})
}

func TestPodThatIsLostAfterARevertIsPutOnTheCopy(t *testing.T) {
	for name, spec := range map[string]string{"partition": "{}", "permit": harness.Application(harness.ByRole)} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			h.SetConfig("settings", "good")
			db := h.Database()
			a := app{h.StatefulSet("app", 3, harness.WithDatabase, func(set *appsv1.StatefulSet) { mountsSettings(&set.Spec.Template.Spec) }), h}
			db.SetLeaders("app-0")
			rollout := a.Rollout("canary: {steps: [{pause: {}}]}", harness.RestoresConfigMaps, spec)
			h.WaitCopies("good")
			h.SetConfig("settings", "bad")
			a.SetImage("v2")
			rollout.WaitPausedAt(0)
			h.WaitCopies("bad good")
			a.SetImage("v1")
			rollout.WaitPhase(harness.Healthy)
			a.staysUntouched()

			// Kubernetes has taken the pin away, since every pod has the template's revision.
			h.DeletePod("app-1")
			a.WaitConfigs("v1:bad v1:good v1:bad")
			restarts := a.Restarts()["app-1"]
			assert.LessOrEqual(t, restarts, 2)
			a.staysAtRestarts(restarts)
		})
	}
}

func TestAbortSurvivesThePruningOfAHashNamedConfigMap(t *testing.T) {
	onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		h.SetConfig("settings-1", "good")
		a := create(func(spec *corev1.PodSpec) { harness.MountConfig(spec, "settings-1") })
		rollout := a.Rollout(harness.PausingAt(34), harness.RestoresConfigMaps)
		h.WaitCopies("good")
		h.SetConfig("settings-2", "bad")
		a.release("v2", "volumes: [{name: config, configMap: {name: settings-2}}]", "")
		rollout.WaitPausedAt(1)
		h.Kubectl("delete", "configmap", "settings-1")
		rollout.Abort()
		a.WaitConfigs(a.inOrder("v1:good", "v1:-", "v1:-"))
	})
}

func TestServicesKeepThePodsThatReadCopies(t *testing.T) {
	h := harness.New(t)
	h.Service("stable", "app")
	h.Service("canary", "app")
	a, rollout := badRelease(h, statefulSet(h), harness.PausingAt(34), "strategy: {canary: {stableService: stable, canaryService: canary}}")
	h.MustServe("stable")
	h.DeletePod("app-0")
	a.WaitConfigs("v1:good v1:bad v2:bad")
	h.WaitEndpoints("stable", "app-0", "app-1")
	h.WaitEndpoints("canary", "app-2")
	rollout.Abort()
	h.WaitEndpoints("stable", "app-0", "app-1", "app-2")
	a.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	h.WaitEndpoints("stable", "app-0", "app-1", "app-2")
	h.SetConfig("settings", "good")
	a.waitOnOriginal("v1 v1 v1")
	h.WaitEndpoints("stable", "app-0", "app-1", "app-2")

	// The workload is then as it was, so its release gives it its own strategy back.
	h.Eventually(func() error {
		return harness.Equal("revisions", h.Kubectl("get", "controllerrevisions", "-l", "app=app", "-o", "jsonpath={.items[?(@.revision==0)].metadata.name}"), "")
	})
	rollout.Delete()
	assert.Equal(t, new(int32(0)), a.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition)
}

func TestCopiesOutliveTheRolloutWhilePodsReadThem(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		a, rollout := badRelease(h, create, harness.PausingAt(100))
		rollout.Abort()
		a.WaitConfigs("v1:good v1:good v1:good")
		rollout.Delete()
		h.Stays(quiet, func() error { return harness.Equal("pods", a.Configs(), "v1:good v1:good v1:good") })

		// A Rollout that is created again carries on with them.
		rollout = a.NewRollout(harness.PausingAt(100), harness.RestoresConfigMaps)
		rollout.WaitPhase(harness.Degraded)
		lost := a.pod(0).UID
		h.DeletePod(a.pod(0).Name)
		h.Eventually(func() error {
			return harness.Equal("the pod is back", a.Configs() == "v1:good v1:good v1:good" && a.pod(0).UID != lost, true)
		})

		rollout.Delete()
		h.Kubectl("delete", a.Kind, a.Name)
		h.WaitCopies("")
		assert.Equal(t, "bad", h.ConfigValue("settings"))
	})
}

func TestRestartOfTheControllerLosesNothing(t *testing.T) {
	h := harness.New(t)
	h.OwnController(cluster.ControllerOptions{})
	a, rollout := badRelease(h, statefulSet(h), harness.PausingAt(34))
	h.Controller.Kill()
	h.DeletePod("app-0")
	a.WaitConfigs("v1:good v1:bad v2:bad")
	rollout.Abort()
	h.OwnController(cluster.ControllerOptions{})
	a.WaitConfigs("v1:good v1:bad v1:good")
}

func TestAbortWithoutRestoreWarnsOfAChangedConfigMap(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		h.SetConfig("settings", "good")
		h.SetConfig("other", "same")
		a := create(func(spec *corev1.PodSpec) {
			mountsSettings(spec)
			spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "other"}}}}
		})
		rollout := a.Rollout(harness.PausingAt(34))
		h.Eventually(func() error {
			return harness.Contains("records", h.Kubectl("get", "controllerrevisions", "-l", api.ConfigOfLabel, "-o", "name"), "app")
		})
		h.SetConfig("settings", "bad")
		h.Kubectl("label", "configmap", "other", "touched=yes")
		a.SetImage("v2")
		rollout.WaitPausedAt(1)
		rollout.Abort()
		event := rollout.WaitEvent("ConfigChanged", "ConfigMap settings", "config.restore")
		assert.NotContains(t, event.Message, "other")
		a.WaitConfigs("v1:bad v1:bad v1:bad")
		assert.Empty(t, h.Copies())
	})
}

func TestRestoreThatComesWithTheBadReleaseCopiesNothingAsStable(t *testing.T) {
	h := harness.New(t)
	h.SetConfig("settings", "good")
	a := newApp(h, "StatefulSet", mountsSettings)
	a.StaysVersions("v1 v1 v1", quiet)
	h.SetConfig("settings", "bad")
	rollout := a.Rollout(harness.PausingAt(34), harness.RestoresConfigMaps)
	a.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.WaitEvent("ConfigNotRestorable", "ConfigMap settings")
	h.SetConfig("settings", "good")
	rollout.Abort()
	a.WaitConfigs("v1:good v1:good v1:good")
}

func TestAbortedContentNeverBecomesTheFirstStableCopy(t *testing.T) {
	h := harness.New(t)
	h.SetConfig("settings", "good")
	a := newApp(h, "StatefulSet", mountsSettings)
	a.StaysVersions("v1 v1 v1", quiet)
	h.SetConfig("settings", "bad")
	rollout := a.Rollout(harness.PausingAt(100), harness.RestoresConfigMaps)
	rollout.WaitEvent("ConfigNotRestorable", "ConfigMap settings", "StatefulSet app")
	a.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Abort()
	a.WaitConfigs("v1:bad v1:bad v1:bad")

	h.SetConfig("settings", "good")
	a.SetImage("v1")
	rollout.WaitPhase(harness.Healthy)
	h.WaitCopies("")
	h.DeletePod("app-0")
	a.WaitConfigs("v1:good v1:good v1:good")
}

func TestALabelDoesNotPutTheFirstCopyOff(t *testing.T) {
	h := harness.New(t)
	h.SetConfig("settings", "good")
	a := newApp(h, "StatefulSet", mountsSettings)
	a.StaysVersions("v1 v1 v1", quiet)
	h.Kubectl("label", "configmap", "settings", "chart=2")
	a.Rollout(harness.PausingAt(34), harness.RestoresConfigMaps)
	h.WaitCopies("good")
}

func TestCopyIsImmutableAndHasNothingOfItsOriginalButTheData(t *testing.T) {
	h := harness.New(t)
	h.Apply(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {app.kubernetes.io/instance: shop, app.kubernetes.io/managed-by: Helm}
  annotations: {argocd.argoproj.io/tracking-id: "shop:/ConfigMap:shop/settings"}
data: {value: good}
binaryData: {blob: AAEC}`)
	newApp(h, "StatefulSet", mountsSettings).Rollout(harness.PausingAt(34), harness.RestoresConfigMaps)
	h.WaitCopies("good")

	list, err := h.Kube.CoreV1().ConfigMaps(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: api.ConfigOfLabel})
	require.NoError(t, err)
	copied := list.Items[0]
	assert.Len(t, copied.Labels, 1)
	assert.Equal(t, map[string]string{api.CopyOfAnnotation: "settings"}, copied.Annotations)
	assert.Equal(t, new(true), copied.Immutable)
	assert.Equal(t, map[string][]byte{"blob": {0, 1, 2}}, copied.BinaryData)

	h.Kubectl("delete", "configmap", copied.Name)
	h.WaitCopies("good")
}
