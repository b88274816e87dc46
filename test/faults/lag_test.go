package faults_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLaggingWatch(t *testing.T) {
	t.Parallel()
	forEachScenario(t, 10, func(runs *subtests, s *scenario, clean *outcome) {
		assert.Subset(runs.t, clean.watched, []string{"pods", "rollouts"})
		sampled := []string{"pods", "rollouts"}[slices.Index(scenarios, s)%2]
		for _, resource := range clean.watched {
			if *everything || resource == sampled {
				runs.run(resource, func(t *testing.T) {
					r := newRun(t, fault{lagging: resource}, steady)
					s.play(r)
					r.mustEndLike(clean)
					_, delayed := r.watched.Load(resource)
					assert.True(t, delayed, "no event was delayed")
				})
			}
		}
	})
}
