package conformance

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/pluginreply"
)

const (
	maxCalls   = 1200
	quietCalls = 10
)

var (
	errRefused = errors.New("the controller would refuse its reply")
	// errTemporary marks what the controller would answer by calling again.
	errTemporary = errors.New("it returned an error")
)

// version is one version of the template, such as v2, and the plugin's revision for it.
type version struct{ name, revision string }

// host stands in for the controller.
type host struct {
	Subject
	plugin       resourceplugin.ResourcePlugin
	state        resourceplugin.WorkloadState
	total        int32
	stable, next version
}

// reconcile is the calls that the controller would make in one pass.
type reconcile func() (resourceplugin.ResourceResult, error)

type method func(resourceplugin.ResourcePlugin, *v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error)

func (h *host) restart() error {
	h.plugin, h.Context.Status = h.New(), nil
	if err := h.plugin.Init(); err != nil {
		return fmt.Errorf("its Init failed: %w", err)
	}
	return nil
}

func (h *host) call(method method, goal *resourceplugin.Goal) (resourceplugin.ResourceResult, error) {
	input := h.Context
	input.Goal, input.Status = goal, runtime.DeepCopyJSON(input.Status)
	result, err := method(h.plugin, h.Rollout.DeepCopy(), input)
	if err != nil {
		return result, fmt.Errorf("%w: %w", errTemporary, err)
	}
	result, err = pluginreply.Accept(result)
	switch {
	case err != nil:
		return result, fmt.Errorf("%w: %w", errRefused, err)
	case result.Invalid != "":
		return result, fmt.Errorf("it says that the Rollout is invalid: %s", result.Invalid)
	case result.Phase == resourceplugin.PhaseFailed:
		return result, fmt.Errorf("it returned Failed: %s", result.Message)
	case result.Phase == resourceplugin.PhaseError:
		return result, fmt.Errorf("%w: %s", errTemporary, result.Message)
	}
	if goal != nil {
		h.Context.Status = result.Status
	}
	return result, nil
}

// observe makes a call that must report the workload.
func (h *host) observe(method method, goal *resourceplugin.Goal) (resourceplugin.ResourceResult, error) {
	result, err := h.call(method, goal)
	if err != nil {
		return result, err
	}
	h.state = result.Workload
	if h.state.Revision == "" {
		if h.total > 0 {
			return result, fmt.Errorf("%w: it reports no Revision", errTemporary)
		}
		return result, nil
	}
	for _, revision := range []string{h.state.Revision, h.Rollout.Status.StableRS} {
		if h.state.Group(revision).Revision != revision {
			return result, fmt.Errorf("%w: it has no group, not even an empty one, for revision %q", errRefused, revision)
		}
	}
	h.Rollout.Status.CurrentPodHash = h.state.Revision
	return result, nil
}

func (h *host) report() (resourceplugin.ResourceResult, error) {
	return h.observe(resourceplugin.ResourcePlugin.Run, nil)
}

func (h *host) terminate() (resourceplugin.ResourceResult, error) {
	return h.call(resourceplugin.ResourcePlugin.Terminate, nil)
}

func (h *host) run(goal resourceplugin.Goal) reconcile {
	return h.reportThen(resourceplugin.ResourcePlugin.Run, goal)
}

func (h *host) abort(goal resourceplugin.Goal) reconcile {
	return h.reportThen(resourceplugin.ResourcePlugin.Abort, goal)
}

func (h *host) reportThen(method method, goal resourceplugin.Goal) reconcile {
	return func() (resourceplugin.ResourceResult, error) {
		if result, err := h.report(); err != nil {
			return result, err
		}
		return h.observe(method, new(goal))
	}
}

func (h *host) goal(newUnits int32) resourceplugin.Goal {
	return resourceplugin.Goal{
		StableRevision: h.stable.revision, NewRevision: h.next.revision, StableUnits: h.total - newUnits, NewUnits: newUnits,
	}
}

// unfinished is for a goal that the plugin may not reach.
func unfinished(pass reconcile) reconcile {
	return func() (resourceplugin.ResourceResult, error) {
		result, err := pass()
		if err == nil && result.Phase != resourceplugin.PhaseRunning {
			err = fmt.Errorf("it returned %s, not Running", result.Phase)
		}
		return result, err
	}
}

func successful(result resourceplugin.ResourceResult) (bool, error) {
	return result.Phase == resourceplugin.PhaseSuccessful, nil
}

// until repeats a pass, through temporary errors, until done says so. The wait package's polls count time,
// not calls, and would drop the last reply, which the error must quote.
func (h *host) until(ctx context.Context, awaited string, pass reconcile, done func(resourceplugin.ResourceResult) (bool, error)) error {
	var last string
	for range maxCalls {
		result, err := pass()
		switch {
		case errors.Is(err, errTemporary):
			last = err.Error()
		case err != nil:
			return err
		default:
			if finished, err := done(result); finished || err != nil {
				return err
			}
			last = fmt.Sprintf("it returned %s %q", result.Phase, result.Message)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for %s; last, %s", ctx.Err(), awaited, last)
		case <-time.After(h.Interval):
		}
	}
	return fmt.Errorf("waited %d calls for %s; last, %s", maxCalls, awaited, last)
}

// watch checks something after each of several passes.
func (h *host) watch(ctx context.Context, pass reconcile, check func() error) error {
	calls := 0
	return h.until(ctx, "calls without an error", pass, func(resourceplugin.ResourceResult) (bool, error) {
		calls++
		return calls == quietCalls, check()
	})
}

// moveTo calls Run until it is Successful, which must then be true. It may never overshoot.
func (h *host) moveTo(ctx context.Context, newUnits int32) error {
	awaited := fmt.Sprintf("Run to be Successful with %d of %d units moved", newUnits, h.total)
	err := h.until(ctx, awaited, h.run(h.goal(newUnits)), func(result resourceplugin.ResourceResult) (bool, error) {
		if err := h.checkAtMost(ctx, newUnits); err != nil {
			return false, err
		}
		return successful(result)
	})
	if err != nil {
		return err
	}
	if err := h.checkSplit(ctx, newUnits); err != nil {
		return fmt.Errorf("its Run returned Successful, but %w", err)
	}
	return nil
}

// beginMove stops calling as soon as a move to 100% has taken a unit.
func (h *host) beginMove(ctx context.Context) error {
	before := h.state.Group(h.stable.revision).Available
	return h.until(ctx, "Run to take a unit", h.run(h.goal(h.total)), func(resourceplugin.ResourceResult) (bool, error) {
		return h.state.Group(h.stable.revision).Available < before, nil
	})
}

// rest makes the next version the stable one, as at the end of an update.
func (h *host) rest(ctx context.Context) error {
	h.stable, h.Rollout.Status.StableRS = h.next, h.next.revision
	if err := h.until(ctx, "Run to be Successful at rest", h.run(h.goal(h.total)), successful); err != nil {
		return err
	}
	return h.checkGroup(ctx, h.stable, h.total)
}

// rollBack calls Abort until it is Successful. A plugin that cannot revert need only stop.
func (h *host) rollBack(ctx context.Context) error {
	abort := h.abort(h.goal(0))
	if h.state.CannotRevert {
		moved := h.state.Group(h.next.revision).Available
		return h.watch(ctx, abort, func() error { return h.checkAtMost(ctx, moved) })
	}
	err := h.until(ctx, "Abort to be Successful", abort, func(result resourceplugin.ResourceResult) (bool, error) {
		if h.state.Revision != h.next.revision {
			return false, fmt.Errorf("its Abort changed the template's revision from %q to %q", h.next.revision, h.state.Revision)
		}
		return successful(result)
	})
	if err != nil {
		return err
	}
	if err := h.checkSplit(ctx, 0); err != nil {
		return fmt.Errorf("its Abort returned Successful, but %w", err)
	}
	return nil
}

// staysAt checks that further passes leave every unit available and where it is.
func (h *host) staysAt(ctx context.Context, newUnits int32, pass reconcile) error {
	return h.watch(ctx, pass, func() error { return h.checkSplit(ctx, newUnits) })
}

func (h *host) checkSplit(ctx context.Context, newUnits int32) error {
	if err := h.checkGroup(ctx, h.next, newUnits); err != nil {
		return err
	}
	return h.checkGroup(ctx, h.stable, h.total-newUnits)
}

// checkGroup compares both the workload and the plugin's last report with what should be.
func (h *host) checkGroup(ctx context.Context, version version, want int32) error {
	if err := h.checkCount(ctx, version, want); err != nil {
		return err
	}
	if group := h.state.Group(version.revision); group.Available != want || len(group.Units) != int(want) {
		return fmt.Errorf("it reports %d Units and %d Available on %s, where there should be %d",
			len(group.Units), group.Available, version.name, want)
	}
	return nil
}

func (h *host) checkCount(ctx context.Context, version version, want int32) error {
	count, err := h.count(ctx, version)
	if err == nil && count != int(want) {
		err = fmt.Errorf("%s runs on %d units, where it should on %d", version.name, count, want)
	}
	return err
}

func (h *host) checkAtMost(ctx context.Context, newUnits int32) error {
	count, err := h.count(ctx, h.next)
	if err == nil && count > int(newUnits) {
		err = fmt.Errorf("%s runs on %d units, where at most %d may have moved", h.next.name, count, newUnits)
	}
	return err
}

func (h *host) count(ctx context.Context, version version) (int, error) {
	count, err := h.Count(ctx, version.name)
	if err != nil {
		return 0, fmt.Errorf("Subject.Count: %w", err)
	}
	return count, nil
}
