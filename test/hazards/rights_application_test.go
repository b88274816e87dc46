package hazards

import (
	"fmt"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// rightsBlock makes no call, so it works with pods that nothing listens in.
const rightsBlock = "application: {leader: {matchLabels: {role: primary}}}"

func mayUpdate(names string) string {
	return "{apiGroups: [apps], resources: [statefulsets], resourceNames: [" + names + "], verbs: [update]}"
}

// applyUnserved stores an object whose instance id keeps the controller away.
func applyUnserved(h *harness.H, kind, name, metadata, spec string) {
	h.T.Helper()
	h.Apply(fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: %s\nmetadata: {name: %s, labels: {%s: nobody}, %s}\nspec: {strategy: {canary: {}}, %s}",
		kind, name, v1alpha1.LabelKeyControllerInstanceID, metadata, spec))
}

func TestChangingTheApplicationNeedsTheRightToUpdateTheWorkload(t *testing.T) {
	h := harness.New(t)
	users := []rightsUser{
		newRightsUser(h, "rollouts-only", ""),
		newRightsUser(h, "creator", "{apiGroups: [apps], resources: [statefulsets], verbs: [create]}"),
		newRightsUser(h, "db", mayUpdate("db")),
		newRightsUser(h, "own", mayUpdate("own")),
	}
	both := newRightsUser(h, "both", mayUpdate("db, own"))
	exempt := newRightsUser(h, "exempt", "{apiGroups: [resourceplugin.argoproj.io], resources: [workloads], verbs: [manage]}")
	claimOn := func(name string) string {
		return fmt.Sprintf(`annotations: {%s: '{"plugin":"statefulset","apiVersion":"apps/v1","kind":"StatefulSet","name":%q}'}`, api.ClaimAnnotation, name)
	}
	const block = "application: {preset: redis, checks: [{name: a, tcp: {send: PING}}]}"
	applyUnserved(h, "Rollout", "bare", "", "resourcePlugin: {name: statefulset, "+rightsRef+"}")
	applyUnserved(h, "Rollout", "nested", claimOn("db"), "resourcePlugin: {name: statefulset, "+block+", "+rightsRef+"}")
	applyUnserved(h, "Rollout", "plain", "", "resourcePlugin: {name: statefulset, "+block+"}, "+rightsRef)
	applyUnserved(h, "Rollout", "own", "", "resourcePlugin: {name: statefulset, "+block+"}, "+rightsTemplate)
	applyUnserved(h, "Rollout", "unnamed", claimOn("db"), "resourcePlugin: {name: statefulset, "+block+"}")
	applyUnserved(h, "Rollout", "moving", claimOn("own"), "resourcePlugin: {name: statefulset, "+block+", "+rightsRef+"}")
	applyUnserved(h, "RolloutPlugin", "short", "", "plugin: {name: statefulset, "+block+"}, "+rightsRef)

	for _, c := range []struct{ kind, name, field, allowed, refusal string }{
		{"Rollout", "nested", "resourcePlugin", "db", `"db"`},
		{"Rollout", "plain", "resourcePlugin", "db", `"db"`},
		{"Rollout", "own", "resourcePlugin", "own", `"own"`},
		{"Rollout", "unnamed", "resourcePlugin", "db", `"db"`},
		{"Rollout", "moving", "resourcePlugin", "", `"db", and to update statefulsets.apps "own"`},
		{"RolloutPlugin", "short", "plugin", "db", `"db"`},
	} {
		patchOf := func(fields string) string { return fmt.Sprintf("spec: {%s: {%s}}", c.field, fields) }
		assert.NoError(t, users[0].tryPatch(c.kind, c.name, patchOf(block+", config: {onAbort: hold}")), c.name)
		for _, change := range []string{"null", "{preset: etcd}", "{checks: [{name: a, tcp: {send: QUIT}}]}", "{after: []}", "{connection: {secretName: db}}"} {
			patch := patchOf("application: " + change)
			assert.NoError(t, both.tryPatch(c.kind, c.name, patch), c.name+": "+patch)
			assert.NoError(t, exempt.tryPatch(c.kind, c.name, patch), c.name+": "+patch)
			for _, user := range users {
				if err, about := user.tryPatch(c.kind, c.name, patch), user.name+", "+c.name+": "+patch; user.name == c.allowed {
					assert.NoError(t, err, about)
				} else {
					rightsRefused(t, err, fmt.Sprintf("to change the application block, user %q needs the right in namespace %q to update statefulsets.apps %s", user.name, h.Namespace, c.refusal), about)
				}
			}
		}
	}
	adding := "spec: {resourcePlugin: {" + block + "}}"
	rightsRefused(t, users[0].tryPatch("Rollout", "bare", adding), "to change the application block", adding)
	assert.NoError(t, users[2].tryPatch("Rollout", "bare", adding))
	assert.NoError(t, users[1].tryCreate(rightsObject(t, "Rollout", "resourcePlugin: {name: statefulset, "+block+"}, "+rightsTemplate)))
}

func TestOnlyTheControllerWritesTheApplicationsStatus(t *testing.T) {
	h := harness.New(t)
	owner := newRightsUser(h, "owner", `{apiGroups: [apps], resources: ["*"], verbs: ["*"]}`)
	applyUnserved(h, "Rollout", "db", "", "resourcePlugin: {name: statefulset, "+rightsRef+"}")
	applyUnserved(h, "Rollout", "ordinary", "", rightsTemplate)
	const refusal = "status.resourcePlugin.application is the controller's"
	patchOf := func(value string) string { return "status: {resourcePlugin: {application: " + value + "}}" }
	stored := patchOf("{lastValid: {preset: redis}, turns: [{pod: db-0, stage: After}]}")

	for _, name := range []string{"db", "ordinary"} {
		rightsRefused(t, owner.tryPatch("Rollout", name, stored, "status"), refusal, name)
		assert.NoError(t, owner.tryPatch("Rollout", name, "status: {abort: true}", "status"))
	}
	h.Patch(v1alpha1.RolloutGVR, "db", stored, "status")
	for _, patch := range []string{patchOf("null"), patchOf("{lastValid: {preset: etcd}}"), patchOf("{turns: [{pod: db-1, stage: After}]}"), "status: {resourcePlugin: null}", "status: null"} {
		rightsRefused(t, owner.tryPatch("Rollout", "db", patch, "status"), refusal, patch)
	}
	assert.NoError(t, owner.tryPatch("Rollout", "db", stored, "status"))

	// A write to the Rollout itself is let through, since the API server keeps the status out of it.
	rollouts := owner.resource("Rollout")
	object, err := rollouts.Get(h.Ctx, "db", metav1.GetOptions{})
	require.NoError(t, err)
	presetPath := []string{"status", "resourcePlugin", "application", "lastValid", "preset"}
	require.NoError(t, unstructured.SetNestedField(object.Object, "etcd", presetPath...))
	updated, err := rollouts.Update(h.Ctx, object, metav1.UpdateOptions{})
	require.NoError(t, err)
	preset, _, _ := unstructured.NestedString(updated.Object, presetPath...)
	assert.Equal(t, "redis", preset)
	object.SetName("copy")
	object.SetResourceVersion("")
	created, err := rollouts.Create(h.Ctx, object, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.NotContains(t, created.Object, "status")
}

func TestCommandsOnARolloutWithAnApplicationNeedNoFurtherRight(t *testing.T) {
	h := harness.New(t)
	user, db := newRightsUser(h, "rollouts-only", ""), h.StatefulSet("db", 2)
	manifest := rightsManifest("Rollout", "db", "resourcePlugin: {name: statefulset, "+rightsBlock+", "+rightsRef+"}")
	h.Apply(manifest)
	rollout, as := h.Rollout("db"), "--as="+user.name
	rollout.WaitPhase(harness.Healthy)
	h.Kubectl("apply", as, "--filename", rightsFile(t, manifest))

	db.SetImage("v2")
	for _, program := range []string{cluster.ReleasedCLI, cluster.OurCLI} {
		require.NotNil(t, rollout.WaitPausedAt(1).PluginStatus.Application, "the controller has written its part of the status")
		output, err := h.Run(program, "abort", "db", as)
		require.NoError(t, err, output)
		db.WaitVersions("v1 v1")
		h.CLI("retry", "rollout", "db", as)
	}
	rollout.WaitPausedAt(1)
	h.CLI("promote", "db", as)
	db.WaitVersions("v2 v2")
	db.SetImage("v3")
	db.WaitVersions("v2 v3")
	rollout.WaitPausedAt(1)
	h.CLI("promote", "--full", "db", as)
	db.WaitVersions("v3 v3")
	h.Kubectl("delete", "rollout", "db", as)
}
