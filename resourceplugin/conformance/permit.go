package conformance

// This file has the rules for a plugin that reports ObeysPermit. They start and end with an update pending, and no unit moved.

import (
	"context"
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// move is an update or an abort under a permit.
type move struct {
	method   method
	from, to version
	newUnits int32
	permit   resourceplugin.Permit
}

func (h *host) forward(newUnits int32) move {
	return move{method: resourceplugin.ResourcePlugin.Run, from: h.stable, to: h.next, newUnits: newUnits}
}

func (h *host) back() move {
	return move{method: resourceplugin.ResourcePlugin.Abort, from: h.next, to: h.stable}
}

func (h *host) passOf(m move) reconcile {
	goal := h.goal(m.newUnits)
	goal.Permit = &m.permit
	return h.reportThen(m.method, goal)
}

func (h *host) waitsForPermit(ctx context.Context) error {
	return h.staysAt(ctx, 0, unfinished(h.passOf(h.forward(h.total))))
}

func (h *host) proposes(ctx context.Context) error {
	_, err := h.proposedFor(ctx, h.forward(h.total))
	return err
}

// updatesInOrder puts last the unit that the plugin would take first, so that no order is right by chance.
func (h *host) updatesInOrder(ctx context.Context) error {
	partial, full := h.forward(1), h.forward(h.total)
	favourites, err := h.proposedFor(ctx, partial)
	if err != nil {
		return err
	}
	partial.permit.Last, full.permit.Last = favourites[:1], favourites[:1]
	if err := h.permitOneByOne(ctx, partial); err != nil {
		return err
	}
	return h.permitOneByOne(ctx, full)
}

func (h *host) abortsInOrder(ctx context.Context) error {
	if h.state.CannotRevert {
		if err := h.rest(ctx); err != nil {
			return err
		}
		return h.editAndHold(ctx, "v4")
	}
	back := h.back()
	if err := h.staysAt(ctx, h.total, unfinished(h.passOf(back))); err != nil {
		return fmt.Errorf("with no unit permitted: %w", err)
	}
	favourites, err := h.proposedFor(ctx, back)
	if err != nil {
		return err
	}
	back.permit.Last = favourites[:1]
	if favourites, err = h.proposedFor(ctx, back); err != nil {
		return err
	}
	passedOver := without(h.state.Group(back.from.revision).Units, slices.Concat(favourites, back.permit.Last))
	back.permit.First = passedOver[:min(len(passedOver), 1)]
	return h.permitOneByOne(ctx, back)
}

// proposedFor returns the units that the plugin asks for while none is permitted.
func (h *host) proposedFor(ctx context.Context, m move) (proposed []string, err error) {
	units := h.state.Group(m.from.revision).Units
	err = h.until(ctx, "a unit in Proposed", h.passOf(m), func(result resourceplugin.ResourceResult) (_ bool, err error) {
		proposed, err = m.checkProposals(result.Proposed, units, nil)
		return len(proposed) > 0, err
	})
	return proposed, err
}

// permitOneByOne permits one proposed unit at a time, until the plugin is Successful.
func (h *host) permitOneByOne(ctx context.Context, m move) error {
	units := h.state.Group(m.from.revision).Units
	var permitted []string
	before := h.units
	pass := func() (resourceplugin.ResourceResult, error) { return h.passOf(m)() }
	return h.converge(ctx, "the permitted units to move", "it", m.newUnits, pass, func(result resourceplugin.ResourceResult) error {
		if taken := without(units, slices.Concat(permitted, h.state.Group(m.from.revision).Units)); len(taken) > 0 {
			return fmt.Errorf("it took %q, where only %q were permitted", taken, permitted)
		}
		if taken := before.takenWithout(permitted, h.units); len(taken) > 0 {
			return fmt.Errorf("the pods of %q were taken, where only %q were permitted", taken, permitted)
		}
		proposed, err := m.checkProposals(result.Proposed, units, permitted)
		if err != nil {
			return err
		}
		if len(proposed) > 0 && !slices.ContainsFunc(proposed, m.permit.Allows) {
			m.permit.Take, permitted = proposed[:1], append(permitted, proposed[0])
		}
		return nil
	})
}

// checkProposals returns the names of the proposed units. It is given those that were on the move's first version
// when it began, and those that have been permitted since.
func (m move) checkProposals(proposals []resourceplugin.Proposal, units, permitted []string) (proposed []string, _ error) {
	for _, proposal := range proposals {
		if !slices.Contains(units, proposal.Unit) {
			return nil, fmt.Errorf("it proposes %q, which is not among the Units of %s", proposal.Unit, m.from.name)
		}
		if proposal.Revision != m.to.revision {
			return nil, fmt.Errorf("it proposes %q for revision %q, where that unit belongs on %q", proposal.Unit, proposal.Revision, m.to.revision)
		}
		proposed = append(proposed, proposal.Unit)
	}
	notLast := without(slices.Concat(without(units, permitted), proposed), m.permit.Last)
	if proposesLast := len(without(proposed, m.permit.Last)) < len(proposed); proposesLast && len(notLast) > 0 {
		return nil, fmt.Errorf("it proposes %q of Last while %q is still on %s", m.permit.Last[0], notLast[0], m.from.name)
	}
	if first := without(m.permit.First, permitted); len(first) > 0 && len(proposed) > 0 && proposed[0] != first[0] {
		return nil, fmt.Errorf("it proposes %q before %q of First", proposed[0], first[0])
	}
	return proposed, nil
}

func without(units, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(units), func(unit string) bool { return slices.Contains(unwanted, unit) })
}
