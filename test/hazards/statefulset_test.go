package hazards

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestStatefulSetWithoutPreflightLosesOnePodToATemplateThatAdmissionRefuses(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := db.Rollout(harness.PausingAt(100), withoutPreflight)
	h.MutatePods(func(pod *corev1.Pod) {
		// The API server refuses a container that has no image.
		if pod.Spec.Containers[0].Image == "app:v2" {
			pod.Spec.Containers[0].Image = ""
		}
	})
	db.SetImage("v2")
	rollout.WaitMessage("db-2", "to be created")
	db.StaysVersions("v1 v1", quiet)
	loseSetPod(h, "db-1", "v1")

	rollout.Abort()
	db.WaitVersions("v1 v1 v1")
	assert.NotContains(t, db.Restarts(), "db-0")
}

func TestStatefulSetScaledDownAndChangedInOneWrite(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3)
	rollout := db.Rollout(harness.PausingAt(50))
	db.Patch(`spec: {replicas: 2, template: {spec: {containers: [{name: app, image: "app:v2"}]}}}`)
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", db.Versions())
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2 v2", db.Versions())
}

func TestStatefulSetAbortsUnderAFullQuota(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.WithClaims)
	rollout := db.Rollout(harness.PausingAt(100))
	// The revisions are the two of the set and our copy of the stable one.
	h.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {pods: 2, persistentvolumeclaims: 2, count/controllerrevisions.apps: 3}}}`)
	h.Eventually(func() error {
		return harness.Equal("pods used", h.Kubectl("get", "resourcequota/full", "-o=jsonpath={.status.used.pods}"), "2")
	})
	db.SetImage("v2")
	rollout.WaitPausedAt(1)

	rollout.Abort()
	db.WaitVersions("v1 v1")
	assert.Equal(t, map[string]int{"db-0": 2, "db-1": 2}, db.Restarts())
}

func TestStatefulSetAbortsFromFullWeightWhenItsPodsCannotBeRelabelled(t *testing.T) {
	h := harness.New(t)
	h.Exempt(guarantee.Reversible, "without the relabelling, the first pod may come back on the aborted revision")
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 100)
	h.MutatePods(func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "INJECTED"})
	})
	rollout.Abort()
	db.WaitVersions("v1 v1")
}

func TestStatefulSetHasMaxUnavailableOneWhileItsPartitionIsOpen(t *testing.T) {
	h := harness.New(t)
	three := intstr.FromInt32(3)
	db := h.StatefulSet("db", 4, harness.Parallel, func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: "RollingUpdate", RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: &three}}
	})
	maxUnavailable := func() *intstr.IntOrString { return db.StatefulSet().Spec.UpdateStrategy.RollingUpdate.MaxUnavailable }
	// Without the feature gate, the API server drops the field.
	var atRest, whileOpen *intstr.IntOrString
	if hasFeature(h, "MaxUnavailableStatefulSet") {
		atRest, whileOpen = &three, new(intstr.FromInt32(1))
	}
	require.Equal(t, atRest, maxUnavailable())
	rollout := harness.PausedCanary(db, 75)
	assert.Equal(t, whileOpen, maxUnavailable())

	// The guarantee watcher objects if Kubernetes takes more than the highest pod.
	rollout.ChangeAgain(db, "v3")
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, atRest, maxUnavailable())
}

// hasFeature asks the API server, since a gate's default changes between versions and even between their patches.
func hasFeature(h *harness.H, gate string) bool {
	h.T.Helper()
	metric := regexp.MustCompile(`(?m)^kubernetes_feature_enabled\{name="` + gate + `".*\} (\d)$`)
	match := metric.FindStringSubmatch(h.Kubectl("get", "--raw=/metrics"))
	require.NotNil(h.T, match, "the API server knows no feature gate %s", gate)
	return match[1] == "1"
}

func TestStatefulSetBeyondTheLimitIsRefused(t *testing.T) {
	t.Run("made from the template", func(t *testing.T) {
		h := harness.New(t)
		rollout, db := setFromTemplate(h, 2_000_000_000)
		rollout.WaitInvalid("spec.replicas", "100000")
		assert.Empty(t, h.Kubectl("get", "statefulsets", "-o=name"))

		rollout.Patch("spec: {replicas: 1}")
		rollout.WaitPhase(harness.Healthy)
		rollout.Patch("spec: {replicas: 2000000000}")
		rollout.WaitInvalid("spec.replicas", "100000")
		assert.EqualValues(t, 1, *db.StatefulSet().Spec.Replicas)
	})
	t.Run("referenced", func(t *testing.T) {
		h := harness.New(t)
		// No pod becomes ready, so the StatefulSet controller creates only the first.
		db := h.StatefulSet("db", 100_001, func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = "app:neverready" })
		rollout := db.NewRollout(harness.PausingAt(50))
		rollout.WaitInvalid(`spec.replicas of StatefulSet "db"`, "100000")
		assert.Empty(t, db.StatefulSet().Annotations)
		db.Scale(1)
		rollout.WaitPhase(harness.Progressing, "db-0")
	})
}

func TestWhatIsAddedToAMadeSetIsTakenOutAgain(t *testing.T) {
	h := harness.New(t)
	rollout, db := setFromTemplate(h, 2)
	rollout.WaitPhase(harness.Healthy)
	spec := func() string { return h.Kubectl("get", "statefulset/db", "-o=jsonpath={.spec}") }
	before := spec()

	for _, edit := range [][]string{
		{"set", "env", "statefulset/db", "DEBUG=1"},
		{"patch", "statefulset/db", "-p", `{"spec": {"template": {"spec": {"containers": [{"name": "extra", "image": "extra:v1"}], "nodeSelector": {"a": "b"}}}}}`},
		{"patch", "statefulset/db", "-p", `{"spec": {"ordinals": {"start": 0}}}`},
	} {
		h.Kubectl(edit...)
		h.Eventually(func() error {
			return harness.Equal(fmt.Sprint("spec after ", edit), spec(), before)
		})
	}
	rollout.WaitPhase(harness.Healthy)
	assert.Empty(t, db.Restarts())
}

func TestWhatAdmissionAddsToAMadeSetStays(t *testing.T) {
	h := harness.New(t)
	h.MutateNewStatefulSets(func(set *appsv1.StatefulSet) { set.Spec.Template.Annotations = map[string]string{"injected": "yes"} })
	rollout, db := setFromTemplate(h, 1)
	rollout.WaitPhase(harness.Healthy)

	rollout.Patch("spec: {replicas: 2}")
	db.WaitVersions("v1 v1")
	rollout.WaitPhase(harness.Healthy)
	// This is how the first release left such a set.
	db.Patch("metadata: {annotations: {" + api.StoredTemplateAnnotation + ": null}}")
	rollout.Patch("spec: {replicas: 3}")
	db.WaitVersions("v1 v1 v1")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "yes", db.StatefulSet().Spec.Template.Annotations["injected"])
	assert.Empty(t, db.Restarts())
}

func TestAMadeSetKeepsRunningWhenItsRolloutNamesAnother(t *testing.T) {
	h := harness.New(t)
	rollout, db := setFromTemplate(h, 2)
	rollout.WaitPhase(harness.Healthy)
	h.StatefulSet("cache", 1)

	rollout.Patch(`spec: {template: null, selector: null, replicas: null,
  resourcePlugin: {config: null, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: cache}}}`)
	h.Eventually(func() error { return harness.Equal("label", db.StatefulSet().Labels[api.ManagedLabel], "") })
	rollout.Delete()
	db.StaysVersions("v1 v1", quiet)
	require.Nil(t, metav1.GetControllerOf(db.StatefulSet()))
	assert.Empty(t, db.Restarts())
}
