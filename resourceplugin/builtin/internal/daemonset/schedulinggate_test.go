package daemonset

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNextForGate(t *testing.T) {
	for name, c := range map[string]struct {
		node  string
		known raceCheck
		age   time.Duration
		want  gateMove
	}{
		"the old pod is shutting down":   {"v1/gated", unchecked, time.Second, keepGate},
		"however long that takes":        {"v1/gated", sawOverlap, time.Hour, keepGate},
		"the twin is still there":        {"v1/doubled", twinCreated, time.Hour, keepGate},
		"it was seen beside the old pod": {"v1", sawOverlap, time.Second, liftGate},
		"the twin has been deleted":      {"v1", twinCreated, time.Second, liftGate},
		"the node may have looked empty": {"v1", unchecked, time.Second, addTwin},
		"the check has timed out":        {"v1", unchecked, raceCheckTimeout, liftGate},
	} {
		n := nodesOf(c.node)[0]
		assert.Equal(t, c.want, nextForGate(n.pod, *n, c.known, c.age, false), name)
	}
}

func TestOneWayWithdrawsAStablePodThatANewOneHasOvertaken(t *testing.T) {
	n := nodesOf("v1/gated")[0]
	n.pod.Label, n.pod.Name = "v1", "agent-"+nameSuffix("11111111-0000")
	n.terminating.Label, n.terminating.UID = "v2", "22222222-0000"
	assert.Equal(t, withdraw, nextForGate(n.pod, *n, unchecked, 0, true))
	assert.Equal(t, keepGate, nextForGate(n.pod, *n, unchecked, 0, false))

	n.terminating.UID = "11111111-0000"
	assert.Equal(t, keepGate, nextForGate(n.pod, *n, unchecked, 0, true), "a swap that began before the update became one-way")
}
