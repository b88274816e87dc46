package cli_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/ourcli"
)

// requireReleased checks that the workload's Rollout is gone, and that the workload is Kubernetes' again.
func requireServicesRestored(h *harness.H, app string, names ...string) {
	h.T.Helper()
	for _, name := range names {
		assert.Equal(h.T, fmt.Sprintf(`{"app":%q}`, app), h.Kubectl("get", "service", name, "-o", "jsonpath={.spec.selector}{.metadata.annotations}{.metadata.labels}"))
	}
}

func TestStatusAndReleaseWithTheControllerDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	db := h.StatefulSet("db", 2, harness.Parallel)
	h.Service("stable", "db")
	h.Service("canary", "db")
	h.MustServe("stable")
	rollout := db.Rollout(`canary: {stableService: stable, canaryService: canary, stableMetadata: {labels: {role: stable}}, steps: [{pause: {}}]}`)
	made := h.NewRollout("made", "resourcePlugin: {name: statefulset}\nstrategy: {canary: {}}", ourcli.TwoPods("made"))
	made.WaitPhase(harness.Healthy)
	h.Eventually(func() error { return harness.Equal("role", h.Pod("db-0").Labels["role"], "stable") })
	controller.Kill()

	assert.Equal(t, "Healthy\n", ourcli.Run(h, "status", "db"))
	ourcli.Run(h, "set", "image", "db", "app=app:v2")
	require.Equal(t, harness.Healthy, rollout.Get().Status.Phase)
	assert.Equal(t, "Progressing - waiting for the controller to see the latest change to StatefulSet db\nError: Rollout status watch exceeded timeout\n",
		ourcli.Fail(h, "status", "db", "--timeout=1s"))
	ourcli.Run(h, "set", "image", "made", "app=app:v2")
	assert.Contains(t, ourcli.Run(h, "status", "made", "--watch=false"), "Progressing")

	ourcli.RequireAll(h, ourcli.Fail(h, "release", "db"), "nothing was changed", "2 of 2 pods", "--force")
	require.Nil(t, rollout.Get().DeletionTimestamp)
	ourcli.Run(h, "undo", "db")
	assert.Contains(t, ourcli.Run(h, "release", "db"), "rollout \"db\" deleted\nstatefulset \"db\" released\n")
	ourcli.RequireReleased(h, db)
	requireServicesRestored(h, "db", "stable", "canary")
	assert.NotContains(t, h.Pod("db-0").Labels, "role")

	// A plain deletion is stuck on the finalizer.
	h.Kubectl("delete", "rollout", "made", "--wait=false")
	ourcli.Run(h, "release", "made")
	orphan := h.Workload("StatefulSet", "made")
	ourcli.RequireReleased(h, orphan)
	orphan.StaysVersions("v1 v1", time.Second)
	assert.Empty(t, orphan.Restarts())
	assert.Empty(t, db.Restarts())
}

func TestReleaseMidUpdateWithTheControllerDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	cache := h.StatefulSet("cache", 2, harness.Parallel, harness.WithClaims)
	agent := h.DaemonSet("agent", 2, func(set *appsv1.DaemonSet) {
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("50%"))}
	})
	original := agent.DaemonSet().Spec.UpdateStrategy
	h.Service("active", "cache")
	h.Service("preview", "cache")
	blueGreen := cache.Rollout(`blueGreen: {activeService: active, previewService: preview, scaleDownDelaySeconds: 600}`, `resourcePlugin: {config: {blueGreen: sideBySide}}`)
	canary := agent.Rollout(halfThenPause)
	cache.SetImage("v2")
	agent.SetImage("v2")
	canary.WaitPausedAt(1)
	blueGreen.WaitMessage("scaleDownDelaySeconds")
	h.WaitEndpoints("active", "cache-preview-0", "cache-preview-1")
	controller.Kill()
	ourcli.RequireAll(h, ourcli.Tree(h, blueGreen.Name), "cache-preview StatefulSet ✔ Healthy AGE active app:v2", "cache-preview-1 Pod")

	ourcli.Run(h, "release", "cache", "--force")
	ourcli.RequireReleased(h, cache)
	requireServicesRestored(h, "cache", "active", "preview")
	h.Eventually(func() error {
		return harness.Equal("sets and claims", h.Kubectl("get", "statefulsets,pvc", "-o", "jsonpath={.items[*].metadata.name}"), "cache data-cache-0 data-cache-1")
	})
	assert.Contains(t, ourcli.Fail(h, "release", "agent"), "1 of 2 pods")
	// The stable template needs no force, though a pod must move back to it.
	ourcli.Run(h, "undo", "agent")
	ourcli.Run(h, "release", "agent")
	ourcli.RequireReleased(h, agent)
	assert.Equal(t, original, agent.DaemonSet().Spec.UpdateStrategy)
	cache.WaitVersions("v2 v2")
	agent.WaitVersions("v1 v1")
}

func TestReleaseOfWhatIsLeftBehind(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	db := h.StatefulSet("db", 1)
	bystander := h.StatefulSet("db-preview", 1)
	rollout := db.Rollout(halfThenPause)
	h.NewRollout("rival", "resourcePlugin: {name: statefulset, "+ourcli.ReferenceTo("db")+"}\nstrategy: {canary: {}}").WaitInvalid("already managed")
	controller.Kill()

	held := db.StatefulSet().ResourceVersion
	assert.Equal(t, "rollout \"rival\" deleted\n", ourcli.Run(h, "release", "rival", "--force"))
	assert.Equal(t, held, db.StatefulSet().ResourceVersion, "the workload is another Rollout's")

	rollout.Patch("metadata: {finalizers: null}")
	rollout.Delete()
	assert.Equal(t, "statefulset \"db\" released\n", ourcli.Run(h, "release", "db"))
	ourcli.RequireReleased(h, db)
	assert.Nil(t, bystander.StatefulSet().DeletionTimestamp)
	assert.Contains(t, ourcli.Fail(h, "release", "db"), `"db" not found`)
}

func TestForcedReleaseBesideTheController(t *testing.T) {
	h := harness.New(t)
	h.Service("stable", "db")
	db := h.Workload("StatefulSet", "db")
	rollout := h.NewRollout("db", ourcli.TwoPods("db"), "resourcePlugin: {name: statefulset}\nstrategy: {canary: {stableService: stable, steps: [{setWeight: 50}, {pause: {}}]}}")
	rollout.WaitPhase(harness.Healthy)
	uid := db.StatefulSet().UID
	rollout.SetImage("v2")
	rollout.WaitPausedAt(1)

	ourcli.Run(h, "release", "db", "--force")
	db.WaitVersions("v2 v2")
	ourcli.RequireReleased(h, db)
	requireServicesRestored(h, "db", "stable")
	assert.Equal(t, uid, db.StatefulSet().UID)

	// The update is over, so the next Rollout has nothing to resume.
	db.Rollout("canary: {steps: [{setWeight: 50}, {pause: {}}]}")
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())
}

// The Rollout is put as a controller would have left it. Its instance id keeps the running one away.
func TestReleaseOfAnotherPluginsRollout(t *testing.T) {
	h := harness.New(t)
	h.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: destinationrules.networking.istio.io}
spec:
  group: networking.istio.io
  scope: Namespaced
  names: {kind: DestinationRule, plural: destinationrules}
  versions: [{name: v1alpha3, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`)
	uid := h.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: fleet
  labels: {%s: stopped}
  annotations: {%s: '{"plugin":"acme/fleet","name":"fleet","fromTemplate":true}'}
  finalizers: [%s]
spec:
  resourcePlugin: {name: acme/fleet}
  strategy: {canary: {trafficRouting: {istio: {destinationRule: {name: fleet, stableSubsetName: stable, canarySubsetName: canary}}}}}`,
		v1alpha1.LabelKeyControllerInstanceID, api.ClaimAnnotation, api.Finalizer))[0].GetUID()
	h.Apply(fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: made, ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: fleet, uid: %q}]}
---
apiVersion: networking.istio.io/v1alpha3
kind: DestinationRule
metadata: {name: fleet, annotations: {%s: fleet}}
spec: {subsets: [{name: stable, labels: {app: fleet, rollouts-pod-template-hash: a}}]}`, uid, v1alpha1.ManagedByRolloutsKey))

	ourcli.RequireAll(h, ourcli.Fail(h, "release", "fleet"), "nothing was changed", `plugin "acme/fleet"`, "--force")
	assert.Contains(t, ourcli.Run(h, "release", "fleet", "--force"), "is still there")
	h.Eventually(func() error {
		return harness.Equal("the Rollout", h.Kubectl("get", "rollout", "fleet", "--ignore-not-found"), "")
	})
	assert.Empty(t, h.Kubectl("get", "configmap", "made", "-o", "jsonpath={.metadata.ownerReferences}"))
	assert.Equal(t, `{"app":"fleet"}`, h.Kubectl("get", "destinationrules.networking.istio.io", "fleet", "-o", "jsonpath={.spec.subsets[0].labels}"))
}

func TestReleaseWarnsOfADestinationRuleThatItCannotFind(t *testing.T) {
	h := harness.New(t)
	h.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: db, labels: {%s: stopped}}
spec:
  resourcePlugin: {name: statefulset, %s}
  strategy: {canary: {trafficRouting: {istio: {destinationRule: {name: absent, stableSubsetName: stable, canarySubsetName: canary}}}}}`,
		v1alpha1.LabelKeyControllerInstanceID, ourcli.ReferenceTo("db")))

	ourcli.RequireAll(h, ourcli.Run(h, "release", "db"), `rollout "db" deleted`, `Warning: DestinationRule "absent" was not found`)
}
