package hazards

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// setFromTemplate is a Rollout that makes a Parallel StatefulSet "db" on app:v1.
func setFromTemplate(h *harness.H, replicas int, spec ...string) (*harness.Rollout, *harness.Workload) {
	h.T.Helper()
	base := fmt.Sprintf(`{replicas: %d, resourcePlugin: {name: statefulset, config: {podManagementPolicy: Parallel}}, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "app:v1"}]}}, strategy: {%s}}`, replicas, harness.PausingAt(75))
	return h.NewRollout("db", append([]string{base}, spec...)...), h.Workload("StatefulSet", "db")
}

// imagesRun lists the image of each pod that has had this name, in order.
func imagesRun(h *harness.H, name string) []string {
	var images []string
	var last types.UID
	for _, change := range h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && pod.Name == name && pod.UID != last {
			images, last = append(images, pod.Spec.Containers[0].Image), pod.UID
		}
	}
	return images
}

// loseSetPod deletes a pod, and requires its first successor to have this version.
func loseSetPod(h *harness.H, name, version string) {
	h.T.Helper()
	before := len(imagesRun(h, name))
	h.DeletePod(name)
	h.Eventually(func() error { return harness.Equal(name+" has a successor", len(imagesRun(h, name)) > before, true) })
	assert.Equal(h.T, "app:"+version, imagesRun(h, name)[before], "the successor of "+name)
}

// requireNoDowngrade relies on versions that sort in the order in which they are set.
func requireNoDowngrade(h *harness.H, db *harness.Workload) {
	h.T.Helper()
	for _, pod := range db.Pods() {
		assert.IsNonDecreasing(h.T, imagesRun(h, pod.Name), pod.Name)
	}
}

// waitForPin waits until the StatefulSet controller has seen that this pod's revision is the current one.
func waitForPin(h *harness.H, db *harness.Workload, pod string) {
	h.T.Helper()
	h.Eventually(func() error {
		set := db.StatefulSet()
		return errors.Join(harness.Equal("observed generation", set.Status.ObservedGeneration, set.Generation),
			harness.Equal("current revision", set.Status.CurrentRevision, "db-"+guarantee.Revision(h.Pod(pod))))
	})
}

func TestOneWaySecondChangeUnderABudget(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 4, harness.Parallel, func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64) })
	h.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: quorum}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}}`)
	rollout := harness.PausedCanary(db, 75, oneWay)

	db.SetImage("v3")
	rollout.WaitPausedAt(1)
	db.WaitVersions("v1 v3 v3 v3")
	loseSetPod(h, "db-0", "v1")
	requireNoDowngrade(h, db)
}

func TestOneWayBrokenSecondChange(t *testing.T) {
	const broken = "v3-neverready"
	for name, secondChange := range map[string]func(*harness.H) *harness.Workload{
		"made from the template": func(h *harness.H) *harness.Workload {
			rollout, db := setFromTemplate(h, 4, oneWay)
			rollout.WaitPhase(harness.Healthy)
			rollout.SetImage("v2")
			rollout.WaitPausedAt(1)
			rollout.SetImage(broken)
			db.WaitVersions("v1 v2 v2 " + broken + "!")
			return db
		},
		"referenced and aborted": func(h *harness.H) *harness.Workload {
			db := h.StatefulSet("db", 4, harness.Parallel)
			rollout := harness.PausedCanary(db, 75, oneWay)
			db.SetImage(broken)
			rollout.WaitMessage("db-3", "ready")
			rollout.Abort()
			rollout.WaitPhase(harness.Degraded, "3 of 4 pods stay off")
			rollout.WaitEvent("UpgradePossible", "db-0")
			return db
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := secondChange(h)
			loseSetPod(h, "db-1", "v2")
			db.WaitVersions("v1 v2 v2 " + broken + "!")
			requireNoDowngrade(h, db)
		})
	}
}

func TestOneWayOutlivesItsRollout(t *testing.T) {
	for name, letGo := range map[string]func(*harness.H, *harness.Rollout){
		"deleted": func(_ *harness.H, rollout *harness.Rollout) { rollout.Delete() },
		"deleted with a bad config": func(_ *harness.H, rollout *harness.Rollout) {
			rollout.Patch("spec: {resourcePlugin: {config: {onAbort: 7}}}")
			rollout.WaitInvalid("onAbort")
			rollout.Delete()
		},
		"given another workload and config": func(h *harness.H, rollout *harness.Rollout) {
			h.StatefulSet("cache", 1)
			rollout.Patch("spec: {resourcePlugin: {workloadRef: {name: cache}, config: null}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 2, harness.Parallel)
			rollout := harness.PausedCanary(db, 50, oneWay)
			rollout.Abort()
			rollout.WaitPhase(harness.Degraded)
			letGo(h, rollout)
			rollout.WaitEvent("HoldLeftOn")

			loseSetPod(h, "db-1", "v2")
			loseSetPod(h, "db-0", "v1")
			db.WaitVersions("v1 v2")
		})
	}
}

func TestOneWayIsTakenOverByTheNextRollout(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 2, harness.Parallel)
	original := db.StatefulSet().Spec.UpdateStrategy
	harness.PausedCanary(db, 50, oneWay).Delete()

	rollout := db.NewRollout(harness.PausingAt(50), oneWay)
	rollout.WaitPausedAt(1)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	rollout.Delete()
	assert.Equal(t, original, db.StatefulSet().Spec.UpdateStrategy)
	assert.Empty(t, db.StatefulSet().Annotations)
	assert.Equal(t, map[string]int{"db-0": 1, "db-1": 1}, db.Restarts())
}

func TestOneWaySecondChangeWithABadKey(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := harness.PausedCanary(db, 67, oneWay)
	rollout.Patch("spec: {resourcePlugin: {config: {colour: red}}}")
	rollout.WaitInvalid("colour")

	letGo := h.Linger("db-2")
	db.SetImage("v3")
	h.Eventually(func() error {
		return harness.Equal("partition", *db.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition >= 2, true)
	})
	letGo()
	h.Eventually(func() error { return harness.Equal("ready pods", db.StatefulSet().Status.ReadyReplicas, 3) })
	loseSetPod(h, "db-1", "v2")
	requireNoDowngrade(h, db)
}

func TestOneWayWithOneReplica(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 1)
	rollout := harness.PausedCanary(db, 100, oneWay)
	rollout.Abort()
	rollout.WaitPhase(harness.Degraded)
	loseSetPod(h, "db-0", "v2")
	db.WaitVersions("v2")

	db.Scale(0)
	db.WaitVersions("")
	db.Scale(1)
	db.WaitVersions("v2")
	requireNoDowngrade(h, db)
}

func TestOneWayThroughScalingARestartAndAnUndoneHold(t *testing.T) {
	h := harness.New(t)
	db := h.StatefulSet("db", 3, harness.Parallel)
	rollout := harness.PausedCanary(db, 34, oneWay)
	rollout.Abort()
	rollout.WaitPhase(harness.Degraded)

	db.Scale(2)
	db.WaitVersions("v1 v1")
	db.Patch("spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}")
	h.Eventually(func() error { return harness.Equal("type", db.StatefulSet().Spec.UpdateStrategy.Type, "RollingUpdate") })
	db.Scale(3)
	db.WaitVersions("v1 v1 v2")

	rollout.Retry()
	rollout.WaitPausedAt(1)
	h.Eventually(func() error {
		return harness.Equal("a second has passed", time.Since(h.Pod("db-2").CreationTimestamp.Time) > time.Second, true)
	})
	rollout.Restart()
	h.Eventually(func() error { return harness.Equal("restarts of db-0", db.Restarts()["db-0"], 1) })
	db.WaitVersions("v1 v1 v2")
	requireNoDowngrade(h, db)
}

func TestABrokenPodIsReplacedOutOfTurnByAPin(t *testing.T) {
	for name, c := range map[string]struct{ config, pinned, lostPod, comesBackOn string }{
		"the pin goes back":   {"{}", "db-1", "db-1", "v1"},
		"one-way it stays on": {oneWay, "db-0", "db-0", "v2-neverready"},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			db := h.StatefulSet("db", 2, harness.Parallel)
			db.Rollout(harness.PausingAt(100), c.config)
			h.SetPodState("db-0", kubelet.Unready)
			db.SetImage("v2-neverready")
			generation := db.StatefulSet().Generation
			db.WaitVersions("v2-neverready! v1")
			assert.Equal(t, generation, db.StatefulSet().Generation, "the spec is not written")

			waitForPin(h, db, c.pinned)
			loseSetPod(h, c.lostPod, c.comesBackOn)
		})
	}
}
