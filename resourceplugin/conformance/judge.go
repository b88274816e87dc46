package conformance

// This file compares the workload, and then the plugin's report, with what should be.

import (
	"context"
	"fmt"
)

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
	if err := h.units.checkReady(version.name); err != nil {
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

// checkKept finds a pod that has been replaced, even by one of the same version.
func (h *host) checkKept(before units) error {
	for _, unit := range before {
		if pod := unit.podMissingFrom(h.units); pod != nil {
			return fmt.Errorf("pod %s was taken", pod.Name)
		}
	}
	return nil
}

func (h *host) count(ctx context.Context, version version) (int, error) {
	if h.pods != nil {
		return len(h.units.running(version.name)), nil
	}
	count, err := h.Count(ctx, version.name)
	if err != nil {
		return 0, fmt.Errorf("Subject.Count: %w", err)
	}
	return count, nil
}
