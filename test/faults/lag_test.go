package faults_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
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

func TestAPauseWhilePodsLagRestartsNoPodTwice(t *testing.T) {
	t.Parallel()
	r := newRun(t, fault{lagging: "pods"}, steady)
	r.statefulSet(2)
	r.adopt("", `canary: {steps: [{setWeight: 50}, {pause: {}}]}`)
	letGo := r.Linger("app-1")
	r.workload.SetImage("v2")
	r.awaitVersions("v1 v1!")
	r.rollout.Patch("spec: {paused: true}")
	r.rollout.WaitPhase(harness.Paused)
	letGo()
	r.awaitVersions("v1 v2")
}
