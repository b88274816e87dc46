// Package ratelimit gives some requests allowances of their own within a client. With one allowance, every request of an
// abort would queue behind those of all updates, and what prepares an update would use up what is meant for moving pods.
package ratelimit

import (
	"context"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

type task int

const (
	anyOther task = iota
	dryRun
	savedRevision
	// tasks is how many there are.
	tasks
)

// purpose is what a request is for. Each task has one allowance for aborts, and one for the rest.
type purpose struct {
	task  task
	abort bool
}

type purposeKey struct{}

func purposeOf(ctx context.Context) purpose {
	marked, _ := ctx.Value(purposeKey{}).(purpose)
	return marked
}

// ForAbort marks the requests that are made with the context as those of an abort.
func ForAbort(ctx context.Context) context.Context {
	return context.WithValue(ctx, purposeKey{}, purpose{purposeOf(ctx).task, true})
}

// ForDryRun marks them as dry runs.
func ForDryRun(ctx context.Context) context.Context { return forTask(ctx, dryRun) }

// ForSavedRevision marks them as making or deleting a copy of a stable revision.
func ForSavedRevision(ctx context.Context) context.Context { return forTask(ctx, savedRevision) }

func forTask(ctx context.Context, task task) context.Context {
	return context.WithValue(ctx, purposeKey{}, purpose{task, purposeOf(ctx).abort})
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
	for task := range tasks {
		for _, abort := range []bool{false, true} {
			byPurpose[purpose{task, abort}] = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
		}
	}
	limited := rest.CopyConfig(config)
	limited.RateLimiter = limiter{byPurpose[purpose{}], byPurpose}
	return limited
}
