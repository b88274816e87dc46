package daemonset

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNextForGate(t *testing.T) {
	for name, c := range map[string]struct {
		node  string
		known evidence
		age   time.Duration
		want  gateMove
	}{
		"the old pod is shutting down":     {"v1/gated", noEvidence, time.Second, keepGate},
		"however long that takes":          {"v1/gated", overlapped, time.Hour, keepGate},
		"the twin is still there":          {"v1/crowded", twinned, time.Hour, keepGate},
		"it was seen beside the old pod":   {"v1", overlapped, time.Second, liftGate},
		"the twin has been deleted":        {"v1", twinned, time.Second, liftGate},
		"the node may have looked empty":   {"v1", noEvidence, time.Second, addTwin},
		"no evidence has come in the time": {"v1", noEvidence, longestDoubt, liftGate},
	} {
		assert.Equal(t, c.want, nextForGate(*slotsOf(c.node)[0], c.known, c.age), name)
	}
}
