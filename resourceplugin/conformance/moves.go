package conformance

import (
	"context"
	"fmt"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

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
