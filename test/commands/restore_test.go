package commands_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

// onBothKinds gives the test a workload of two pods, which mount the ConfigMap "settings".
func onBothKinds(t *testing.T, test func(t *testing.T, h *harness.H, create func() *harness.Workload)) {
	t.Parallel()
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			h := harness.New(t)
			test(t, h, func() *harness.Workload {
				h.SetConfig("settings", "good")
				if kind == "DaemonSet" {
					return h.DaemonSet("app", 2, func(set *appsv1.DaemonSet) { harness.MountConfig(&set.Spec.Template.Spec, "settings") })
				}
				return h.StatefulSet("app", 2, func(set *appsv1.StatefulSet) { harness.MountConfig(&set.Spec.Template.Spec, "settings") })
			})
		})
	}
}

func TestPlanFlagsWhatPreflightWouldBlock(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func() *harness.Workload) {
		app := create()
		rollout := app.Rollout("canary: {steps: [{pause: {}}, {setWeight: 50}, {pause: {}}]}")
		h.Kubectl("patch", app.Kind, "app", "-p", "spec: {template: {spec: {serviceAccountName: late, containers: [{name: app, image: 'app:v2', envFrom: [{secretRef: {name: late}}]}]}}}")
		rollout.WaitPausedAt(0)
		blocker := func(cause string) string {
			plan := planOf(h, "app")
			require.Len(t, plan.Blockers, 1, plan.Blockers)
			assert.Equal(t, plan.Steps[1].Name, plan.Blockers[0].Step)
			assert.Contains(t, plan.Blockers[0].Message, cause)
			assert.Len(t, predictedUpTo(plan, -1), 2, "the steps go on past it")
			assert.Empty(t, plan.Warnings)
			return plan.Blockers[0].Message
		}
		missingSecret := blocker("Secret late does not exist")

		h.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}`)
		h.Kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
		h.Kubectl("create", "secret", "generic", "late")
		refusal := blocker("service account")
		// A DaemonSet's plan also needs the nodes, which a Role cannot give.
		if app.Kind == "StatefulSet" {
			asReader := planOf(h, "app", "--as=reader")
			assert.Empty(t, asReader.Blockers, "a refusal of the user is none of the pod")
			assert.Equal(t, []string{"the pre-flight check may find more than is shown here, because you may not create pods"}, asReader.Warnings)
		}

		// Each is what the controller then says.
		rollout.Promote()
		rollout.WaitMessage(refusal)
		h.Kubectl("delete", "secret", "late")
		rollout.WaitMessage(missingSecret)

		h.Kubectl("create", "secret", "generic", "late")
		h.Kubectl("create", "serviceaccount", "late")
		rollout.WaitPausedAt(2)
		h.Kubectl("delete", "configmap", "settings")
		abort := planOf(h, "app").AbortNow
		require.Len(t, abort.Blockers, 1)
		rollout.Abort()
		rollout.WaitMessage(abort.Blockers[0], "ConfigMap settings does not exist")

		rollout.Patch("spec: {resourcePlugin: {config: {preflight: false}}}")
		assert.Empty(t, planOf(h, "app").Blockers)
	})
}

// With the controller down, a call of the plugin would have copies to make, helpers to start and a pod to take.
func TestPlanChangesNothing(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func() *harness.Workload) {
		controller := h.OwnController(cluster.ControllerOptions{})
		app := create()
		rollout := app.Rollout(harness.PausingAt(50))
		controller.Kill()
		rollout.Patch(`spec: {resourcePlugin: {config: {prePull: true, restore: {configMaps: ["*"]}}}}`)
		app.SetImage("v2")
		h.Kubectl("wait", app.Kind+"/app", "--for=jsonpath={.status.observedGeneration}="+h.Kubectl("get", app.Kind, "app", "-o", "jsonpath={.metadata.generation}"))
		versions := func() string {
			return h.Kubectl("get", "rollouts,statefulsets,daemonsets,controllerrevisions,pods,configmaps,secrets", "-o",
				"custom-columns=KIND:.kind,NAME:.metadata.name,VERSION:.metadata.resourceVersion")
		}
		before := versions()
		assert.Len(t, predictedUpTo(planOf(h, "app"), -1), 2)
		assert.Len(t, planOf(h, "app", "--restart").Steps, 1)
		assert.Equal(t, before, versions())
	})
}

func TestCommandsOnARestoredWorkload(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func() *harness.Workload) {
		controller := h.OwnController(cluster.ControllerOptions{})
		app := create()
		manifest, warnings := ourcli.Adopt(h, app.Kind+"/app")
		assert.Contains(t, warnings, "reads ConfigMaps (settings)")
		h.Apply(strings.NewReplacer("# config:", "config:", "setWeight: 50", "setWeight: 100").Replace(manifest))
		rollout := h.Rollout("app")
		h.WaitCopies("good")
		h.Kubectl("delete", "configmap", "settings")
		h.SetConfig("next", "bad")
		h.Kubectl("patch", app.Kind, "app", "-p", "spec: {template: {spec: {containers: [{name: app, image: 'app:v2'}], volumes: [{name: config, configMap: {name: next}}]}}}")
		stable := rollout.WaitPausedAt(1).Status.StableRS

		abort, actual := planOf(h, "app").AbortNow, &removals{h: h}
		assert.Empty(t, abort.Blockers, "the copy stands in for the ConfigMap")
		actual.next()
		rollout.Abort()
		app.WaitConfigs("v1:good v1:good")
		putBack, _ := actual.next()
		assert.Equal(t, placesOf(abort.Moves), putBack)
		pod := `[^\n]*Pod ✔ Running AGE ready:1/1[^\n]*,config:restored\n`
		restored := fmt.Sprintf(`revision:1\n[^\n]*app-%s ControllerRevision ✔ Healthy AGE stable app:v1\n%s%[2]s$`, stable, pod)
		h.Kubectl("wait", "pods", "--all", "--for=condition=Ready")
		assert.Regexp(t, restored, ourcli.Tree(h, "app"))
		assert.Equal(t, 2, strings.Count(ourcli.Tree(h, "app"), "ControllerRevision"))
		assert.Len(t, predictedUpTo(planOf(h, "app"), -1), 2, "the retry")

		ourcli.Run(h, "undo", "app")
		ourcli.Run(h, "status", "app")
		assert.Equal(t, "settings", h.Kubectl("get", app.Kind, "app", "-o", "jsonpath={.spec.template.spec.volumes[0].configMap.name}"))
		assert.Contains(t, ourcli.Fail(h, "undo", "app", "--to-revision=9"), "which has [3 2]")
		h.SetConfig("settings", "bad")
		controller.Kill()

		if app.Kind == "DaemonSet" {
			assert.Contains(t, ourcli.Run(h, "release", "app"), "read the present content of ConfigMap settings from now on")
			app.WaitConfigs("v1:good v1:good")
		} else {
			ourcli.RequireAll(h, ourcli.Fail(h, "release", "app"), "nothing was changed", "2 of 2 pods to the present content of ConfigMap settings")
			assert.Equal(t, "v1:good v1:good", app.Configs())
			ourcli.Run(h, "release", "app", "--force")
			app.WaitConfigs("v1:bad v1:bad")
		}
		assert.Equal(t, "RollingUpdate", h.Kubectl("get", app.Kind, "app", "-o", "jsonpath={.spec.updateStrategy.type}"))
		h.Kubectl("delete", app.Kind, "app")
		h.WaitCopies("")
	})
}

func TestReleaseLeavesNoCopyAndNoHelper(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func() *harness.Workload) {
		controller := h.OwnController(cluster.ControllerOptions{})
		app := create()
		rollout := app.Rollout(harness.PausingAt(100), harness.RestoresConfigMaps, "resourcePlugin: {config: {prePull: true}}")
		h.WaitCopies("good")
		app.SetImage(kubelet.ImageUnpullable)
		rollout.WaitMessage("cannot pull")
		controller.Kill()
		require.NotEmpty(t, h.Kubectl("get", "pods", "-l", api.PrePullLabel, "-o", "name"))
		tree := ourcli.Tree(h, "app")
		assert.Equal(t, 2, strings.Count(tree, " Pod "), tree)
		assert.Equal(t, 2, strings.Count(tree, "ControllerRevision"), tree)

		ourcli.Run(h, "undo", "app")
		assert.NotContains(t, ourcli.Run(h, "release", "app"), "Warning")
		ourcli.RequireReleased(h, app)
		assert.Empty(t, h.Kubectl("get", "configmaps,controllerrevisions", "-l", api.ConfigOfLabel, "-o", "name"))
		h.Eventually(func() error { return harness.Equal("pods", len(h.Pods()), 2) })
		assert.Empty(t, app.Restarts())
	})
}
