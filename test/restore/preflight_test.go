package restore

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestReleaseThatCannotStartTakesNoPodUntilItCan(t *testing.T) {
	for name, c := range map[string]struct {
		spec, container, cause string
		prepare, correct       []string
	}{
		"ConfigMap": {container: "envFrom: [{configMapRef: {name: late}}]", cause: "ConfigMap late does not exist", correct: []string{"create", "configmap", "late"}},
		"key": {
			container: "env: [{name: A, valueFrom: {secretKeyRef: {name: late, key: token}}}]", cause: `Secret late has no key "token"`,
			prepare: []string{"create", "secret", "generic", "late"}, correct: []string{"patch", "secret", "late", "-p", "stringData: {token: x}"},
		},
		"account": {spec: "serviceAccountName: late", cause: "service account", correct: []string{"create", "serviceaccount", "late"}},
		"security": {
			container: "securityContext: {privileged: true}", cause: "violates PodSecurity",
			prepare: []string{"label", "namespace", "", "pod-security.kubernetes.io/enforce=baseline"},
			correct: []string{"label", "namespace", "", "pod-security.kubernetes.io/enforce-"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
				a := create(plain)
				rollout := a.Rollout(harness.PausingAt(34))
				kubectlInNamespace(h, c.prepare)
				a.release("v2", c.spec, c.container)
				rollout.WaitMessage(c.cause, "config.preflight")
				a.staysUntouched()

				kubectlInNamespace(h, c.correct)
				rollout.WaitPausedAt(1)
				a.WaitVersions(a.inOrder("v2", "v1", "v1"))
			})
		})
	}
}

// kubectlInNamespace puts the test's namespace in place of an empty argument.
func kubectlInNamespace(h *harness.H, args []string) {
	h.T.Helper()
	var filled []string
	for _, arg := range args {
		if arg == "" {
			arg = h.Namespace
		}
		filled = append(filled, arg)
	}
	if len(filled) > 0 {
		h.Kubectl(filled...)
	}
}

func TestProgressDeadlineRunsDuringTheWait(t *testing.T) {
	h := harness.New(t)
	a := newApp(h, "StatefulSet", plain)
	rollout := a.Rollout(harness.PausingAt(34), "{progressDeadlineSeconds: 3, progressDeadlineAbort: true}")
	a.release("v2", "", "envFrom: [{configMapRef: {name: late}}]")
	rollout.WaitPhase(harness.Degraded, "aborted")
	a.staysUntouched()
}

func TestAbortKeepsAHealthyCanaryWhoseStableConfigMapIsGone(t *testing.T) {
	onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		h.SetConfig("settings", "good")
		h.SetConfig("next", "good")
		a := create(mountsSettings)
		rollout := a.Rollout(harness.PausingAt(100))
		a.release("v2", "volumes: [{name: config, configMap: {name: next}}]", "")
		rollout.WaitPausedAt(1)
		h.Kubectl("delete", "configmap", "settings")
		rollout.Abort()
		rollout.WaitMessage("ConfigMap settings does not exist")
		a.StaysVersions("v2 v2 v2", quiet)

		rollout.Patch("spec: {resourcePlugin: {config: {preflight: false}}}")
		a.WaitVersions("v1 v1 v1")
	})
}

func TestLeaderDoesNotHandOverForAReleaseThatCannotStart(t *testing.T) {
	h := harness.New(t)
	db := h.Database()
	a := app{h.StatefulSet("db", 2, harness.WithDatabase), h}
	db.SetLeaders("db-1")
	rollout := a.Rollout(harness.PausingAt(50, 100), harness.Application(harness.ByRole, harness.Switchover))
	h.SetConfig("late", "x")
	a.release("v2", "", "envFrom: [{configMapRef: {name: late}}]")
	rollout.WaitPausedAt(1)
	h.Kubectl("delete", "configmap", "late")
	rollout.Promote()
	rollout.WaitMessage("ConfigMap late does not exist")
	a.StaysVersions("v2 v1", quiet)
	assert.Equal(t, []string{"stop db-0:v1"}, db.Story())

	h.SetConfig("late", "x")
	rollout.WaitPausedAt(3)
}

// refusesTheController is a policy that only the workload's own controller gets past.
const refusesTheController = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: "!request.userInfo.username.contains('argo-rollouts') && object.metadata.?name.orValue('') != 'probe'"
      messageExpression: "'no right to run ' + object.spec.containers[0].image"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`

func limitCPU(h *harness.H, amount string) {
	h.T.Helper()
	h.Apply(fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: %q}}}", amount))
	h.Eventually(func() error {
		return harness.Equal("quota", h.Kubectl("get", "quota", "team", "-o", `jsonpath={.status.hard.requests\.cpu}`), amount)
	})
}

func requestsCPU(spec *corev1.PodSpec) {
	spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
}

func TestWhatIsNoReasonToWait(t *testing.T) {
	for name, c := range map[string]struct {
		prepare         func(*harness.H)
		spec, container string
	}{
		"full quota": {prepare: func(h *harness.H) { limitCPU(h, "300m") }},
		"identity": {prepare: func(h *harness.H) {
			h.Apply(fmt.Sprintf(refusesTheController, h.Namespace))
			h.Eventually(func() error {
				_, err := h.TryKubectl("run", "probe", "--image=app:v1", "--dry-run=server")
				return harness.Equal("the policy is in force", err != nil, true)
			})
		}},
		"CSI Secret": {
			spec:      "volumes: [{name: vault, csi: {driver: secrets-store.csi.k8s.io}}]",
			container: "volumeMounts: [{name: vault, mountPath: /vault}], envFrom: [{secretRef: {name: synced}}]",
		},
		"optional and unmounted": {spec: "volumes: [{name: unused, configMap: {name: gone}}]", container: "envFrom: [{secretRef: {name: gone, optional: true}}]"},
	} {
		t.Run(name, func(t *testing.T) {
			onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
				a := create(requestsCPU)
				rollout := a.Rollout(harness.PausingAt(100))
				if c.prepare != nil {
					c.prepare(h)
				}
				a.release("v2", c.spec, c.container)
				rollout.WaitPausedAt(1)
				a.WaitVersions("v2 v2 v2")
			})
		})
	}
}

func TestClaimTakesThePlaceOfAVolumeOfItsName(t *testing.T) {
	h := harness.New(t)
	set := h.StatefulSet("app", 1, harness.WithClaims, func(set *appsv1.StatefulSet) {
		mountsSettings(&set.Spec.Template.Spec)
		set.Spec.VolumeClaimTemplates[0].Name = "config"
	})
	harness.PausedCanary(set, 100)
}

func TestQuotaThatTheOldPodDoesNotFreeKeepsIt(t *testing.T) {
	onBothKinds(t, func(_ *testing.T, h *harness.H, create func(func(*corev1.PodSpec)) app) {
		a := create(requestsCPU)
		rollout := a.Rollout(harness.PausingAt(34))
		limitCPU(h, "300m")
		a.release("v2", "", "resources: {requests: {cpu: 200m}}")
		rollout.WaitMessage("exceeded quota")
		a.staysUntouched()
		limitCPU(h, "400m")
		rollout.WaitPausedAt(1)
	})
}
