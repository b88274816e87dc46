package conformance_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func (p *plugin) stepWithPermit(rollout *v1alpha1.Rollout, goal resourceplugin.Goal) resourceplugin.ResourceResult {
	from, to, toMove := goal.StableRevision, goal.NewRevision, int(goal.NewUnits)-p.count(goal.NewRevision)
	if toMove < 0 {
		from, to, toMove = to, from, -toMove
	}
	if toMove == 0 {
		return p.report(rollout, resourceplugin.PhaseSuccessful)
	}
	aborting := to == goal.StableRevision
	var proposed []resourceplugin.Proposal
	for _, i := range p.nextBatch(*goal.Permit, from, aborting, toMove) {
		proposed = append(proposed, resourceplugin.Proposal{Unit: unitName(i), Revision: to})
		unasked := p.quirk == "needs no permit" || (p.quirk == "needs no permit in Abort" && aborting) ||
			(p.quirk == "takes a whole batch for one permit" && len(goal.Permit.Take) > 0)
		if (goal.Permit.Allows(unitName(i)) || unasked) && p.quirk != "never uses a permit" {
			p.units[i] = to
		}
	}
	switch p.quirk {
	case "proposes nothing":
		proposed = nil
	case "proposes by another name":
		proposed[0].Unit = "node-a"
	case "proposes the revision that a unit has":
		proposed[0].Revision = from
	}
	result := p.report(rollout, resourceplugin.PhaseRunning)
	result.Proposed = proposed
	return result
}

// nextBatch returns the indexes of the units to take next.
func (p *plugin) nextBatch(permit resourceplugin.Permit, from string, aborting bool, toMove int) (batch []int) {
	for i, version := range p.units {
		if version == from {
			batch = append(batch, i)
		}
	}
	switch {
	case p.quirk == "ignores Last", p.quirk == "ignores Last in Abort" && aborting:
		permit.Last = nil
	case p.quirk == "ignores First":
		permit.First = nil
	case p.quirk == "chooses before it sorts":
		batch = batch[:toMove]
	}
	rank := func(i int) int { return permit.Rank(unitName(i)) }
	slices.SortStableFunc(batch, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	size := 1
	if slices.Contains([]string{"moves in batches", "takes a whole batch for one permit", "fills a batch with Last"}, p.quirk) {
		size = 2
	}
	if rank(batch[0]) <= 0 && p.quirk != "fills a batch with Last" {
		batch = slices.DeleteFunc(batch, func(i int) bool { return rank(i) > 0 })
	}
	return batch[:min(size, toMove, len(batch))]
}

func TestPluginsThatObeyPermitsPass(t *testing.T) {
	for _, quirk := range []string{"none", "has passing errors", "cannot revert", "moves in batches"} {
		for _, units := range []int{3, 7} {
			require.NoError(t, checkPlugin(t, plugin{quirk: quirk, obeysPermit: true}, units), "%s, %d units", quirk, units)
		}
	}
}

func TestPluginsThatDisobeyPermitsAreToldHow(t *testing.T) {
	for quirk, want := range map[string]string{
		"needs no permit":                       `"takes no ready unit without a permit": v3 runs on 1 units, where it should on 0`,
		"proposes nothing":                      `"proposes the units that it would take": waited 1200 calls for a unit in Proposed`,
		"proposes by another name":              `"proposes the units that it would take": it proposes "node-a", which is not among the Units of v2`,
		"proposes the revision that a unit has": `"proposes the units that it would take": it proposes "unit-0" for revision "v2"`,
		"never uses a permit":                   `"updates in the permit's order": waited 1200 calls for the permitted units to move`,
		"takes a whole batch for one permit":    `"updates in the permit's order": it took ["unit-3"], where only ["unit-2"] were permitted`,
		"ignores Last":                          `"updates in the permit's order": it proposes "unit-0" of Last while "unit-1" is still on v2`,
		"chooses before it sorts":               `"updates in the permit's order": it proposes "unit-0" of Last while "unit-1" is still on v2`,
		"fills a batch with Last":               `"updates in the permit's order": it proposes "unit-0" of Last while "unit-3" is still on v2`,
		"needs no permit in Abort":              `"aborts in the permit's order": with no unit permitted: v3 runs on 3 units`,
		"ignores Last in Abort":                 `"aborts in the permit's order": it proposes "unit-0" of Last while "unit-1" is still on v3`,
		"ignores First":                         `"aborts in the permit's order": it proposes "unit-1" before "unit-2" of First`,
	} {
		t.Run(quirk, func(t *testing.T) {
			require.ErrorContains(t, checkPlugin(t, plugin{quirk: quirk, obeysPermit: true}, 4), want)
			require.NoError(t, check(t, quirk, 4), "a plugin that does not report ObeysPermit is given no permit")
		})
	}
}
