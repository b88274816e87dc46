package lws_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// crashUntil kills the controller, and its plugin with it, shortly after each write that they make toward the wanted groups.
func (s set) crashUntil(want string, random *rand.Rand) (crashes int) {
	s.h.T.Helper()
	progress := func() string {
		leaders := s.h.Workload("StatefulSet", name).StatefulSet()
		return leaders.Status.CurrentRevision + " " + s.groups()
	}
	for deadline := time.Now().Add(3 * harness.Timeout); s.groups() != want; crashes++ {
		for before := progress(); progress() == before && s.groups() != want; time.Sleep(20 * time.Millisecond) {
			require.False(s.h.T, time.Now().After(deadline), "the groups are still %s after %d crashes", s.groups(), crashes)
		}
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
		require.NoError(s.h.T, s.h.Controller.Restart())
	}
	return crashes
}

func TestCrashesDuringAnUpdateAndItsAbortFromFullWeight(t *testing.T) {
	h := harness.New(t)
	h.OwnController(cluster.ControllerOptions{})
	s, random := newSet(h, 3), rand.New(rand.NewPCG(1, 2))
	r := s.rollout(harness.PausingAt(100))

	s.setImage("v2")
	crashes := s.crashUntil("v2 v2 v2", random)
	r.WaitPausedAt(1)
	r.Abort()
	crashes += s.crashUntil("v1 v1 v1", random)
	r.WaitPhase(harness.Degraded)
	t.Logf("%d crashes", crashes)
	assert.GreaterOrEqual(t, crashes, 6)
	assert.Equal(t, 9, s.leadersMade(), "no crash costs a group a second restart")
}

func TestTheSetIsHeldWhileTheControllerIsDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	s := newSet(h, 2)
	r := s.rollout(harness.PausingAt(50))
	controller.Kill()

	s.setImage("v2")
	s.staysGroups("v1 v1")
	h.DeletePod("model-1-1")
	h.Eventually(func() error { return harness.Equal("leaders", s.leadersMade(), 3) })
	s.waitGroups("v1 v1")

	require.NoError(t, controller.Restart())
	r.WaitPausedAt(1)
	assert.Equal(t, "v1 v2", s.groups())
}
