// Package ratelimit gives aborts and dry runs allowances of their own within a client. With one allowance, every
// request of an abort would queue behind those of all updates, and dry runs would use up what is meant for writes.
package ratelimit

import (
	"context"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// purpose is what a request is for. The zero value is any other work.
type purpose struct{ abort, dryRun bool }

type purposeKey struct{}

func purposeOf(ctx context.Context) purpose {
	marked, _ := ctx.Value(purposeKey{}).(purpose)
	return marked
}

// ForAbort marks the requests that are made with the context as those of an abort.
func ForAbort(ctx context.Context) context.Context {
	return context.WithValue(ctx, purposeKey{}, purpose{abort: true, dryRun: purposeOf(ctx).dryRun})
}

// ForDryRun marks them as dry runs.
func ForDryRun(ctx context.Context) context.Context {
	return context.WithValue(ctx, purposeKey{}, purpose{abort: purposeOf(ctx).abort, dryRun: true})
}

// limiter embeds the allowance of unmarked requests.
type limiter struct {
	flowcontrol.RateLimiter
	byPurpose map[purpose]flowcontrol.RateLimiter
}

func (l limiter) Wait(ctx context.Context) error { return l.byPurpose[purposeOf(ctx)].Wait(ctx) }

// ByPurpose returns the configuration of one client, in which each purpose has the given QPS and burst.
func ByPurpose(config *rest.Config) *rest.Config {
	// client-go has its own meanings for these: a default, no limit, or an error.
	if config.QPS <= 0 || config.Burst <= 0 {
		return config
	}
	byPurpose := map[purpose]flowcontrol.RateLimiter{}
	for _, each := range []purpose{{}, {abort: true}, {dryRun: true}, {abort: true, dryRun: true}} {
		byPurpose[each] = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
	}
	limited := rest.CopyConfig(config)
	limited.RateLimiter = limiter{byPurpose[purpose{}], byPurpose}
	return limited
}
