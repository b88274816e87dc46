package ratelimit_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ratelimit"
)

func TestEachPurposeHasItsOwnLimit(t *testing.T) {
	// The next token is due long after the deadline, so a wait for it fails at once.
	limiter := ratelimit.ByPurpose(&rest.Config{QPS: 0.0001, Burst: 1}).RateLimiter
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for name, marked := range map[string]context.Context{
		"unmarked":                  ctx,
		"abort":                     ratelimit.ForAbort(ctx),
		"dry run":                   ratelimit.ForDryRun(ctx),
		"an abort's dry run":        ratelimit.ForDryRun(ratelimit.ForAbort(ctx)),
		"saved revision":            ratelimit.ForSavedRevision(ctx),
		"an abort's saved revision": ratelimit.ForAbort(ratelimit.ForSavedRevision(ctx)),
	} {
		assert.NoError(t, limiter.Wait(marked), name)
		assert.Error(t, limiter.Wait(marked), name)
	}
}

func TestANegativeRateStillMeansNoLimit(t *testing.T) {
	assert.Nil(t, ratelimit.ByPurpose(&rest.Config{QPS: -1, Burst: 1}).RateLimiter)
}
