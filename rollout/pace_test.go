package rollout

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

func TestOnlyALargeUpdateOrAMinorChangeIsGathered(t *testing.T) {
	for name, c := range map[string]struct {
		status  string
		urgency watch.Urgency
		wait    time.Duration
	}{
		"small":                    {status: "resourcePlugin: {desiredReplicas: 50}"},
		"large":                    {status: "resourcePlugin: {desiredReplicas: 1000}", wait: 100 * time.Millisecond},
		"very large":               {status: "resourcePlugin: {desiredReplicas: 100000}", wait: 250 * time.Millisecond},
		"rolling back":             {status: "resourcePlugin: {desiredReplicas: 1000}, abort: true"},
		"minor":                    {status: "resourcePlugin: {desiredReplicas: 3}", urgency: watch.Minor, wait: 50 * time.Millisecond},
		"minor and very large":     {status: "resourcePlugin: {desiredReplicas: 100000}", urgency: watch.Minor, wait: 250 * time.Millisecond},
		"minor while rolling back": {status: "resourcePlugin: {desiredReplicas: 3}, abort: true", urgency: watch.Minor},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newStalled(t, rolloutWith(t, "db", "statefulset", c.status))
				close(s.end["db"])
				s.handOver("db")
				require.NotEmpty(t, s.newPasses())

				s.workloadChanged(cache.ObjectName{Name: "db"}, c.urgency)
				if c.wait > 0 {
					time.Sleep(c.wait - time.Millisecond)
					s.workloadChanged(cache.ObjectName{Name: "db"}, c.urgency)
					require.Empty(t, s.newPasses())
					time.Sleep(time.Millisecond)
				}
				require.Equal(t, []string{"db"}, s.newPasses())
				time.Sleep(time.Minute)
				require.Empty(t, s.newPasses())
			})
		})
	}
}
