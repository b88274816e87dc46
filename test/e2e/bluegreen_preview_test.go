package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// previewedSet returns a set with claims, its side-by-side Rollout, and the preview set that an update will make.
func previewedSet(h *harness.H, replicas int32, fields ...string) (db *harness.Workload, rollout *harness.Rollout, preview *harness.Workload) {
	h.T.Helper()
	db = h.StatefulSet("db", replicas, harness.Parallel, harness.WithClaims)
	rollout = db.Rollout(blueGreenStrategy(h, fields...), `resourcePlugin: {config: {blueGreen: sideBySide}}`)
	return db, rollout, h.Workload("StatefulSet", "db-preview")
}

// previewGone waits until the user's set, and these claims, are the only ones.
func previewGone(h *harness.H, claims ...string) {
	h.T.Helper()
	h.Eventually(func() error {
		sets, setsErr := h.Kube.AppsV1().StatefulSets(h.Namespace).List(h.Ctx, metav1.ListOptions{})
		found, claimsErr := h.Kube.CoreV1().PersistentVolumeClaims(h.Namespace).List(h.Ctx, metav1.ListOptions{})
		require.NoError(h.T, errors.Join(setsErr, claimsErr))
		var names []string
		for _, claim := range found.Items {
			names = append(names, claim.Name)
		}
		return errors.Join(harness.Equal("sets", len(sets.Items), 1), harness.Equal("claims", fmt.Sprint(names), fmt.Sprint(claims)))
	})
}

func previewClaimUID(h *harness.H) types.UID {
	claim, err := h.Kube.CoreV1().PersistentVolumeClaims(h.Namespace).Get(h.Ctx, "data-db-preview-0", metav1.GetOptions{})
	require.NoError(h.T, err)
	return claim.UID
}

func TestBlueGreenSideBySide(t *testing.T) {
	h := harness.New(t)
	db, rollout, preview := previewedSet(h, 2, blueGreenManual, "previewReplicaCount: 1", blueGreenAfter, blueGreenRoles)
	uid := db.StatefulSet().UID

	db.SetImage("v2")
	blueGreenPaused(rollout)
	assert.Equal(t, "v2", preview.Versions())
	h.WaitEndpoints("preview", "db-preview-0")
	blueGreenLabels(h, preview, "preview")

	rollout.Promote()
	verdictAwaited(h, rollout)
	h.WaitEndpoints("active", "db-preview-0", "db-preview-1")
	blueGreenLabels(h, preview, "active,active")
	assert.Empty(t, db.Restarts())

	verdictPass(h, rollout)
	status := rollout.WaitPhase(harness.Healthy).Status
	assert.Equal(t, "v2 v2", db.Versions())
	assert.Equal(t, uid, db.StatefulSet().UID)
	assert.Equal(t, []string{status.StableRS, status.StableRS}, []string{status.BlueGreen.ActiveSelector, status.BlueGreen.PreviewSelector})
	previewGone(h, "data-db-0", "data-db-1")
	blueGreenServed(h, "active", "db/v1", "db-preview/v2", "db/v2")
	blueGreenServed(h, "preview", "db/v1", "db-preview/v2", "db/v2")
}

func TestBlueGreenFailedPromotionRestartsNoOldPod(t *testing.T) {
	h := harness.New(t)
	db, rollout, _ := previewedSet(h, 2, "scaleDownDelaySeconds: 0", blueGreenAfter)

	db.SetImage("v2")
	verdictFail(h, rollout)
	previewGone(h, "data-db-0", "data-db-1")
	blueGreenServed(h, "active", "db/v1", "db-preview/v2", "db/v1")
	assert.Empty(t, db.Restarts())
}

func TestBlueGreenNewerRevisionGetsAFreshPreview(t *testing.T) {
	h := harness.New(t)
	db, rollout, preview := previewedSet(h, 1, "scaleDownDelaySeconds: 600")
	db.SetImage("v2")
	rollout.WaitMessage("scaleDownDelaySeconds")
	claim := previewClaimUID(h)

	db.SetImage("v3")
	preview.WaitVersions("v3")
	assert.NotEqual(t, claim, previewClaimUID(h))
	rollout.WaitMessage("scaleDownDelaySeconds")
	rollout.PromoteFull()
	rollout.WaitPhase(harness.Healthy)

	previewGone(h, "data-db-0")
	blueGreenServed(h, "active", "db/v1", "db-preview/v2", "db/v1", "db-preview/v3", "db/v3")
	assert.Equal(t, map[string]int{"db-0": 1}, db.Restarts())
}

func TestBlueGreenAbortWhileTheOriginalIsUpdated(t *testing.T) {
	for onAbort, want := range map[string]struct{ pods, served string }{"rollback": {"v1", "db/v1"}, "hold": {"v2", "db/v2"}} {
		t.Run(onAbort, func(t *testing.T) {
			h := harness.New(t)
			db, rollout, _ := previewedSet(h, 1, blueGreenManual)
			db.SetImage("v2")
			blueGreenPaused(rollout)
			rollout.Patch("spec: {resourcePlugin: {config: {onAbort: " + onAbort + "}}}")
			// The old pod lingers, which keeps the update where it is.
			letGo := h.Linger("db-0")
			rollout.Promote()
			db.WaitVersions("v1!")

			rollout.Abort()
			rollout.WaitPhase(harness.Degraded)
			letGo()
			previewGone(h, "data-db-0")
			db.WaitVersions(want.pods)
			blueGreenServed(h, "active", "db/v1", "db-preview/v2", want.served)
		})
	}
}

func TestBlueGreenDeletedRolloutTakesItsServingPreviewAlong(t *testing.T) {
	h := harness.New(t)
	db, rollout, _ := previewedSet(h, 2, "scaleDownDelaySeconds: 600")
	db.SetImage("v2")
	h.WaitEndpoints("active", "db-preview-0", "db-preview-1")

	rollout.Delete()
	previewGone(h, "data-db-0", "data-db-1")
	h.WaitEndpoints("active", "db-0", "db-1")
	assert.NotContains(t, blueGreenReplay(h, "active"), "")
	assert.Empty(t, db.Restarts())
}

func TestBlueGreenPreviewIsRemovedAcrossARestart(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	db, rollout, preview := previewedSet(h, 1, blueGreenManual)

	// Each time the controller dies after deleting the set, and before it can delete the claim.
	dieDuring := func(action func()) {
		blueGreenPaused(rollout)
		letGo := h.Linger("db-preview-0")
		action()
		preview.WaitVersions("v2!")
		controller.Kill()
		letGo()
		previewGone(h, "data-db-0", "data-db-preview-0")
		require.NoError(t, controller.Restart())
		previewGone(h, "data-db-0")
	}
	db.SetImage("v2")
	dieDuring(rollout.Abort)
	rollout.Retry()
	dieDuring(func() { h.Kubectl("delete", "rollout", "db", "--wait=false") })
	assert.Empty(t, db.Restarts())
}

func TestBlueGreenLeavesAloneWhatOnlyHasThePreviewsName(t *testing.T) {
	h := harness.New(t)
	foreign := h.StatefulSet("db-preview", 1, harness.WithClaims, func(set *appsv1.StatefulSet) { set.Spec.ServiceName = "other" })
	before, claim := foreign.StatefulSet(), previewClaimUID(h)
	db, rollout, _ := previewedSet(h, 1, blueGreenManual)

	db.SetImage("v2")
	rollout.WaitMessage(`StatefulSet "db-preview"`, "left alone")
	rollout.WaitEvent("PreviewNameTaken", "StatefulSet")
	rollout.Abort()
	rollout.WaitPhase(harness.Degraded)
	foreign.StaysVersions("v1", blueGreenQuiet)
	assert.Equal(t, before.Spec, foreign.StatefulSet().Spec)

	h.Kubectl("delete", "statefulset", "db-preview")
	rollout.Retry()
	rollout.WaitMessage(`PersistentVolumeClaim "data-db-preview-0"`, "left alone")
	rollout.Delete()
	previewGone(h, "data-db-0", "data-db-preview-0")
	assert.Equal(t, claim, previewClaimUID(h))
}

func TestBlueGreenPreviewStartsOnceTheNameIsFree(t *testing.T) {
	h := harness.New(t)
	h.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-preview-0}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	db, rollout, preview := previewedSet(h, 1, blueGreenManual)
	db.SetImage("v2")
	rollout.WaitEvent("PreviewNameTaken", "data-db-preview-0")

	h.Kubectl("delete", "pvc", "data-db-preview-0")
	preview.WaitVersions("v2")
	db.Scale(2)
	preview.WaitVersions("v2 v2")
	db.WaitVersions("v1 v1")
}
