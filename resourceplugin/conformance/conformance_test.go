package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
)

// fleet is a workload in memory. Its revisions are its versions.
type fleet struct {
	template   string
	units      []string
	terminated bool
	calls      int
}

func (f *fleet) count(version string) (count int) {
	for _, unit := range f.units {
		if unit == version {
			count++
		}
	}
	return count
}

// plugin drives a fleet correctly but for one quirk.
type plugin struct {
	*fleet
	quirk       string
	obeysPermit bool
	sawAllOnV1  bool
}

func (p *plugin) Init() error {
	if p.quirk == "fails in Init" {
		return errors.New("no cluster")
	}
	return nil
}

func (p *plugin) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	p.sawAllOnV1 = p.sawAllOnV1 || p.count("v1") == len(p.units)
	if p.calls++; p.quirk == "has passing errors" && p.calls%7 == 0 {
		return resourceplugin.ResourceResult{}, errors.New("conflict")
	}
	switch {
	case input.Goal != nil:
		return p.step(rollout, input), nil
	case p.quirk == "does not hold", p.quirk == "leaves the hold off" && p.template == "v3":
		p.units[0] = p.template
	}
	return p.report(rollout, resourceplugin.PhaseSuccessful), nil
}

func (p *plugin) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	switch {
	case p.quirk == "cannot revert", p.quirk == "only stops", p.quirk == "cannot abort from 100%" && p.count("v1") == 0:
		return p.report(rollout, resourceplugin.PhaseSuccessful), nil
	case p.quirk == "reverts the template":
		p.template = input.Goal.StableRevision
	case p.quirk == "ignores Serving in Abort":
		input.Goal.Serving = nil
	case p.quirk == "needs its memory" && !p.sawAllOnV1, p.quirk == "needs its Status" && input.Status == nil:
		return resourceplugin.ResourceResult{}, errors.New("what was the stable version?")
	}
	return p.step(rollout, input), nil
}

func (p *plugin) Terminate(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	if p.quirk == "terminates only once" && p.terminated {
		return resourceplugin.ResourceResult{}, errors.New("not found")
	}
	if p.quirk == "removes the user's units" {
		p.units = nil
	}
	p.terminated = true
	return resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful}, nil
}

func (p *plugin) step(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) resourceplugin.ResourceResult {
	goal := *input.Goal
	if !goal.Fits(p.report(rollout, "").Workload) && p.quirk != "ignores Fits" {
		return p.report(rollout, resourceplugin.PhaseRunning)
	}
	if goal.Permit != nil {
		return p.stepWithPermit(rollout, goal)
	}
	for i, version := range p.units {
		want := goal.StableRevision
		if i < int(goal.NewUnits) || p.quirk == "overshoots" {
			want = goal.NewRevision
		}
		if version == want {
			continue
		}
		paused := goal.Paused && p.quirk != "ignores Paused"
		lastServing := slices.Contains(goal.Serving, version) && p.count(version) == 1 && p.quirk != "ignores Serving"
		if p.quirk == "claims success" && !paused {
			return p.report(rollout, resourceplugin.PhaseSuccessful)
		}
		if !paused && !lastServing && p.quirk != "never moves" {
			p.units[i] = want
		}
		return p.report(rollout, resourceplugin.PhaseRunning)
	}
	if p.quirk == "moves again when repeated" && input.Status["done"] == int64(1) {
		p.units[1] = goal.NewRevision
	}
	result := p.report(rollout, resourceplugin.PhaseSuccessful)
	result.Status["done"] = goal.NewUnits
	return result
}

func (p *plugin) report(rollout *v1alpha1.Rollout, phase resourceplugin.Phase) resourceplugin.ResourceResult {
	state := resourceplugin.WorkloadState{Total: int32(len(p.units)), Revision: p.template, CannotRevert: p.quirk == "cannot revert", ObeysPermit: p.obeysPermit}
	for _, version := range []string{"v1", "v2", "v3", "v4"} {
		group := resourceplugin.Group{Name: version, Revision: version}
		for i, unit := range p.units {
			if unit == version {
				group.Units = append(group.Units, unitName(i))
				group.Ready++
				group.Available++
			}
		}
		if group.Ready > 0 || (p.quirk != "omits empty groups" && (version == p.template || version == rollout.Status.StableRS)) {
			state.Groups = append(state.Groups, group)
		}
	}
	if p.quirk == "invents a phase" {
		phase = "Done"
	}
	return resourceplugin.ResourceResult{Phase: phase, Workload: state, Status: map[string]any{"calls": p.calls}}
}

func unitName(index int) string { return fmt.Sprint("unit-", index) }

func check(t *testing.T, quirk string, units int) error {
	t.Helper()
	return checkPlugin(t, plugin{quirk: quirk}, units)
}

func checkPlugin(t *testing.T, model plugin, units int) error {
	t.Helper()
	return conformance.Check(t.Context(), subjectOf(model, units))
}

func subjectOf(model plugin, units int) conformance.Subject {
	workload := &fleet{template: "v1", units: slices.Repeat([]string{"v1"}, units)}
	model.fleet = workload
	return conformance.Subject{
		New:     func() resourceplugin.ResourcePlugin { return new(model) },
		Rollout: &v1alpha1.Rollout{},
		Edit: func(_ context.Context, _ *v1alpha1.Rollout, version string) error {
			workload.template = version
			return nil
		},
		Count:    func(_ context.Context, version string) (int, error) { return workload.count(version), nil },
		Interval: time.Nanosecond,
	}
}

func TestCorrectPluginsPass(t *testing.T) {
	for _, quirk := range []string{"none", "has passing errors", "cannot revert"} {
		for _, units := range []int{3, 7} {
			require.NoError(t, check(t, quirk, units), "%s, %d units", quirk, units)
		}
	}
}

func TestBrokenPluginsAreToldWhichRuleTheyBroke(t *testing.T) {
	for quirk, want := range map[string]string{
		"fails in Init":             `"reports the workload": its Init failed: no cluster`,
		"invents a phase":           `"gives replies that make sense": the controller would refuse its reply: its Phase "Done"`,
		"omits empty groups":        `"gives replies that make sense": the controller would refuse its reply: it has no group`,
		"does not hold":             `"holds when it has no goal": v2 runs on 1 units, where it should on 0`,
		"ignores Fits":              `"moves nothing for a goal that does not fit"`,
		"ignores Paused":            `"takes no unit while paused"`,
		"never moves":               `"converges": waited 1200 calls`,
		"overshoots":                `"converges": v2 runs on 2 units, where at most 1 may have moved`,
		"claims success":            `"converges": its Run returned Successful, but v2 runs on 0 units`,
		"moves again when repeated": `"is harmless when a call is repeated"`,
		"only stops":                `"aborts from any point": from one moved unit: its Abort returned Successful, but`,
		"cannot abort from 100%":    `"aborts from any point": from 100%`,
		"reverts the template":      `its Abort changed the template's revision`,
		"ignores Serving":           `"never empties a serving group"`,
		"ignores Serving in Abort":  `"never empties a serving group"`,
		"needs its memory":          `"survives a restart and the loss of its Status"`,
		"needs its Status":          `"survives a restart and the loss of its Status"`,
		"leaves the hold off":       `"holds again after an update"`,
		"terminates only once":      `"terminates twice without error": the second Terminate`,
		"removes the user's units":  `"terminates twice without error": v2 runs on 0 units`,
	} {
		t.Run(quirk, func(t *testing.T) { require.ErrorContains(t, check(t, quirk, 4), want) })
	}
}

func TestAnUnusableSubjectIsRefused(t *testing.T) {
	require.ErrorContains(t, check(t, "none", 2), "at least 3 units")
	require.ErrorContains(t, conformance.Check(t.Context(), conformance.Subject{}), "set New, Rollout, Edit and Count")
}
