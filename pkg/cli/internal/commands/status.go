package commands

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

const (
	statusInterval = 500 * time.Millisecond
	// lastReadGrace lets a read finish that is under way at the timeout, since client-go prints an error when one is cut off.
	lastReadGrace = 5 * time.Second
)

// status has upstream's output and errors, which pipelines match on.
func (c cli) status(call call, rollout *api.Rollout) error {
	ctx := call.Context()
	last, err := c.cluster.Verdict(ctx, rollout.Namespace, rollout.Name)
	switch {
	case err != nil:
		return err
	case cmdutil.GetFlagBool(call.Command, "watch"):
		if last, err = c.awaitVerdict(ctx, rollout, last, cmdutil.GetFlagDuration(call.Command, "timeout")); err != nil {
			return err
		}
	case last.Final():
		c.say("%s", last.Phase)
	default:
		c.say("%s", last)
	}
	if last.Phase == v1alpha1.RolloutPhaseDegraded {
		return fmt.Errorf("The rollout is in a degraded state with message: %s", last.Message) //nolint:staticcheck // Upstream's wording.
	}
	return nil
}

// awaitVerdict prints each change until the Rollout is Healthy or Degraded. It outlasts an API server restart.
func (c cli) awaitVerdict(ctx context.Context, rollout *api.Rollout, last live.Verdict, timeout time.Duration) (live.Verdict, error) {
	c.say("%s", last)
	if last.Final() {
		return last, nil
	}
	readCtx := ctx
	if timeout != 0 {
		var stopReading, stopWaiting context.CancelFunc
		readCtx, stopReading = context.WithTimeout(ctx, timeout+lastReadGrace)
		defer stopReading()
		ctx, stopWaiting = context.WithTimeout(ctx, timeout)
		defer stopWaiting()
	}
	failures := 0
	err := wait.PollUntilContextCancel(ctx, statusInterval, false, func(ctx context.Context) (bool, error) {
		next, err := c.cluster.Verdict(readCtx, rollout.Namespace, rollout.Name)
		if failures++; err == nil {
			failures = 0
		}
		switch {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return false, err
		// One failure alone is not worth a warning.
		case failures == 2 && ctx.Err() == nil:
			c.warn(err.Error())
		case err == nil && next != last:
			last = next
			c.say("%s", last)
		}
		return last.Final(), nil
	})
	if wait.Interrupted(err) {
		err = errors.New("Rollout status watch exceeded timeout") //nolint:staticcheck // Upstream's wording.
	}
	return last, err
}
