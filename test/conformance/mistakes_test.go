package conformance_test

import (
	"cmp"
	"errors"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
)

// mistake is a wrong plugin, and the reason that its rule must give, as a regular expression.
type mistake struct {
	reason string
	// workload is a StatefulSet by default. alter, if set, is applied to its plugin.
	workload func(*rest.Config) conformance.Workload
	alter    alteration
}

var (
	ignoresBudgets = before(func(c *call) { c.Config = map[string]any{"disruptionBudgets": "ignore"} })
	ignoresServing = before(func(c *call) { c.Goal.Serving = nil })
	ignoresPermit  = before(func(c *call) { c.Goal.Permit = nil })
	opensPartition = after(func(c *call, _ *result) error { return c.openPartition() })
)

// mistakes are named "<rule>/<what the plugin does>".
var mistakes = map[string]mistake{
	"Report/names units that are not pods": {reason: `the unit "unit-db-0", but there is no such pod`, alter: inGroups(func(group *resourceplugin.Group) {
		for i, name := range group.Units {
			group.Units[i] = "unit-" + name
		}
	})},
	"Report/hangs":  {reason: "a call had not returned", alter: func(*call) (result, error) { select {} }},
	"Report/panics": {reason: "assignment to entry in nil map", alter: before(func(c *call) { c.Config["key"] = "value" })},

	"Hold/holds only when it is called": {reason: `with no call to the plugin: pod db-\d was taken`, alter: after(func(c *call, answer *result) error {
		if c.Goal == nil || answer.Phase != resourceplugin.PhaseSuccessful {
			return nil
		}
		return c.openPartition()
	})},
	"HoldAgain/leaves the hold off after an update": {reason: `with no call to the plugin: pod db-\d was taken`, alter: after(func(c *call, answer *result) error {
		c.memory.stable = cmp.Or(c.memory.stable, c.rollout.Status.StableRS)
		if c.Goal == nil || c.Goal.StableRevision == c.memory.stable || answer.Phase != resourceplugin.PhaseSuccessful {
			return nil
		}
		return c.openPartition()
	})},
	"StaleGoal/follows any goal": {reason: `pod db-\d was taken`, alter: before(func(c *call) { c.Goal.NewRevision = c.rollout.Status.CurrentPodHash })},
	"Pause/ignores it":           {reason: `pod db-2 was taken`, alter: before(func(c *call) { c.Goal.Paused = false })},
	"PauseInAbort/ignores it":    {reason: `pod db-2 was taken`, alter: only(abort, before(func(c *call) { c.Goal.Paused = false }))},

	"Converge/moves a unit too many": {reason: `v2 runs on 2 units, where at most 1 may have moved`, alter: before(func(c *call) {
		if c.Goal.StableUnits > 0 {
			c.Goal.NewUnits, c.Goal.StableUnits = c.Goal.NewUnits+1, c.Goal.StableUnits-1
		}
	})},
	"Converge/counts a starting pod as available": {reason: `Run returned Successful, but pod db-2 is not ready`, alter: after(countsStartingPods),
		workload: func(config *rest.Config) conformance.Workload {
			return statefulSet(config, "annotations: {kubelet.test/startup: 8s}")
		}},
	"Repeat/restarts a moved pod": {reason: `pod db-2 was taken`, alter: after(func(c *call, answer *result) error {
		if c.Goal == nil || c.Goal.NewUnits != 1 || answer.Phase != resourceplugin.PhaseSuccessful {
			return nil
		}
		if c.memory.goal == nil {
			c.memory.goal = c.Goal
			return nil
		}
		return c.deletePod("db-2")
	})},

	"Labels/gives labels that no pod has": {reason: `the Labels "controller-revision-hash=\w+" of v1 select no pod of unit db-0`,
		alter: inGroups(func(group *resourceplugin.Group) { group.Labels["controller-revision-hash"] = group.Revision })},
	"Labels/gives labels that every pod has": {reason: `the Labels "app=db" of v2 also select unit db-0`,
		alter: inGroups(func(group *resourceplugin.Group) { group.Labels = map[string]string{"app": "db"} })},
	"Layout/names the wrong template": {reason: `lead to 0 of the workload's 1 images`, alter: reports(resourceplugin.Layout{Templates: []string{"/spec/pod"}})},
	"Layout/names the wrong label":    {reason: `RevisionLabel app is "db" on pod db-0`, alter: reports(resourceplugin.Layout{RevisionLabel: "app"})},
	"Layout/leaves out the workers":   {reason: `does not select pod db-0-worker`, workload: pairPlugin{}.workload, alter: reports(resourceplugin.Layout{PodSelector: "app=db"})},
	"Layout/splits its units":         {reason: `makes 6 units of 3`, workload: pairPlugin{}.workload, alter: reports(resourceplugin.Layout{})},

	"Readiness/ignores the workers": {reason: `as pod db-2-worker is not ready`, workload: pairPlugin{ignoresFailures: true}.workload},
	"OneAtATime/takes three at once": {reason: `while pod db-2 is not ready: pod db-\d was taken`,
		alter: before(func(c *call) { c.Config = map[string]any{"maxUnavailable": int64(3)} })},
	"Budget/ignores it":              {reason: `with a budget .* pod db-1 was taken`, alter: ignoresBudgets},
	"BudgetInAbort/ignores it":       {reason: `with a budget .* pod db-2 was taken`, alter: only(abort, ignoresBudgets)},
	"Budget/ignores that of workers": {reason: `with a budget that needs all of \[db-0-worker .* pod db-1 was taken`, workload: pairPlugin{ignoresBudgets: true}.workload},

	"Abort/only says that it has": {reason: `from one moved unit: its Abort returned Successful, but v2 runs on 1 units`, alter: only(abort, pretendsToAbort)},
	"AbortMidMove/carries on with its move": {reason: `in the middle of a move: its Abort returned Successful, but v2 runs on 3 units`, alter: before(func(c *call) {
		if c.method == abort {
			c.method, c.Goal = run, c.memory.goal
		}
		c.memory.goal = c.Goal
	})},
	"AbortFromFull/needs a stable pod": {reason: `from 100%: its Abort returned Successful, but v2 runs on 3 units`, alter: only(abort, func(c *call) (result, error) {
		if report, err := c.report(); err != nil || len(report.Workload.Group(c.Goal.StableRevision).Units) > 0 {
			return c.pass()
		}
		return pretendsToAbort(c)
	})},
	"AbortFromFull/forgets the stable revision": {reason: `from 100%: it reports CannotRevert now`, alter: after(func(c *call, answer *result) error {
		answer.Workload.CannotRevert = len(answer.Workload.Group(c.rollout.Status.StableRS).Units) == 0
		return nil
	})},
	"Serving/ignores it":          {reason: `with the stable group in Serving: pod db-0 was taken`, alter: ignoresServing},
	"Serving/ignores it in Abort": {reason: `aborting with the new group in Serving: `, alter: only(abort, ignoresServing)},

	"LostStatus/keeps the way back in its Status": {reason: `ran out while waiting for Abort to be Successful; last, it returned an error: what was stable`, alter: needsStatus},
	"LostStatus/keeps the way back in memory": {reason: `its Abort returned Successful, but v2 runs on 3 units`, alter: func(c *call) (result, error) {
		if c.method == run && c.Goal != nil {
			c.memory.stable = c.Goal.StableRevision
		}
		if c.method == abort && c.memory.stable == "" {
			return pretendsToAbort(c)
		}
		return c.pass()
	}},

	"Permit/ignores it": {reason: `pod db-\d was taken`, alter: ignoresPermit},
	"Proposals/names units by their node": {reason: `it proposes "node-0", which is not among the Units`, alter: after(func(_ *call, answer *result) error {
		for i := range answer.Proposed {
			answer.Proposed[i].Unit = "node-0"
		}
		return nil
	})},
	"PermitOrder/ignores Last": {reason: `it proposes "db-2" of Last`, alter: before(func(c *call) {
		if c.Goal.Permit != nil {
			c.Goal.Permit = &resourceplugin.Permit{Take: c.Goal.Permit.Take}
		}
	})},
	"PermitOrder/takes another unit's worker": {reason: `the pods of \["db-2"\] were taken`, workload: pairPlugin{}.workload, alter: before(func(c *call) {
		if c.Goal.Permit != nil && len(c.Goal.Permit.Take) > 0 && c.memory.goal == nil {
			c.memory.goal = c.Goal
			// The rule fails, for the wrong reason, if this does.
			_ = c.deletePod(c.Goal.Permit.Last[0] + workerSuffix)
		}
	})},
	"PermitOrderInAbort/ignores it": {reason: `with no unit permitted: pod db-\d was taken`, alter: only(abort, ignoresPermit)},

	"Terminate/starts the pending update":    {reason: `pod db-\d was taken`, alter: only(terminate, opensPartition)},
	"TerminateMidUpdate/finishes the update": {reason: `pod db-\d was taken`, alter: only(terminate, opensPartition)},
	"Release/restarts a pod":                 {reason: `pod db-0 was taken`, alter: only(terminate, after(func(c *call, _ *result) error { return c.deletePod("db-0") }))},
	"Release/leaves the hold on": {reason: `waiting for the released workload to update itself`, alter: only(terminate, func(*call) (result, error) {
		return result{Phase: resourceplugin.PhaseSuccessful}, nil
	})},
}

func ruleOf(mistake string) string {
	rule, _, _ := strings.Cut(mistake, "/")
	return rule
}

func reports(layout resourceplugin.Layout) alteration {
	return after(func(_ *call, answer *result) error {
		answer.Workload.Layout = &layout
		return nil
	})
}

func countsStartingPods(c *call, answer *result) error {
	for i, group := range answer.Workload.Groups {
		units := int32(len(group.Units))
		answer.Workload.Groups[i].Ready, answer.Workload.Groups[i].Available = units, units
		if c.Goal != nil && group.Revision == c.Goal.NewRevision && units == c.Goal.NewUnits {
			answer.Phase = resourceplugin.PhaseSuccessful
		}
	}
	return nil
}

// pretendsToAbort moves nothing, and gives the report that a real abort would end with.
func pretendsToAbort(c *call) (result, error) {
	answer, err := c.report()
	answer.Workload.Groups = []resourceplugin.Group{
		{Name: "stable", Revision: c.Goal.StableRevision, Units: []string{"db-0", "db-1", "db-2"}, Ready: 3, Available: 3},
		{Name: "new", Revision: c.Goal.NewRevision},
	}
	return answer, err
}

func needsStatus(c *call) (result, error) {
	if c.method == abort && c.Status["stable"] == nil {
		return result{}, errors.New("what was stable?")
	}
	answer, err := c.pass()
	answer.Status = map[string]any{"stable": c.rollout.Status.StableRS}
	return answer, err
}
