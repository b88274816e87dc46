package rollout

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func TestATurnHasAtMostThreePasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes []string
		q := newQueues(1, func(cache.ObjectName) lane { return lane{} }, func(_ context.Context, key cache.ObjectName) (time.Duration, error) {
			if passes = append(passes, key.Name); key.Name == "busy" && len(passes) < 5 {
				return pass.AtOnce, nil
			}
			return 0, nil
		})
		q.add(cache.ObjectName{Name: "busy"})
		q.add(cache.ObjectName{Name: "other"})
		q.start(t.Context())
		time.Sleep(time.Second)
		synctest.Wait()
		assert.Equal(t, []string{"busy", "busy", "busy", "other", "busy"}, passes)
	})
}
