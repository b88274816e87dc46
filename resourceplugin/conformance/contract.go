package conformance

// This file has the rules for every plugin.

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const minUnits = 3

func (h *host) adopts(ctx context.Context) error {
	if err := h.awaitPods(ctx); err != nil {
		return err
	}
	if err := h.restart(); err != nil {
		return err
	}
	err := h.until(ctx, "a Revision with all units Available", h.report, func(resourceplugin.ResourceResult) (bool, error) {
		return h.state.Revision != "" && h.state.Group(h.state.Revision).Available == h.state.Total, nil
	})
	if err != nil {
		return err
	}
	if h.state.Total < minUnits {
		return fmt.Errorf("it reports a Total of %d, and the check needs at least %d units", h.state.Total, minUnits)
	}
	if stable := h.state.StableRevision; stable != "" && stable != h.state.Revision {
		return fmt.Errorf("it reports StableRevision %q although every unit is on %q", stable, h.state.Revision)
	}
	before := h.units
	h.total, h.next = h.state.Total, version{"v1", h.state.Revision}
	if err := h.rest(ctx); err != nil {
		return err
	}
	return cmp.Or(h.checkKept(before), h.checkNames())
}

func (h *host) holdsFirstUpdate(ctx context.Context) error {
	return h.editAndHold(ctx, "v2")
}

func (h *host) editAndHold(ctx context.Context, name string) error {
	before := h.units
	if err := h.edit(ctx, name); err != nil {
		return err
	}
	if h.pods != nil {
		if err := h.watch(ctx, "the hold to work while the controller is down", noCall, func() error { return h.checkKept(before) }); err != nil {
			return fmt.Errorf("after an edit, with no call to the plugin: %w", err)
		}
	}
	if err := h.awaitRevision(ctx, name); err != nil {
		return err
	}
	if err := h.checkKept(before); err != nil {
		return err
	}
	return h.staysAt(ctx, 0, h.report)
}

func (h *host) ignoresStaleGoals(ctx context.Context) error {
	edited, scaled := h.goal(h.total), h.goal(h.total+1)
	edited.NewRevision, scaled.StableUnits = "superseded", 0
	for _, goal := range []resourceplugin.Goal{edited, scaled} {
		if err := h.staysAt(ctx, 0, unfinished(h.run(goal))); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) respectsPause(ctx context.Context) error {
	goal := h.goal(1)
	goal.Paused = true
	return h.staysAt(ctx, 0, unfinished(h.run(goal)))
}

func (h *host) movesOneUnit(ctx context.Context) error {
	return h.moveTo(ctx, 1)
}

func (h *host) repeatsHarmlessly(ctx context.Context) error {
	if err := h.staysAt(ctx, 1, h.run(h.goal(1))); err != nil {
		return err
	}
	return h.staysAt(ctx, 1, h.report)
}

func (h *host) abortsFromOneUnit(ctx context.Context) error {
	if err := h.rollBack(ctx); err != nil {
		return fmt.Errorf("from one moved unit: %w", err)
	}
	if err := h.rollBack(ctx); err != nil {
		return fmt.Errorf("after an abort: %w", err)
	}
	return nil
}

func (h *host) abortsMidMove(ctx context.Context) error {
	if err := h.beginMove(ctx); err != nil {
		return err
	}
	if err := h.rollBack(ctx); err != nil {
		return fmt.Errorf("in the middle of a move: %w", err)
	}
	if err := h.moveTo(ctx, 1); err != nil {
		return fmt.Errorf("retrying after an abort: %w", err)
	}
	return nil
}

func (h *host) abortsFromFull(ctx context.Context) error {
	if err := h.moveTo(ctx, h.total); err != nil {
		return err
	}
	rollBack := h.rollBack
	if h.pods != nil {
		rollBack = h.rollBackFinishedUpdate
	}
	if err := rollBack(ctx); err != nil {
		return fmt.Errorf("from 100%%: %w", err)
	}
	return nil
}

// rollBackFinishedUpdate first gives the workload's own controller time to call the update done, and to forget the
// stable revision. That controller may then also undo the abort.
func (h *host) rollBackFinishedUpdate(ctx context.Context) error {
	if err := h.staysAt(ctx, h.total, h.run(h.goal(h.total))); err != nil {
		return err
	}
	if h.state.CannotRevert {
		return errors.New("it reports CannotRevert now, and did not before: save the stable revision before the first unit moves")
	}
	if err := h.rollBack(ctx); err != nil {
		return err
	}
	return h.staysAt(ctx, 0, h.abort(h.goal(0)))
}

func (h *host) keepsServing(ctx context.Context) error {
	if err := h.moveTo(ctx, h.total-1); err != nil {
		return err
	}
	forward := h.goal(h.total)
	forward.Serving = []string{h.state.Group(h.stable.revision).Name}
	if err := h.staysAt(ctx, h.total-1, unfinished(h.run(forward))); err != nil {
		return fmt.Errorf("with the stable group in Serving: %w", err)
	}
	if h.state.CannotRevert {
		return nil
	}
	back := h.goal(0)
	back.Serving = []string{h.state.Group(h.next.revision).Name}
	err := h.until(ctx, "Abort to bring all units but one back", h.abort(back), func(resourceplugin.ResourceResult) (bool, error) {
		return h.state.Group(h.stable.revision).Available >= h.total-1, nil
	})
	if err == nil {
		err = h.staysAt(ctx, 1, unfinished(h.abort(back)))
	}
	if err != nil {
		return fmt.Errorf("aborting with the new group in Serving: %w", err)
	}
	return nil
}

func (h *host) survivesRestarts(ctx context.Context) error {
	if err := h.beginMove(ctx); err != nil {
		return err
	}
	if err := h.restart(); err != nil {
		return err
	}
	if err := h.moveTo(ctx, h.total); err != nil {
		return err
	}
	if err := h.restart(); err != nil {
		return err
	}
	return h.rollBack(ctx)
}

func (h *host) holdsSecondUpdate(ctx context.Context) error {
	if err := h.moveTo(ctx, h.total); err != nil {
		return err
	}
	if err := h.rest(ctx); err != nil {
		return err
	}
	return h.editAndHold(ctx, "v3")
}

func (h *host) terminatesTwice(ctx context.Context) error {
	before := h.units
	if err := h.until(ctx, "Terminate to be Successful", h.terminate, successful); err != nil {
		return err
	}
	if err := h.restart(); err != nil {
		return err
	}
	if result, err := h.terminate(); err != nil {
		return fmt.Errorf("the second Terminate: %w", err)
	} else if result.Phase != resourceplugin.PhaseSuccessful {
		return fmt.Errorf("the second Terminate is %s, not Successful", result.Phase)
	}
	if h.Context.Workload.FromTemplate {
		return nil
	}
	// An update was pending, so releasing the workload must neither start that update nor remove the user's units.
	return h.watch(ctx, "the pending update not to start", h.terminate, func() error {
		return cmp.Or(h.checkKept(before), h.checkCount(ctx, h.stable, h.total))
	})
}
