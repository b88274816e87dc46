package conformance

import (
	"context"
	"fmt"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const minUnits = 3

// rules tell one story: each starts from where the one before left the workload.
var rules = []struct {
	name  string
	check func(*host, context.Context) error
}{
	{"reports the workload", (*host).adopts},
	{"holds when it has no goal", (*host).holdsFirstUpdate},
	{"moves nothing for a goal that does not fit", (*host).ignoresStaleGoals},
	{"takes no unit while paused", (*host).respectsPause},
	{"converges", (*host).movesOneUnit},
	{"is harmless when a call is repeated", (*host).repeatsHarmlessly},
	{"aborts from any point", (*host).abortsFromAnyPoint},
	{"never empties a serving group", (*host).keepsServing},
	{"survives a restart and the loss of its Status", (*host).survivesRestarts},
	{"holds again after an update", (*host).holdsSecondUpdate},
	{"takes no ready unit without a permit", ifObeysPermit((*host).waitsForPermit)},
	{"proposes the units that it would take", ifObeysPermit((*host).proposes)},
	{"updates in the permit's order", ifObeysPermit((*host).updatesInOrder)},
	{"aborts in the permit's order", ifObeysPermit((*host).abortsInOrder)},
	{"terminates twice without error", (*host).terminatesTwice},
}

func (h *host) adopts(ctx context.Context) error {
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
	h.total, h.next = h.state.Total, version{"v1", h.state.Revision}
	return h.rest(ctx)
}

func (h *host) holdsFirstUpdate(ctx context.Context) error {
	return h.editAndHold(ctx, "v2")
}

func (h *host) editAndHold(ctx context.Context, name string) error {
	if err := h.Edit(ctx, h.Rollout, name); err != nil {
		return fmt.Errorf("Subject.Edit: %w", err)
	}
	err := h.until(ctx, "a new Revision after the edit", h.report, func(resourceplugin.ResourceResult) (bool, error) {
		return h.state.Revision != "" && h.state.Revision != h.stable.revision, nil
	})
	if err != nil {
		return err
	}
	h.next = version{name, h.state.Revision}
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

func (h *host) abortsFromAnyPoint(ctx context.Context) error {
	if err := h.rollBack(ctx); err != nil {
		return fmt.Errorf("from one moved unit: %w", err)
	}
	if err := h.rollBack(ctx); err != nil {
		return fmt.Errorf("after an abort: %w", err)
	}
	if h.state.CannotRevert {
		return nil
	}
	if err := h.beginMove(ctx); err != nil {
		return err
	}
	if err := h.rollBack(ctx); err != nil {
		return fmt.Errorf("in the middle of a move: %w", err)
	}
	if err := h.moveTo(ctx, h.total); err != nil {
		return fmt.Errorf("retrying after an abort: %w", err)
	}
	if err := h.rollBack(ctx); err != nil {
		return fmt.Errorf("from 100%%: %w", err)
	}
	return nil
}

func (h *host) keepsServing(ctx context.Context) error {
	if err := h.moveTo(ctx, h.total-1); err != nil {
		return err
	}
	forward := h.goal(h.total)
	forward.Serving = []string{h.state.Group(h.stable.revision).Name}
	if err := h.staysAt(ctx, h.total-1, unfinished(h.run(forward))); err != nil || h.state.CannotRevert {
		return err
	}
	back := h.goal(0)
	back.Serving = []string{h.state.Group(h.next.revision).Name}
	err := h.until(ctx, "Abort to bring all units but one back", h.abort(back), func(resourceplugin.ResourceResult) (bool, error) {
		return h.state.Group(h.stable.revision).Available >= h.total-1, nil
	})
	if err != nil {
		return err
	}
	return h.staysAt(ctx, 1, unfinished(h.abort(back)))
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
	return h.watch(ctx, h.terminate, func() error { return h.checkCount(ctx, h.stable, h.total) })
}
