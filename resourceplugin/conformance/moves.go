package conformance

// This file has the moves that rules are made of.

import (
	"cmp"
	"context"
	"fmt"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// converge repeats a pass until it is Successful, which must then be true. check is made after each pass, and caller
// is the subject of the message for a false claim.
func (h *host) converge(ctx context.Context, awaited, caller string, newUnits int32, pass reconcile, check func(resourceplugin.ResourceResult) error) error {
	err := h.until(ctx, awaited, pass, func(result resourceplugin.ResourceResult) (bool, error) {
		return result.Phase == resourceplugin.PhaseSuccessful, check(result)
	})
	if err != nil {
		return err
	}
	if err := h.checkSplit(ctx, newUnits); err != nil {
		return fmt.Errorf("%s returned Successful, but %w", caller, err)
	}
	return nil
}

// moveTo calls Run until it is Successful. It may never overshoot.
func (h *host) moveTo(ctx context.Context, newUnits int32) error {
	awaited := fmt.Sprintf("Run to be Successful with %d of %d units moved", newUnits, h.total)
	return h.converge(ctx, awaited, "its Run", newUnits, h.run(h.goal(newUnits)), func(resourceplugin.ResourceResult) error {
		return h.checkAtMost(ctx, newUnits)
	})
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
		return h.watch(ctx, "Abort to move no further unit", abort, func() error { return h.checkAtMost(ctx, moved) })
	}
	return h.converge(ctx, "Abort to be Successful", "its Abort", 0, abort, func(resourceplugin.ResourceResult) error {
		if h.state.Revision != h.next.revision {
			return fmt.Errorf("its Abort changed the template's revision from %q to %q", h.next.revision, h.state.Revision)
		}
		return nil
	})
}

// staysAt checks that further passes leave every unit available and where it is, and replace no pod.
func (h *host) staysAt(ctx context.Context, newUnits int32, pass reconcile) error {
	before := h.units
	return h.watch(ctx, fmt.Sprintf("%d of %d units to stay moved", newUnits, h.total), pass, func() error {
		return cmp.Or(h.checkKept(before), h.checkSplit(ctx, newUnits))
	})
}

// edit changes the template, as a user would.
func (h *host) edit(ctx context.Context, name string) error {
	h.log("editing the template to " + name)
	if err := h.Edit(ctx, h.Rollout, name); err != nil {
		return fmt.Errorf("Subject.Edit: %w", err)
	}
	return nil
}

// awaitRevision learns what the plugin calls the version that the template has been given.
func (h *host) awaitRevision(ctx context.Context, name string) error {
	err := h.until(ctx, "a new Revision after the edit", h.report, func(resourceplugin.ResourceResult) (bool, error) {
		return h.state.Revision != "" && h.state.Revision != h.stable.revision, nil
	})
	h.next = version{name, h.state.Revision}
	return err
}
