package plan

import (
	"fmt"
	"strings"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
)

// lineWidth is where a list of pods goes on in another line.
const lineWidth = 110

var subjects = map[forecast.Subject]string{
	forecast.NextChange: "the next change of the template",
	forecast.Update:     "the rest of the update",
	forecast.Retry:      "a retry of the aborted update",
	forecast.Restart:    "a restart",
}

// Text lays a plan out for a terminal.
func Text(plan forecast.Plan) string {
	var out page
	out.field("Rollout:", plan.Namespace+"/"+plan.Rollout)
	out.field("Status:", plan.Status)
	out.field("Plan for:", subjects[plan.Subject])
	if plan.Provisional != "" {
		out.field("Order:", "provisional: "+plan.Provisional)
	}
	out.field("Each pod:", aroundEachPod(plan))
	for _, blocker := range plan.Blockers {
		out.field("Blocked:", strings.TrimPrefix(blocker.Step+": "+blocker.Message, ": "))
	}
	for _, warning := range plan.Warnings {
		out.field("Warning:", warning)
	}
	if abort := plan.AbortNow; abort != nil {
		out.abort("Abort now:", *abort, plan)
	}
	for i, step := range plan.Steps {
		fmt.Fprintf(&out, "\n%s\n", step.Name)
		var before forecast.Step
		if i > 0 {
			before = plan.Steps[i-1]
		}
		out.step(step, before, plan)
	}
	return out.String()
}

func aroundEachPod(plan forecast.Plan) string {
	var parts []string
	for _, part := range []struct {
		format string
		names  []string
	}{{"waits for the checks %s", plan.Checks}, {"gets %s before it is taken", plan.Before}, {"gets %s once it is back", plan.After}} {
		if len(part.names) > 0 {
			parts = append(parts, fmt.Sprintf(part.format, strings.Join(part.names, ", ")))
		}
	}
	return strings.Join(parts, "; ")
}

type page struct{ strings.Builder }

// field leaves out one that has no value.
func (p *page) field(label, value string) {
	if value != "" {
		fmt.Fprintf(p, "%-12s%s\n", label, value)
	}
}

// list writes items with commas between them, over as many lines as that takes.
func (p *page) list(label, lead string, items []string) {
	line := lead
	for i, item := range items {
		if i > 0 && len(line)+len(item) > lineWidth {
			p.field(label, strings.TrimSpace(line))
			label, line = "", ""
		}
		line += item + ", "
	}
	p.field(label, strings.TrimSuffix(line, ", "))
}

// step leaves out what is as it was at the step before.
func (p *page) step(step, before forecast.Step, plan forecast.Plan) {
	if len(step.Moves) == 0 {
		p.field("  Moves:", "none")
	} else {
		p.list("  Moves:", "", describeMoves(step.Moves, forecast.New, plan))
	}
	if len(step.Moves) > 0 || before.Name == "" {
		p.field("  Updated:", fmt.Sprintf("%d of %d", step.NewUnits, step.TotalUnits))
	}
	if step.PreviewUnits != before.PreviewUnits {
		p.field("  Preview:", fmt.Sprintf("%d in a temporary set", step.PreviewUnits))
	}
	if traffic := describeTraffic(step.Traffic); traffic != describeTraffic(before.Traffic) {
		p.field("  Traffic:", traffic)
	}
	switch step.Abort {
	case nil:
	case before.Abort:
		p.field("  Abort:", "as in the step before")
	default:
		p.abort("  Abort:", *step.Abort, plan)
	}
}

func (p *page) abort(label string, abort forecast.Abort, plan forecast.Plan) {
	switch {
	case len(abort.Moves) > 0:
		p.list(label, "puts back ", describeMoves(abort.Moves, forecast.Stable, plan))
	case abort.OneWay:
		p.field(label, "stops the update, and puts no pod back")
	default:
		p.field(label, "moves no pod")
	}
	if abort.Traffic != nil {
		p.field("", "then "+describeTraffic(abort.Traffic))
	}
	for _, blocker := range abort.Blockers {
		p.field("", "is blocked: "+blocker)
	}
}

// describeMoves notes the side only of a move that does not go to the usual one. Units without a name are counted.
func describeMoves(moves []forecast.Move, usual forecast.Side, plan forecast.Plan) (items []string) {
	for len(moves) > 0 {
		move, count := moves[0], 1
		name := move.Pod
		switch {
		case move.Pod != "" && move.Node != "":
			name += " on " + move.Node
		case move.Node != "":
			name = "the pod of " + move.Workload + " on " + move.Node
		case move.Pod == "":
			for count < len(moves) && moves[count] == move {
				count++
			}
			name = fmt.Sprintf("%d of the units of %s", count, move.Workload)
		}
		if notes := notesOn(move, usual, plan); len(notes) > 0 {
			name += " (" + strings.Join(notes, ", ") + ")"
		}
		items, moves = append(items, name), moves[count:]
	}
	return items
}

func notesOn(move forecast.Move, usual forecast.Side, plan forecast.Plan) (notes []string) {
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(move.To != usual && plan.Subject != forecast.Restart, "to the "+string(move.To)+" revision")
	add(move.Broken, "not ready")
	add(move.Leader, "leader")
	add(move.HandsOver, strings.TrimSuffix("hands over to "+move.Successor, " to "))
	add(move.Provisional && plan.Provisional == "", "provisional")
	return notes
}

func describeTraffic(traffic *forecast.Traffic) string {
	if traffic == nil {
		return ""
	}
	var parts []string
	if traffic.Weight != nil {
		parts = append(parts, fmt.Sprintf("weight %d to the new revision", *traffic.Weight))
	}
	for _, service := range traffic.Services {
		parts = append(parts, fmt.Sprintf("Service %s selects %s", service.Name, service.Selects))
	}
	for _, route := range traffic.Routes {
		parts = append(parts, "route "+route)
	}
	return strings.Join(parts, ", ")
}
