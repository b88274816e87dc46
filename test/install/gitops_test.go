package install

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// kind is a workload's kind, with an update strategy that fights its hold and one that does not.
type kind struct{ name, fighting, field, harmless string }

var (
	statefulSet = kind{"StatefulSet", "{type: RollingUpdate, rollingUpdate: {partition: 0}}", "spec.updateStrategy.rollingUpdate.partition", "{type: RollingUpdate}"}
	daemonSet   = kind{"DaemonSet", "{type: RollingUpdate}", "spec.updateStrategy.type", "{rollingUpdate: {maxUnavailable: 1}}"}

	clientSide = []string{"apply"}
	// Argo CD and Flux force.
	serverSide = []string{"apply", "--server-side", "--force-conflicts", "--field-manager=gitops"}
)

// undeclared is the strategy of a manifest that has none.
const undeclared = ""

// app is a workload of two pods, named db, that is kept in a manifest.
type app struct {
	*harness.Workload
	h       *harness.H
	kind    kind
	command []string
}

// newApp applies the first version and waits for its pods.
func newApp(h *harness.H, k kind, command []string, strategy string) app {
	h.T.Helper()
	a := app{h.Workload(k.name, "db"), h, k, command}
	h.AddNodes(2)
	a.sync("v1", strategy)
	a.WaitVersions("v1 v1")
	return a
}

func (a app) manifest(version, strategy string) string {
	return harness.FileOf(a.h.T, a.Manifest(version, strategy))
}

func (a app) trySync(version, strategy string) (string, error) {
	return a.h.TryKubectl(append(slices.Clone(a.command), "--filename", a.manifest(version, strategy))...)
}

func (a app) sync(version, strategy string) {
	a.h.T.Helper()
	output, err := a.trySync(version, strategy)
	require.NoError(a.h.T, err, output)
}

func (a app) refused(version, strategy string, message ...string) {
	a.h.T.Helper()
	output, err := a.trySync(version, strategy)
	require.Error(a.h.T, err, output)
	require.NoError(a.h.T, harness.Contains("the refusal", output, message...))
}

func (a app) waitHeld() {
	a.h.T.Helper()
	a.h.Eventually(func() error {
		if a.kind == daemonSet {
			return harness.Equal("strategy", a.DaemonSet().Spec.UpdateStrategy.Type, "OnDelete")
		}
		rolling := a.StatefulSet().Spec.UpdateStrategy.RollingUpdate
		return harness.Equal("the partition is above every pod", rolling != nil && *rolling.Partition > 2, true)
	})
}

// waitSettled waits for the workload's own status, which the guard reads.
func (a app) waitSettled() {
	a.h.T.Helper()
	a.h.Eventually(func() error {
		if a.kind == daemonSet {
			set := a.DaemonSet()
			return harness.Equal("settled", set.Status.ObservedGeneration == set.Generation && set.Status.UpdatedNumberScheduled == 2, true)
		}
		set := a.StatefulSet()
		return harness.Equal("settled", set.Status.ObservedGeneration == set.Generation && set.Status.CurrentReplicas == 2 && set.Status.UpdatedReplicas == 2, true)
	})
}

func (a app) waitCanary(rollout *harness.Rollout, version string) {
	a.h.T.Helper()
	a.WaitCount(map[string]int{"v1": 1, version: 1})
	rollout.WaitPausedAt(1)
}

// contest returns the message of the HoldContested condition, or "".
func contest(rollout *api.Rollout) string {
	for _, condition := range rollout.Status.Conditions {
		if condition.Type == v1alpha1.RolloutConditionType("HoldContested") && condition.Status == corev1.ConditionTrue {
			return condition.Message
		}
	}
	return ""
}

func contested(message ...string) func(*api.Rollout) error {
	return func(rollout *api.Rollout) error {
		return harness.Contains("HoldContested", contest(rollout), message...)
	}
}

func uncontested(rollout *api.Rollout) error {
	return harness.Equal("HoldContested", contest(rollout), "")
}

func eachWayToApply(t *testing.T, test func(h *harness.H, k kind, command []string)) {
	t.Parallel()
	for _, k := range []kind{statefulSet, daemonSet} {
		for name, command := range map[string][]string{"client-side": clientSide, "server-side": serverSide} {
			t.Run(k.name+" "+name, func(t *testing.T) { test(served(t), k, command) })
		}
	}
}

func TestManifestWithoutTheField(t *testing.T) {
	eachWayToApply(t, func(h *harness.H, k kind, command []string) {
		db := newApp(h, k, command, k.harmless)
		rollout := db.Rollout(halfThenPause)

		db.sync("v2", k.harmless)
		db.waitCanary(rollout, "v2")
		db.sync("v2", k.harmless)
		db.sync("v3", k.harmless)
		db.waitCanary(rollout, "v3")
		db.sync("v1", k.harmless)
		db.WaitVersions("v1 v1")
		rollout.WaitPhase(harness.Healthy)

		assert.Len(h.T, db.Restarts(), 1, "only the canary may have been replaced")
		for _, state := range recorded[*api.Rollout](h) {
			require.NoError(h.T, uncontested(state))
		}
	})
}

func TestManifestWithTheFieldUntilItIsDropped(t *testing.T) {
	eachWayToApply(t, func(h *harness.H, k kind, command []string) {
		db := newApp(h, k, command, k.fighting)
		rollout := db.Rollout(halfThenPause)
		rollout.Wait(contested(k.field, "apply dist/hold-policy.yaml", "remove that field"))
		db.refused("v2", k.fighting, "held by Rollout db", "drop "+k.field, "apply dist/hold-policy.yaml")

		// A sync at rest is harmless, and the hold comes back.
		db.waitSettled()
		db.sync("v1", k.fighting)
		db.waitHeld()

		db.waitSettled()
		db.sync("v1", undeclared)
		db.waitHeld()
		// A server-side apply that drops a field which it no longer owns leaves no trace.
		if slices.Equal(command, clientSide) {
			rollout.Wait(uncontested)
		}
		assert.Empty(h.T, db.Restarts())

		db.sync("v2", undeclared)
		db.waitCanary(rollout, "v2")
		rollout.Wait(uncontested)
		db.refused("v2", k.fighting, "update is pending", "drop "+k.field)

		db.sync("v1", undeclared)
		db.WaitVersions("v1 v1")
		require.NoError(h.T, uncontested(rollout.WaitPhase(harness.Healthy)))
	})
}

func TestWithoutTheGuardTheFieldUndoesTheHold(t *testing.T) {
	eachWayToApply(t, func(h *harness.H, k kind, command []string) {
		h.Exempt(guarantee.Held, "a declared field undoes the hold")
		h.Exempt(guarantee.Counted, "a declared field undoes the hold")
		h.Kubectl("label", "namespace", h.Namespace, "unguarded=true")
		db := newApp(h, k, command, k.fighting)
		rollout := db.Rollout("canary: {steps: [{pause: {}}]}")

		db.sync("v2", k.fighting)
		db.waitHeld()
		rollout.WaitPausedAt(0)
		rollout.Wait(contested(k.field))
	})
}

func TestUnforcedServerSideApplyConflictsWithTheHold(t *testing.T) {
	db := newApp(served(t), statefulSet, []string{"apply", "--server-side"}, statefulSet.fighting)
	db.Rollout(halfThenPause).Wait(contested(statefulSet.field))
	db.refused("v2", statefulSet.fighting, `conflict with "`+api.FieldManager+`"`, statefulSet.field)
}

func TestStatefulSetThatDeclaresOnDelete(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{"client-side": clientSide, "server-side": serverSide} {
		t.Run(name, func(t *testing.T) {
			const onDelete = "{type: OnDelete}"
			db := newApp(served(t), statefulSet, command, onDelete)
			rollout := db.Rollout(halfThenPause)
			rollout.Wait(contested("spec.updateStrategy.type: OnDelete"))
			db.refused("v2", onDelete, "only allowed for updateStrategy 'RollingUpdate'")

			db.waitSettled()
			db.sync("v1", undeclared)
			db.waitHeld()
			db.sync("v2", undeclared)
			db.waitCanary(rollout, "v2")
			rollout.Wait(uncontested)
		})
	}
}

// Helm 3 patches and Argo CD's Replace=true replaces. Neither leaves a manifest on the workload.
func TestWriterWithoutAManifestIsSeenUndoingTheHold(t *testing.T) {
	t.Parallel()
	for name, undo := range map[string]func(app){
		"patch":   func(db app) { db.Patch("spec: {updateStrategy: " + db.kind.fighting + "}") },
		"replace": func(db app) { db.h.Kubectl("replace", "--filename", db.manifest("v1", undeclared)) },
	} {
		t.Run(name, func(t *testing.T) {
			db := newApp(served(t), statefulSet, []string{"create"}, statefulSet.fighting)
			rollout := db.Rollout(halfThenPause)
			require.NoError(t, uncontested(rollout.Get()))

			db.waitSettled()
			undo(db)
			rollout.Wait(contested("another writer", statefulSet.field))
			db.waitHeld()
		})
	}
}

func TestPostSyncCheckIsAdmittedToARestrictedNamespace(t *testing.T) {
	h := served(t)
	h.Kubectl("label", "namespace", h.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	h.Eventually(func() error {
		output, _ := h.TryKubectl("run", "plain", "--image=app:v1", "--dry-run=server")
		return harness.Equal("a plain pod is refused", strings.Contains(output, "violates PodSecurity"), true)
	})
	h.Kubectl("apply", "--filename", filepath.Join(repository(t), "manifests", "gitops", "post-sync-check.yaml"))
	h.Eventually(func() error { return harness.Equal("the Job's pods", len(h.Pods()), 1) })
}

func TestPostSyncCheckWaitsOnTheRollout(t *testing.T) {
	h := served(t)
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(halfThenPause)
	h.Kubectl("apply", "--filename", filepath.Join(repository(t), "manifests", "gitops", "post-sync-check.yaml"))
	job, err := h.Kube.BatchV1().Jobs(h.Namespace).Get(h.Ctx, "db-rollout-check", metav1.GetOptions{})
	require.NoError(t, err)
	pod := job.Spec.Template.Spec
	check := func(args ...string) (string, error) {
		account := "--as=system:serviceaccount:" + h.Namespace + ":" + pod.ServiceAccountName
		return h.Run(cluster.OurCLI, slices.Concat(pod.Containers[0].Args, []string{account}, args)...)
	}
	h.Eventually(func() error { _, err := check(); return err })

	db.SetImage("v2")
	output, err := check("--timeout=1s")
	require.Error(t, err, output)
	assert.Contains(t, output, "exceeded timeout")
	rollout.WaitPausedAt(1)
	assert.Contains(t, h.Kubectl("rollout", "status", "statefulset/db"), "complete", "the workload's own health misleads")

	rollout.Abort()
	output, err = check()
	require.Error(t, err, output)
	assert.Contains(t, output, "degraded")

	db.SetImage("v1")
	output, err = check()
	require.NoError(t, err, output)
	assert.Equal(t, "v1 v1", db.Versions())
}
