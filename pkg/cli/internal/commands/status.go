package commands

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	object, err := c.rollouts(rollout.Namespace).Get(ctx, rollout.Name, metav1.GetOptions{})
	if err != nil {
		return verdict{}, err
	}
	if rollout, err = api.FromUnstructured(object); err != nil {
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

// verdict is a phase and its message.
type verdict struct {
	phase   v1alpha1.RolloutPhase
	message string
}

func (v verdict) String() string {
	if v.message == "" {
		return string(v.phase)
	}
	return fmt.Sprintf("%s - %s", v.phase, v.message)
}

func (v verdict) final() bool {
	return v.phase == v1alpha1.RolloutPhaseHealthy || v.phase == v1alpha1.RolloutPhaseDegraded
}

func progressing(format string, args ...any) verdict {
	return verdict{v1alpha1.RolloutPhaseProgressing, fmt.Sprintf(format, args...)}
}

// judge returns the Rollout's phase, unless that is about an earlier state of the workload. The target is zero
// when there is none to read, and the workload nil when it does not exist.
func judge(rollout *api.Rollout, t target, workload *unstructured.Unstructured) verdict {
	if rollout.Status.Phase == "" {
		return progressing("waiting for the controller to see the Rollout")
	}
	var stated verdict
	stated.phase, stated.message = rolloututil.GetRolloutPhase(rollout.Rollout)
	// The controller does not look at the workload of an invalid Rollout, so waiting for that would never end.
	invalid := conditions.GetRolloutCondition(rollout.Status, v1alpha1.InvalidSpec) != nil
	if invalid || stated.phase == v1alpha1.RolloutPhaseProgressing || t.name == "" {
		return stated
	}
	observed, err := strconv.ParseInt(rollout.Status.WorkloadObservedGeneration, 10, 64)
	if (err != nil || observed == 0) && (!t.builtIn || stated.phase == v1alpha1.RolloutPhaseDegraded) {
		return stated
	}
	adopted := rollout.PluginStatus.WorkloadUID
	switch {
	case workload == nil && stated.phase == v1alpha1.RolloutPhaseDegraded:
		return stated
	case workload == nil:
		return progressing("waiting for %s, which does not exist", t)
	// Another plugin's UID need not be the object's.
	case t.builtIn && adopted != "" && adopted != string(workload.GetUID()):
		return progressing("waiting for the controller to see that %s was created again", t)
	case observed < workload.GetGeneration():
		return progressing("waiting for the controller to see the latest change to %s", t)
	}
	return stated
}
