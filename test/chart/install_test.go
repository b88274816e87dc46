package chart

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	everything = "deployments,services,serviceaccounts,clusterroles,clusterrolebindings,validatingadmissionpolicies,mutatingadmissionpolicies"
	onePlugin  = "plugins: {resourcePlugins: [{name: example/sample, location: 'file:///plugin'}]}"
)

func (a admin) settings() string {
	return a.kubectl("get", "configmap/argo-rollouts-config", "configmap/argo-rollouts-notification-configmap", "secret/argo-rollouts-notification-secret",
		"--output=jsonpath={.items[*].data}")
}

// mayCopySecrets reports whether the controller's role has the rule that the value restoreSecrets adds.
func (a admin) mayCopySecrets() bool {
	role, err := controlPlane.Kube.RbacV1().ClusterRoles().Get(a.t.Context(), "argo-rollouts-resource-plugin", metav1.GetOptions{})
	require.NoError(a.t, err)
	return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, "secrets") && slices.Equal(rule.Verbs, []string{"create", "patch", "delete"})
	})
}

func TestInstallUpgradeAndUninstall(t *testing.T) {
	withEachHelm(t, func(t *testing.T, a admin) {
		a.helm("install", release, ourChart)
		a.awaitCRDs()
		assert.Equal(t, manifests.DefaultImage, a.deployment().Spec.Template.Spec.Containers[0].Image)
		const mostOfASecret = 900 << 10
		stored, err := controlPlane.Kube.CoreV1().Secrets(cluster.Namespace).Get(t.Context(), "sh.helm.release.v1."+release+".v1", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Less(t, len(stored.Data["release"]), mostOfASecret, "the release is about to outgrow its Secret")
		installed := a.kubectl("get", everything, "--output=name")
		for _, policy := range []string{"rights", "guard", "hold"} {
			assert.Contains(t, installed, "/argo-rollouts-resource-plugin-"+policy+"\n")
		}
		h := harness.Serial(t)
		db, rollout := update(h, cluster.ControllerOptions{})

		assert.False(t, a.mayCopySecrets())

		a.kubectl("create", "configmap", cluster.ConfigMap, "--from-literal=stepPlugins=[]")
		a.install(onePlugin + `
restoreSecrets: true
replicas: 2
resources: {requests: {memory: 200Mi}}
extraArgs: [--loglevel=debug]
extraRules: [{apiGroups: [example.com], resources: [samples], verbs: [patch]}]
monitoring: {dashboard: true}`)
		deployment := a.deployment()
		container := deployment.Spec.Template.Spec.Containers[0]
		assert.EqualValues(t, 2, *deployment.Spec.Replicas)
		assert.Equal(t, image, container.Image)
		assert.Equal(t, "200Mi", container.Resources.Requests.Memory().String())
		assert.Equal(t, []string{"--loglevel=debug"}, container.Args)
		assert.Contains(t, a.kubectl("get", "clusterrole", "argo-rollouts-resource-plugin", "--output=yaml"), "samples")
		assert.True(t, a.mayCopySecrets())
		assert.Contains(t, a.kubectl("get", "configmaps", "--selector=grafana_dashboard=1", "--output=yaml"), "rollout_resource_plugin_pods")
		config := func() string { return a.kubectl("get", "configmap", cluster.ConfigMap, "--output=jsonpath={.data}") }
		assert.JSONEq(t, `{"resourcePlugins": "- location: file:///plugin\n  name: example/sample", "stepPlugins": "[]"}`, config())

		a.install("")
		assert.JSONEq(t, `{"stepPlugins": "[]"}`, config())
		assert.False(t, a.mayCopySecrets())
		rollout.Promote()
		db.WaitVersions("v2 v2")

		a.helm("uninstall", release)
		assert.NotContains(t, a.kubectl("get", everything, "--output=name"), "argo-rollouts")
		assert.Equal(t, 6, strings.Count(a.kubectl("get", "crds", "--output=name"), "argoproj.io"))
		assert.Nil(t, rollout.Get().DeletionTimestamp)
		assert.JSONEq(t, `{"stepPlugins": "[]"}`, config())
	})
}

func TestTakeOver(t *testing.T) {
	root, err := cluster.Root()
	require.NoError(t, err)
	upstream, err := manifests.UpstreamDir(root)
	require.NoError(t, err)
	for name, installReleased := range map[string]func(admin){
		"from the chart": func(a admin) {
			chart := filepath.Join(a.t.TempDir(), "released")
			require.NoError(a.t, os.CopyFS(chart, os.DirFS("../charts/released")))
			crds, err := filepath.Glob(filepath.Join(upstream, "manifests", "crds", "*-crd.yaml"))
			require.NoError(a.t, err)
			objects, err := manifests.Read(crds...)
			require.NoError(a.t, err)
			// They get into the release the way that ours do.
			subchart := filepath.Join(chart, "charts", "crds")
			require.NoError(a.t, os.CopyFS(subchart, os.DirFS(filepath.Join(ourChart, "charts", "crds"))))
			require.NoError(a.t, objects.Write(filepath.Join(subchart, "crds.yaml")))
			a.helm("install", release, chart)
		},
		"from the manifests": func(a admin) {
			a.kubectl("apply", "--server-side", "--filename", filepath.Join(upstream, "manifests", "install.yaml"))
			a.kubectl("patch", "configmap", cluster.ConfigMap, "--patch", `{"data": {"stepPlugins": "[]"}}`)
			a.kubectl("patch", "secret", "argo-rollouts-notification-secret", "--patch", `{"stringData": {"slack-token": "of-the-user"}}`)
			a.kubectl("create", "configmap", "argo-rollouts-notification-configmap", "--from-literal=template.done={{.rollout}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withEachHelm(t, func(t *testing.T, a admin) {
				installReleased(a)
				a.awaitCRDs()
				h := harness.Serial(t)
				ordinary := h.NewRollout("web", `{replicas: 0, selector: {matchLabels: {app: web}}, strategy: {canary: {}},
					template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:v1"}]}}}`).Get().UID
				settings := a.settings()

				a.install("")
				assert.Equal(t, settings, a.settings())
				a.kubectl("rollout", "status", "deployment", release)
				assert.Equal(t, image, a.deployment().Spec.Template.Spec.Containers[0].Image)
				assert.Equal(t, ordinary, h.Rollout("web").Get().UID)
				update(h, cluster.ControllerOptions{})

				// The next upgrade no longer has the settings among its objects.
				a.install("")
				a.helm("uninstall", release)
				assert.Equal(t, settings, a.settings())
			})
		})
	}
}

func TestNamespacedRelease(t *testing.T) {
	withEachHelm(t, func(t *testing.T, a admin) {
		a.install("namespaced: true")
		h := harness.Serial(t)
		a.helm("install", release, ourChart, "--namespace", h.Namespace, "--set", "namespaced=true,sharedResources=false")
		t.Cleanup(func() { a.helm("uninstall", release, "--namespace", h.Namespace) })
		args := strings.Fields(h.Kubectl("get", "deployment", release, "--output=jsonpath={..args[*]}"))
		require.Equal(t, []string{"--namespaced"}, args)

		update(h, cluster.ControllerOptions{Namespace: h.Namespace, Args: args})
		h.DaemonSet("agent", 1).Rollout(halfThenPause)
		_, err := h.TryKubectl("auth", "can-i", "patch", "statefulsets", "--as=system:serviceaccount:"+cluster.Namespace+":"+release)
		assert.Error(t, err, "the other release has no right here")
	})
}

func TestRendering(t *testing.T) {
	withEachHelm(t, func(t *testing.T, a admin) {
		render := func(args ...string) string {
			return a.helm(append([]string{"template", release, ourChart}, args...)...)
		}
		const group, policy = "admissionregistration.k8s.io/", "\nkind: MutatingAdmissionPolicy\n"
		for _, version := range []string{"v1", "v1beta1"} {
			assert.Contains(t, render("--api-versions", group+version+"/MutatingAdmissionPolicy"), "apiVersion: "+group+version+policy)
		}
		assert.NotContains(t, render(), policy)
		assert.Contains(t, render(), "argo-rollouts-resource-plugin-guard")

		monitoring := render("--set", "monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.labels.release=prometheus")
		for _, part := range []string{"kind: ServiceMonitor", "kind: PrometheusRule", "{{ $labels.gate }}", `{"release":"prometheus"}`} {
			assert.Contains(t, monitoring, part)
		}
		// These are the released chart's values, which would otherwise be dropped in silence.
		_, err := a.tryHelm("template", release, ourChart, "--set", "controller.replicas=2")
		assert.ErrorContains(t, err, "controller")
	})
}

func TestHelm4UpgradesAReleaseOfHelm3(t *testing.T) {
	older, newer := admin{t, cluster.HelmVersions[0]}, admin{t, cluster.HelmVersions[1]}
	t.Cleanup(newer.removeEverything)
	older.install("")
	newer.install("replicas: 2")
	assert.EqualValues(t, 2, *newer.deployment().Spec.Replicas)
}

func TestOneValueTurnsTheLeaderWorkerSetPluginOn(t *testing.T) {
	const entry = "- location: file:///bin/leaderworkerset-plugin\n  name: argoproj-labs/leaderworkerset"
	withEachHelm(t, func(t *testing.T, a admin) {
		listed := func() string {
			return a.kubectl("get", "configmap", cluster.ConfigMap, "--output=jsonpath={.data.resourcePlugins}")
		}
		a.install("leaderWorkerSet: true")
		assert.Equal(t, entry, listed())
		assert.Contains(t, a.kubectl("get", "clusterrole", "argo-rollouts-resource-plugin", "--output=yaml"), "leaderworkersets")
		withPlugin := a.deployment().Spec.Template.Annotations

		a.install(onePlugin + "\nleaderWorkerSet: true")
		assert.Equal(t, "- location: file:///plugin\n  name: example/sample\n"+entry, listed())
		a.install("")
		assert.Empty(t, listed())
		assert.NotEqual(t, withPlugin, a.deployment().Spec.Template.Annotations, "the controller reads the list only when it starts")

		a.kubectl("patch", "configmap", cluster.ConfigMap, "--patch", `{"data": {"resourcePlugins": "[{name: my/own}]"}}`)
		_, err := a.tryHelm("upgrade", release, ourChart, "--set", "leaderWorkerSet=true")
		assert.ErrorContains(t, err, "would replace your own resourcePlugins")
	})
}
