package commands

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

const statusInterval = 500 * time.Millisecond

// status has upstream's output and errors, which pipelines match on.
func (c cli) status(call call, rollout *api.Rollout) error {
	ctx := call.Context()
	last, err := c.liveVerdict(ctx, rollout)
	switch {
	case err != nil:
		return err
	case cmdutil.GetFlagBool(call.Command, "watch"):
		if last, err = c.awaitVerdict(ctx, rollout, last, cmdutil.GetFlagDuration(call.Command, "timeout")); err != nil {
			return err
		}
	case last.final():
		c.say("%s", last.phase)
	default:
		c.say("%s", last)
	}
	if last.phase == v1alpha1.RolloutPhaseDegraded {
		return fmt.Errorf("The rollout is in a degraded state with message: %s", last.message) //nolint:staticcheck // Upstream's wording.
	}
	return nil
}

// awaitVerdict prints each change until the Rollout is Healthy or Degraded. It outlasts an API server restart.
func (c cli) awaitVerdict(ctx context.Context, rollout *api.Rollout, last verdict, timeout time.Duration) (verdict, error) {
	c.say("%s", last)
	if last.final() {
		return last, nil
	}
	if timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	failures := 0
	err := wait.PollUntilContextCancel(ctx, statusInterval, false, func(ctx context.Context) (bool, error) {
		next, err := c.liveVerdict(ctx, rollout)
		if failures++; err == nil {
			failures = 0
		}
		switch {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return false, err
		// One failure alone is not worth a warning: the client also refuses a request that is too close to the timeout.
		case failures == 2 && ctx.Err() == nil:
			c.warn(err.Error())
		case err == nil && next != last:
			last = next
			c.say("%s", last)
		}
		return last.final(), nil
	})
	if wait.Interrupted(err) {
		err = errors.New("Rollout status watch exceeded timeout") //nolint:staticcheck // Upstream's wording.
	}
	return last, err
}

// liveVerdict asks the API server and no cache, because a change made just before the command must count.
func (c cli) liveVerdict(ctx context.Context, rollout *api.Rollout) (verdict, error) {
	rollout, err := c.reread(ctx, rollout)
	if err != nil {
		return verdict{}, err
	}
	var workload *unstructured.Unstructured
	t, err := c.targetOf(rollout)
	if err == nil {
		workload, err = c.findWorkload(ctx, t)
	}
	if err != nil && !isNoTarget(err) {
		return verdict{}, fmt.Errorf("reading the workload, to tell whether the Rollout's status is current: %w", err)
	}
	return judge(rollout, t, workload), nil
}
