//go:build linux

package nodes

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

var rounds = flag.Int("rounds", 1, "how often a preset's update and abort, and a plain update, are measured")

// changesLeader is observe for a change that must move the leader just so often.
func (w *workload) changesLeader(times int, change string, act func()) figures {
	w.h.T.Helper()
	seen := w.observe(change, act)
	assert.Equal(w.h.T, times, seen.database.leaderChanges, "leader changes in %q", change)
	return seen
}

// compareWithPlainUpdates updates the same pods without a Rollout, and then with their example's application block.
func (w *workload) compareWithPlainUpdates() {
	seen := comparison{workload: w.title}
	var stable string
	for round := range *rounds {
		stable = []string{"v2", "v1"}[round%2]
		seen.plain = append(seen.plain, w.observe("Plain rolling update", func() {
			w.SetImage(stable)
			w.waitAll(stable)
		}))
	}

	rollout := w.Rollout(harness.PausingAt(canaryWeight, 100), w.application)
	for round := range *rounds {
		version := []string{"v3", "v4"}[round%2]
		seen.updates = append(seen.updates, w.changesLeader(1, "Update", func() { w.updateAllPods(rollout, stable, version) }))
		seen.aborts = append(seen.aborts, w.changesLeader(1, "Abort at 100%", func() {
			rollout.Abort()
			w.waitRolledBack(rollout, stable)
		}))
	}
	addComparison(seen)

	w.changesLeader(0, "Ready canary aborted", func() {
		w.costsOnePod(rollout, stable, func() {
			w.startCanary(rollout, stable, "v5")
			rollout.Abort()
		})
	})
	w.changesLeader(0, "Image exits at once", func() { w.abortBadImage(rollout, stable, kubelet.ImageCrashLoop, hasRestarted) })
	assertNoWarning(w.h, rollout)
}

// assertNoWarning shows that no wait ended by a timeout, and that there was a leader throughout.
func assertNoWarning(h *harness.H, rollout *harness.Rollout) {
	h.T.Helper()
	for _, event := range rollout.Events() {
		assert.NotContains(h.T, []string{"ApplicationTimeout", "NoLeader"}, event.Reason, event.Message)
	}
}

// unaware is an edit that leaves everything to the preset. The pod is ready once its port is open. Its program learns
// only after 2 s that the pod is going, so a leader that was taken without a handover is seen to lead on.
func unaware(container *corev1.Container) {
	container.ReadinessProbe.ProbeHandler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(container.Ports[0].ContainerPort)}}
	container.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 2}}}
}

// slowness says how a database's member falls behind.
type slowness struct {
	// writes is how many it must lack before the database can tell.
	writes int
	// updateCheck is the check that fails for a member that has fallen behind while running.
	updateCheck string
	// follower returns the ordinal of one that can fall behind. The default is the one that is taken first.
	follower func() int
}

// waitForSlowMembers has a ready member fall behind in an update, and then in an abort. Its test must be serial.
func (w *workload) waitForSlowMembers(slow slowness) {
	rollout := w.Rollout(harness.PausingAt(canaryWeight, 100), w.application)
	w.changesLeader(1, "Update, a member behind", func() {
		w.startCanary(rollout, "v1", "v2")
		w.whileBehind(slow, func(ordinal int) {
			rollout.Promote()
			w.assertWaits(rollout, "v1 v2 v1", slow.updateCheck, ordinal, slow.writes)
		})
		w.assertHandsOver()
		rollout.WaitPausedAt(3)
		w.waitAll("v2")
	})
	w.changesLeader(1, "Abort at 100%, a member behind", func() {
		w.whileBehind(slow, func(ordinal int) {
			rollout.Abort()
			// That member goes first, and comes back ready and still behind.
			versions := slices.Replace([]string{"v2", "v2", "v2"}, ordinal, ordinal+1, "v1")
			w.assertWaits(rollout, strings.Join(versions, " "), "caught-up", ordinal, slow.writes)
		})
		w.assertHandsOver()
		w.waitRolledBack(rollout, "v1")
	})
	assertNoWarning(w.h, rollout)
}

func (w *workload) highestPod() *corev1.Pod { return w.h.Pod(fmt.Sprintf("%s-%d", w.Name, w.size-1)) }

// whileBehind slows the link from the leader to a follower, and acts once that lacks enough writes.
func (w *workload) whileBehind(slow slowness, act func(ordinal int)) {
	w.h.T.Helper()
	ordinal := w.size - 2
	if slow.follower != nil {
		ordinal = slow.follower()
	}
	node := machines[ordinal]
	require.NoError(w.h.T, node.SlowLink(w.h.Ctx, w.highestPod().Status.PodIP))
	defer func() { require.NoError(w.h.T, node.RestoreLink(w.h.Ctx)) }()
	w.h.Eventually(func() error {
		lag, err := w.database.lag(ordinal)
		if err == nil && lag < slow.writes {
			return fmt.Errorf("member %d is only %d writes behind", ordinal, lag)
		}
		return err
	})
	act(ordinal)
}

// assertWaits requires that no pod is taken although all are ready, and that the member is still behind at the end.
func (w *workload) assertWaits(rollout *harness.Rollout, versions, check string, ordinal, writes int) {
	w.h.T.Helper()
	w.WaitVersions(versions)
	rollout.WaitMessage(check)
	w.StaysVersions(versions, waiting)
	// An etcd that has restarted answers no client until it has heard from the leader.
	lag, _ := w.database.lag(ordinal)
	require.GreaterOrEqual(w.h.T, lag, writes, "the lag of member %d", ordinal)
}

// assertHandsOver waits until the highest pod is taken, and requires that it has stopped leading by then.
func (w *workload) assertHandsOver() {
	w.h.T.Helper()
	w.h.Eventually(func() error {
		return harness.Equal("the leader is taken", w.highestPod().DeletionTimestamp != nil, true)
	})
	assert.False(w.h.T, w.database.leads(w.h.Ctx, w.database.members[w.size-1]), "the leader was taken without a handover")
}
