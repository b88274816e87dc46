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
		assert.Equal(t, c.want, nextForGate(*nodesOf(c.node)[0], c.known, c.age), name)
	}
}
