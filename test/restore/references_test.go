package restore

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const readsInEveryWay = `
initContainers:
  - {name: init, image: "app:v1", envFrom: [{configMapRef: {name: settings}}], volumeMounts: [{name: both, mountPath: /both}]}
containers:
  - name: app
    image: app:v1
    envFrom: [{secretRef: {name: options}}, {configMapRef: {name: overrides, optional: true}}]
    env:
      - {name: A, valueFrom: {configMapKeyRef: {name: settings, key: value}}}
      - {name: B, valueFrom: {secretKeyRef: {name: options, key: value}}}
      - {name: C, valueFrom: {secretKeyRef: {name: password, key: value}}}
    volumeMounts: [{name: config, mountPath: /config}, {name: options, mountPath: /options}]
volumes:
  - {name: config, configMap: {name: settings}}
  - {name: options, secret: {secretName: options}}
  - {name: both, projected: {sources: [{configMap: {name: settings}}, {secret: {name: options}}]}}`

const restoresOptions = `resourcePlugin: {config: {restore: {configMaps: ["*"], secrets: [options]}}}`

func setSecret(h *harness.H, name, value string) {
	h.T.Helper()
	h.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {value: %q}}", name, value))
}

func secretValue(h *harness.H, name string) string {
	h.T.Helper()
	secret, err := h.Kube.CoreV1().Secrets(h.Namespace).Get(h.Ctx, name, metav1.GetOptions{})
	require.NoError(h.T, err)
	return string(secret.Data["value"])
}

// allowSecretCopies binds the shipped role in the test's namespace alone.
func allowSecretCopies(h *harness.H) {
	h.T.Helper()
	shipped, err := manifests.Read("../../manifests/rbac/restore-secrets.yaml")
	require.NoError(h.T, err)
	shipped[1].SetKind("RoleBinding")
	require.NoError(h.T, h.Cluster.Apply(h.Ctx, h.Namespace, shipped))
}

func createReadingEverything(h *harness.H, create func(func(*corev1.PodSpec)) app) app {
	h.T.Helper()
	h.SetConfig("settings", "good")
	setSecret(h, "options", "good")
	setSecret(h, "password", "first")
	return create(func(spec *corev1.PodSpec) { require.NoError(h.T, yaml.Unmarshal([]byte(readsInEveryWay), spec)) })
}

func waitSecretCopies(h *harness.H, want int) {
	h.T.Helper()
	h.Eventually(func() error {
		list, err := h.Kube.CoreV1().Secrets(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: api.ConfigOfLabel})
		require.NoError(h.T, err)
		return harness.Equal("copies of Secrets", len(list.Items), want)
	})
}

func TestEveryKindOfReferenceGoesBackButNoUnnamedSecret(t *testing.T) {
	onBothKinds(t, func(t *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		allowSecretCopies(h)
		a := createReadingEverything(h, create)
		rollout := a.Rollout(harness.PausingAt(34), restoresOptions)
		waitSecretCopies(h, 1)

		h.SetConfig("settings", "bad")
		h.SetConfig("overrides", "bad")
		setSecret(h, "options", "bad")
		setSecret(h, "password", "rotated")
		a.SetImage("v2")
		rollout.WaitPausedAt(1)
		rollout.Abort()
		a.WaitConfigs(a.inOrder("v1:good", "v1:bad", "v1:bad"))

		spec := a.pod(0).Spec
		main, projected := spec.Containers[0], spec.Volumes[2].Projected.Sources
		for _, name := range []string{spec.InitContainers[0].EnvFrom[0].ConfigMapRef.Name, main.Env[0].ValueFrom.ConfigMapKeyRef.Name, projected[0].ConfigMap.Name} {
			assert.Equal(t, "good", h.ConfigValue(name))
		}
		for _, name := range []string{main.EnvFrom[0].SecretRef.Name, main.Env[1].ValueFrom.SecretKeyRef.Name, spec.Volumes[1].Secret.SecretName, projected[1].Secret.Name} {
			assert.Equal(t, "good", secretValue(h, name))
		}
		assert.Equal(t, "-", h.ConfigValue(main.EnvFrom[1].ConfigMapRef.Name), "an optional object that was absent stays so")
		assert.Equal(t, "rotated", secretValue(h, main.Env[2].ValueFrom.SecretKeyRef.Name))

		a.SetImage("v1")
		h.SetConfig("settings", "good")
		h.Kubectl("delete", "configmap", "overrides")
		h.Kubectl("delete", "secret", "options")
		setSecret(h, "options", "good")
		a.waitOnOriginal("v1 v1 v1")
		rollout.Delete()
		waitSecretCopies(h, 0)
	})
}

func TestUpdateWaitsForTheRightToCopyASecret(t *testing.T) {
	h := harness.New(t)
	a := createReadingEverything(h, statefulSet(h))
	rollout := a.Rollout(harness.PausingAt(34), restoresOptions)
	rollout.WaitEvent("ConfigNotCopied", "Secret options", "restore-secrets.yaml")
	a.SetImage("v2")
	rollout.WaitMessage("Secret options", "restore-secrets.yaml")
	a.staysUntouched()

	allowSecretCopies(h)
	rollout.WaitPausedAt(1)
	waitSecretCopies(h, 1)
}
