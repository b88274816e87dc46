//go:build linux

package nodes

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// waiting is how long an update must be seen to take no pod. It takes one within milliseconds when it may.
const waiting = 5 * time.Second

func TestControllerKilledMidUpdate(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(controllerOptions)
	w := deployEtcd(h)
	rollout := w.Rollout(harness.PausingAt(canaryWeight))
	w.measure("Update, controller killed", func() {
		w.startCanary(rollout, "v1", "v2")
		letGo := h.Linger("etcd-1")
		rollout.Promote()
		w.WaitVersions("v1 v1! v2")
		controller.Kill()
		letGo()
		// The pod may come back on either version, since the kill may have come before the partition moved.
		h.Eventually(func() error { return harness.Equal("ready pods", w.Count()["v1"]+w.Count()["v2"], w.size) })
		w.StaysVersions(w.Versions(), waiting)
		assert.Equal(t, "v1", harness.Version(*h.Pod("etcd-0")))

		require.NoError(t, controller.Restart())
		rollout.WaitPhase(harness.Healthy)
		w.waitAll("v2")
	})
}

// This test and the next are serial, because they take a node from every workload.
func TestNodeDrainedMidUpdate(t *testing.T) {
	h := harness.Serial(t)
	w := deployEtcd(h)
	rollout := w.Rollout(harness.PausingAt(canaryWeight))
	node := h.Pod("etcd-0").Spec.NodeName
	t.Cleanup(func() { h.Kubectl("uncordon", node) })
	w.measure("Update, node drained", func() {
		w.startCanary(rollout, "v1", "v2")
		h.Removing(h.Pod("etcd-0"))
		h.Kubectl("drain", node, "--ignore-daemonsets")
		// Its volume is on that node, so the pod cannot start elsewhere.
		w.WaitVersions("v1! v1 v2")
		rollout.Promote()
		rollout.WaitMessage("etcd-0")
		h.Stays(waiting, func() error { return harness.Equal("etcd-1", harness.Version(*h.Pod("etcd-1")), "v1") })

		h.Kubectl("uncordon", node)
		rollout.WaitPhase(harness.Healthy)
		w.waitAll("v2")
	})
}

func TestNodeFailsMidUpdate(t *testing.T) {
	h := harness.Serial(t)
	w := deployEtcd(h)
	rollout := w.Rollout(harness.PausingAt(canaryWeight))
	// whileDown has etcd-1's node fail. Taking either of the other pods would then cost the quorum.
	whileDown := func(act func()) {
		node := machines[1]
		require.NoError(t, node.PowerOff(h.Ctx))
		defer func() {
			require.NoError(t, node.PowerOn(h.Ctx))
			require.NoError(t, node.WaitReady(h.Ctx))
		}()
		w.WaitVersions("v1 v1! v2")
		act()
		rollout.WaitMessage("etcd-1")
		w.StaysVersions("v1 v1! v2", waiting)
	}
	w.measure("Abort, node failed", func() {
		w.startCanary(rollout, "v1", "v2")
		whileDown(rollout.Abort)
		w.waitRolledBack(rollout, "v1")
	})
	w.measure("Update, node failed", func() {
		rollout.Retry()
		rollout.WaitPausedAt(1)
		whileDown(rollout.Promote)
		rollout.WaitPhase(harness.Healthy)
		w.waitAll("v2")
	})
}
