package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const referenceToDB = "{apiVersion: apps/v1, kind: StatefulSet, name: db}"

func TestInvalidRolloutTouchesNothingAndRecovers(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	generation := db.StatefulSet().Generation
	// Server-side apply cannot go from a filled canary block to an empty one.
	const oneStep = "canary: {steps: [{setWeight: 100}]}"
	for _, c := range []struct {
		spec    string
		message []string
	}{
		{"resourcePlugin: {name: statefulsets}", []string{`"statefulsets"`, "statefulset"}},
		{"resourcePlugin: {name: example/unknown}", []string{`"example/unknown"`, "argo-rollouts-config"}},
		{"resourcePlugin: {workloadRef: {name: bd}}", []string{`StatefulSet "bd" was not found`, "create it"}},
		{"resourcePlugin: {workloadRef: {kind: Deployment}}", []string{`"Deployment"`, "correct the reference"}},
		{"resourcePlugin: {workloadRef: {kind: statefulset}}", []string{`"statefulset"`, "apps/v1 StatefulSet"}},
		{"resourcePlugin: {name: daemonset}", []string{`"StatefulSet"`, "use another plugin"}},
		{"resourcePlugin: {workloadRef: {name: a/b}}", []string{`"a/b"`}},
		{"resourcePlugin: {workloadRef: {name: ''}}", []string{`"spec.resourcePlugin.workloadRef" is incomplete`}},
		{"resourcePlugin: {workloadRef: {namespace: prod}}", []string{`"prod"`, "its own namespace"}},
		{"{resourcePlugin: {workloadRef: null}, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db, namespace: test}}", []string{`spec.workloadRef.namespace is "test"`}},
		{"workloadRef: " + referenceToDB, []string{`"spec.resourcePlugin.workloadRef" and "spec.workloadRef"`, "keep one"}},
		{"template: {spec: {containers: [{name: app, image: app}]}}", []string{`"spec.template"`, "keep one"}},
		{"resourcePlugin: {workloadRef: null}", []string{"no workload is named", `"spec.resourcePlugin.workloadRef"`}},
		{"resourcePlugin: {config: {onAbrot: hold}}", []string{`"onAbrot"`, `did you mean "onAbort"`}},
		{"resourcePlugin: {config: {onAbort: stop}}", []string{`"stop"`, `"hold"`}},
		{"resourcePlugin: {config: {allowOwned: 'true'}}", []string{`"allowOwned"`, "true or false"}},
		{"resourcePlugin: {config: {serviceName: db}}", []string{`"serviceName"`, `set it on StatefulSet "db"`}},
		{"strategy: {canary: {antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}}", []string{`"antiAffinity"`, "remove it"}},
		{"strategy: {canary: {replicaProgressThreshold: {type: Percent, value: 90}}}", []string{"replicaProgressThreshold", "remove it"}},
		{"{resourcePlugin: {workloadRef: null}, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db, scaleDown: onsuccess}}", []string{`"onsuccess"`, "remove the field"}},
		{"strategy: {canary: {steps: [{setWeight: 120}]}}", []string{"steps[0].setWeight", "120"}},
		{"strategy: {canary: {steps: [{setWeight: 20, pause: {}}]}}", []string{"steps[0]", "its own step"}},
		{"strategy: {canary: {steps: [{pause: {duration: soon}}]}}", []string{"steps[0].pause.duration"}},
	} {
		db.NewRollout(oneStep, c.spec).WaitInvalid(c.message...)
		require.Equal(t, generation, db.StatefulSet().Generation, "the set was changed for %s", c.spec)
	}
	db.Rollout(oneStep)
	assert.Empty(t, db.Restarts())
}

func TestInvalidRolloutRecoversWhenItsWorkloadAppears(t *testing.T) {
	h := harness.New(t)
	rollout := h.Workload("StatefulSet", "db").NewRollout(withoutSteps)
	rollout.WaitInvalid(`StatefulSet "db" was not found`)
	h.StatefulSet("db", 1)
	rollout.WaitPhase(harness.Healthy)
}

func TestInvalidRolloutCanBeDeleted(t *testing.T) {
	h := harness.New(t)
	for _, spec := range []string{"resourcePlugin: {name: example/unknown}", "resourcePlugin: {workloadRef: {name: a/b}}", "{}"} {
		rollout := h.Workload("StatefulSet", "db").NewRollout(withoutSteps, spec)
		rollout.WaitInvalid()
		rollout.Delete()
	}
}

func TestInvalidEditMidUpdateKeepsThePlaceAndTheHold(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	rollout := harness.PausedCanary(db, 50)
	for _, typo := range []string{"resourcePlugin: {config: {onAbrot: hold}}", "resourcePlugin: {workloadRef: {namespace: prod}}"} {
		db.NewRollout(harness.PausingAt(50), typo).WaitInvalid()
		db.NewRollout(harness.PausingAt(50)).WaitPausedAt(1)
		assert.Equal(t, map[string]int{"db-1": 1}, db.Restarts())
	}

	// A key that looks like onAbort would make the update one-way, and its partition then stays below the updated pod.
	db.NewRollout(harness.PausingAt(50), "resourcePlugin: {config: {allowOwend: true}}").WaitInvalid()
	db.Patch("spec: {updateStrategy: {rollingUpdate: {partition: 2}}}")
	waitPartition(h, db, closedPartition)
	db.SetImage("v3")
	db.StaysVersions("v1 v2", stillFor)
	db.NewRollout(harness.PausingAt(50))
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v1 v3", db.Versions())
}

func TestInvalidSecondRolloutOnOneWorkload(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	controller := h.OwnController(cluster.ControllerOptions{})
	controller.Kill()
	spec := "{strategy: {canary: {}}, resourcePlugin: {name: statefulset, workloadRef: " + referenceToDB + "}}"
	older := h.NewRollout("z-older", spec)
	waitForNextSecond()
	newer := h.NewRollout("a-newer", spec)
	require.NoError(t, controller.Restart())

	newer.WaitInvalid(`"db"`, `Rollout "z-older"`)
	older.WaitPhase(harness.Healthy)
	newer.Delete()
	assert.Equal(t, closedPartition, partitionOf(db))

	newer = h.NewRollout("a-newer", spec)
	newer.WaitInvalid(`Rollout "z-older"`)
	older.Delete()
	newer.WaitPhase(harness.Healthy)
	assert.Equal(t, closedPartition, partitionOf(db))
	assert.Empty(t, db.Restarts())
}

func TestInvalidWorkloadOfAnotherController(t *testing.T) {
	h := harness.New(t)
	operator := h.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: operator}}")[0]
	db := h.StatefulSet("db", 1, func(set *appsv1.StatefulSet) {
		set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(operator, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	})
	db.NewRollout(withoutSteps).WaitInvalid(`ConfigMap "operator"`, "allowOwned")
	assert.Equal(t, 0, partitionOf(db))

	rollout := db.Rollout(withoutSteps, "resourcePlugin: {config: {allowOwned: true}}")
	db.SetImage("v2")
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2", db.Versions())
	assert.True(t, metav1.IsControlledBy(db.StatefulSet(), operator))
}

func TestFieldsWithoutEffectGetAWarning(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	rollout := db.Rollout("canary: {maxSurge: 2, maxUnavailable: 2}", "replicas: 5", "resourcePlugin: {config: {blueGreen: inPlace}}")
	for _, field := range []string{"maxSurge", "maxUnavailable", "spec.replicas", "config.blueGreen"} {
		rollout.WaitEvent("FieldIgnored", field)
	}
	assert.Equal(t, "v1", db.Versions())
}

func TestInvalidEditsAreRefusedByTheCRD(t *testing.T) {
	h := harness.New(t)
	h.NewRollout("web", ordinaryRolloutSpec, "replicas: 0")
	rollout := h.StatefulSet("db", 1).Rollout(withoutSteps)
	for _, c := range []struct{ rollout, block, message string }{
		{"web", `{"name":"statefulset"}`, "create a new Rollout with it"},
		{"db", `null`, "resourcePlugin cannot be removed"},
		{"db", `{"name":"daemonset"}`, "the plugin cannot be changed"},
	} {
		output, err := h.TryKubectl("patch", "rollout", c.rollout, "--type=merge", fmt.Sprintf(`--patch={"spec":{"resourcePlugin":%s}}`, c.block))
		assert.Error(t, err)
		assert.Contains(t, output, c.message)
	}
	rollout.Patch("spec: {resourcePlugin: {name: statefulset-plugin}}")
	assert.Equal(t, "1", rollout.WaitPhase(harness.Healthy).Annotations["rollout.argoproj.io/revision"])
}
