package faults_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLaggingWatch(t *testing.T) {
	t.Parallel()
	forEachScenario(t, 10, func(runs *subtests, s *scenario, clean *outcome) {
		assert.Subset(runs.t, clean.watched, []string{"pods", "rollouts"})
		resources := clean.watched
		if s.costly {
			// These are the two caches that it weighs against each other.
			resources = []string{"pods", "statefulsets"}
		}
		for _, resource := range runsOf(runs.t, s, resources) {
			runs.run(resource, func(t *testing.T) {
				r := newRun(t, fault{lagging: resource}, steady)
				s.play(r)
				r.mustEndLike(clean)
				least, _ := r.watched.Load(resource)
				require.NotNil(t, least, "the controller was sent no event")
				assert.GreaterOrEqual(t, least, lag, "the least that an event was delayed")
			})
		}
	})
}
