package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	templateSpec = `
replicas: 2
resourcePlugin: {name: statefulset}
selector: {matchLabels: {app: db}}
template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "app:v1"}]}}`
	templateClaims = `
resourcePlugin: {config: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
template: {spec: {containers: [{name: app, image: "app:v1", volumeMounts: [{name: data, mountPath: /data}]}]}}`
	templateSteps = `strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}`
	templateQuiet = 1500 * time.Millisecond
)

// madeFromTemplate returns a Healthy Rollout of two pods, and the workload that it has made.
func madeFromTemplate(h *harness.H, kind string, spec ...string) (*harness.Rollout, *harness.Workload) {
	h.T.Helper()
	fragments := []string{templateSpec, templateSteps}
	if kind == "DaemonSet" {
		h.AddNodes(2)
		pool := "kubelet.test/pool"
		fragments = append(fragments, `{replicas: null, resourcePlugin: {name: daemonset},
  template: {spec: {nodeSelector: {`+pool+`: `+h.Namespace+`}, tolerations: [{key: `+pool+`, operator: Exists}]}}}`)
	}
	rollout := h.NewRollout("db", append(fragments, spec...)...)
	rollout.WaitPhase(harness.Healthy)
	return rollout, h.Workload(kind, "db")
}

func templateLeft(h *harness.H, resources, want string) {
	h.T.Helper()
	h.Eventually(func() error {
		return harness.Equal(resources, h.Kubectl("get", resources, "-o=jsonpath={.items[*].metadata.name}"), want)
	})
}

func TestTemplateLifeCycle(t *testing.T) {
	for kind, canary := range map[string]string{"StatefulSet": "v1 v2", "DaemonSet": "v2 v1"} {
		t.Run(kind, func(t *testing.T) {
			h := harness.New(t)
			rollout, db := madeFromTemplate(h, kind)
			assert.Equal(t, "v1 v1", db.Versions())

			h.CLI("set", "image", "db", "app=app:v2")
			rollout.WaitPausedAt(1)
			assert.Equal(t, canary, db.Versions())
			rollout.Abort()
			db.WaitVersions("v1 v1")
			assert.Equal(t, "app:v2", rollout.Get().Spec.Template.Spec.Containers[0].Image)
			rollout.Retry()
			rollout.WaitPausedAt(1)
			rollout.Promote()
			rollout.WaitPhase(harness.Healthy)
			assert.Equal(t, "v2 v2", db.Versions())
			templateLeft(h, "replicasets", "")

			rollout.Delete()
			templateLeft(h, "statefulsets,daemonsets,pods", "")
		})
	}
}

func TestTemplateFixForAFirstRevisionThatNeverRanSkipsTheSteps(t *testing.T) {
	for kind, plugin := range map[string]string{
		"StatefulSet": `{}`,
		"DaemonSet":   `{replicas: null, resourcePlugin: {name: daemonset}, template: {spec: {nodeSelector: {topology.kubernetes.io/zone: zone-a}}}}`,
	} {
		t.Run(kind, func(t *testing.T) {
			h := harness.New(t)
			rollout := h.NewRollout("db", templateSpec, templateSteps, plugin, `template: {spec: {containers: [{name: app, image: "app:crashloop"}]}}`)
			rollout.WaitPhase(harness.Progressing, "CrashLoopBackOff")

			rollout.SetImage("v2")
			rollout.WaitPhase(harness.Healthy)
			assert.Equal(t, "v2 v2", h.Workload(kind, "db").Versions())
		})
	}
}

func TestTemplateConfigShapesTheSetAndClaimsOutliveIt(t *testing.T) {
	h := harness.New(t)
	rollout, db := madeFromTemplate(h, "StatefulSet", templateClaims, `resourcePlugin: {config: {serviceName: peers, podManagementPolicy: Parallel, ordinals: {start: 5}}}`)

	set := db.StatefulSet()
	assert.Equal(t, "peers", set.Spec.ServiceName)
	assert.Equal(t, appsv1.ParallelPodManagement, set.Spec.PodManagementPolicy)
	assert.Equal(t, rollout.Get().UID, metav1.GetControllerOf(set).UID)
	rollout.Delete()
	templateLeft(h, "statefulsets,pods,pvc", "data-db-5 data-db-6")
}

func TestTemplateRetentionPolicyMayRemoveTheClaims(t *testing.T) {
	h := harness.New(t)
	rollout, _ := madeFromTemplate(h, "StatefulSet", templateClaims)

	rollout.Patch(`spec: {resourcePlugin: {config: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}}`)
	h.Eventually(func() error {
		return harness.Equal("owners", h.Kubectl("get", "pvc", "-o=jsonpath={.items[*].metadata.ownerReferences[*].name}"), "db db")
	})
	rollout.Delete()
	templateLeft(h, "pvc", "")
}

func TestTemplateScalesThroughTheScaleSubresource(t *testing.T) {
	h := harness.New(t)
	rollout, db := madeFromTemplate(h, "StatefulSet", `replicas: null`)
	assert.Equal(t, "v1", db.Versions())

	h.Kubectl("scale", "rollout/db", "--replicas=2")
	db.WaitVersions("v1 v1")
	rollout.SetImage("v2")
	rollout.WaitPausedAt(1)
	h.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: db},
  spec: {minReplicas: 4, maxReplicas: 4, scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: db}}}`)
	db.WaitVersions("v1 v1 v2 v2")
	h.Eventually(func() error {
		scale := h.Kubectl("get", "rollout/db", "--subresource=scale", "-o=jsonpath={.spec.replicas} {.status.replicas} {.status.selector}")
		return harness.Equal("scale", scale, "4 4 app=db")
	})
	rollout.WaitPausedAt(1)
}

func TestTemplateImmutableFieldIsNamedAndTheSetKept(t *testing.T) {
	h := harness.New(t)
	rollout, db := madeFromTemplate(h, "StatefulSet", templateClaims)
	before := db.StatefulSet()

	for field, change := range map[string]string{
		"serviceName":          `resourcePlugin: {config: {serviceName: other}}`,
		"podManagementPolicy":  `resourcePlugin: {config: {podManagementPolicy: Parallel}}`,
		"volumeClaimTemplates": strings.Replace(templateClaims, "1Gi", "2Gi", 1),
	} {
		h.NewRollout("db", templateSpec, templateSteps, templateClaims, change).WaitInvalid(field, "put it back")
		h.NewRollout("db", templateSpec, templateSteps, templateClaims)
		rollout.WaitPhase(harness.Healthy)
	}
	after := db.StatefulSet()
	assert.Equal(t, before.UID, after.UID)
	assert.Equal(t, before.Generation, after.Generation)
}

// The CRD refuses to change a selector, but not to drop it and then give another.
func TestTemplateSelectorIsImmutable(t *testing.T) {
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			h := harness.New(t)
			rollout, _ := madeFromTemplate(h, kind)
			identity := func() string { return h.Kubectl("get", kind, "db", "-o=jsonpath={.metadata.uid} {.spec}") }
			before := identity()

			rollout.Patch(`spec: {selector: null}`)
			rollout.WaitInvalid("selector")
			rollout.Patch(`spec: {selector: {matchLabels: {tier: data}}, template: {metadata: {labels: {tier: data}}}}`)
			rollout.WaitInvalid("spec.selector", "put it back")
			assert.Equal(t, before, identity())
		})
	}
}

func TestTemplateNeverTakesOverAWorkloadOfItsName(t *testing.T) {
	h := harness.New(t)
	set, daemon := h.StatefulSet("db", 1), h.DaemonSet("agent", 1)
	setBefore, daemonBefore := set.StatefulSet(), daemon.DaemonSet()

	for name, plugin := range map[string]string{"db": "statefulset", "agent": "daemonset"} {
		rollout := h.NewRollout(name, templateSpec, templateSteps, "resourcePlugin: {name: "+plugin+"}")
		rollout.WaitInvalid("already exists", "workloadRef")
		rollout.Delete()
	}
	for before, after := range map[metav1.Object]metav1.Object{setBefore: set.StatefulSet(), daemonBefore: daemon.DaemonSet()} {
		assert.Equal(t, before.GetGeneration(), after.GetGeneration())
		assert.Equal(t, before.GetAnnotations(), after.GetAnnotations())
		assert.Empty(t, after.GetOwnerReferences())
		assert.Nil(t, after.GetDeletionTimestamp())
	}
}

func TestTemplateEditToTheWorkloadIsUndone(t *testing.T) {
	h := harness.New(t)
	rollout, db := madeFromTemplate(h, "StatefulSet")

	db.SetImage("v2")
	h.Eventually(func() error {
		return harness.Equal("image", db.StatefulSet().Spec.Template.Spec.Containers[0].Image, "app:v1")
	})
	rollout.WaitPhase(harness.Healthy)
	assert.Empty(t, db.Restarts())

	h.Removing(&db.Pods()[0], &db.Pods()[1])
	h.Kubectl("delete", "statefulset", "db", "--cascade=foreground")
	db.WaitVersions("v1 v1")
	rollout.WaitPhase(harness.Healthy)
}

func TestTemplateThatKubernetesRefusesIsInvalid(t *testing.T) {
	h := harness.New(t)
	rollout := h.NewRollout("db", templateSpec, templateSteps, `resourcePlugin: {config: {podManagementPolicy: Sometimes}}`)

	rollout.WaitInvalid("podManagementPolicy", "Sometimes")
	rollout.Patch(`spec: {resourcePlugin: {config: null}}`)
	rollout.WaitPhase(harness.Healthy)
}

func TestTemplateWorkloadCanBeHandedToItsUser(t *testing.T) {
	const toReference = `spec: {template: null, selector: null, replicas: null, resourcePlugin: {workloadRef: ` + referenceToDB + `}}`
	for name, handOver := range map[string]func(*harness.H, *harness.Rollout){
		"orphaned": func(h *harness.H, _ *harness.Rollout) { h.Kubectl("delete", "rollout", "db", "--cascade=orphan") },
		"referenced": func(_ *harness.H, rollout *harness.Rollout) {
			rollout.Patch(toReference)
			rollout.WaitPhase(harness.Healthy)
			rollout.Delete()
		},
		"referenced and deleted at once": func(_ *harness.H, rollout *harness.Rollout) {
			rollout.Patch(toReference)
			rollout.Delete()
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			rollout, db := madeFromTemplate(h, "StatefulSet")

			handOver(h, rollout)
			db.StaysVersions("v1 v1", templateQuiet)
			set := db.StatefulSet()
			require.Empty(t, set.OwnerReferences)
			assert.NotContains(t, set.Labels, api.ManagedLabel)
			assert.Empty(t, db.Restarts())
		})
	}
}
