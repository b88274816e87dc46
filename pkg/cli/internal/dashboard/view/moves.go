package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
)

// plannedMoves has the pods that move before a person is asked again, step by step, and then the rest.
func (f Facts) plannedMoves(request Request, plan forecast.Plan) (moves []Move) {
	switch {
	case request.Action == Abort && plan.AbortNow == nil:
		return nil
	case request.Action == Abort:
		return []Move{moveOf("Go back, in this order", plan.AbortNow.Moves)}
	case request.Action == Restart:
		return []Move{moveOf("Replaced, in this order", movesIn(plan.Steps))}
	case request.Action == PromoteFull:
		return []Move{moveOf("Updated, in this order", movesIn(plan.Steps))}
	}
	stop := f.nextApproval(0)
	if request.Action == Promote {
		stop = f.nextApproval(f.stepAfterPromote())
	}
	for i, step := range plan.Steps {
		title := step.Name
		if steps := f.canarySteps(); step.Index != nil && int(*step.Index) < len(steps) {
			title = fmt.Sprintf("Step %d: %s", *step.Index+1, f.describeStep(steps[*step.Index]).Title)
		}
		moves = append(moves, moveOf(title, step.Moves))
		if step.Index != nil && int(*step.Index) == stop {
			return append(moves, moveOf("Only after your next promote", movesIn(plan.Steps[i+1:])))
		}
	}
	return moves
}

func movesIn(steps []forecast.Step) (moves []forecast.Move) {
	for _, step := range steps {
		moves = append(moves, step.Moves...)
	}
	return moves
}

func moveOf(title string, planned []forecast.Move) Move {
	move, unnamed := Move{Title: title}, map[string]int{}
	var workloads []string
	for _, taken := range planned {
		if taken.Pod == "" && taken.Node == "" {
			if unnamed[taken.Workload]++; unnamed[taken.Workload] == 1 {
				workloads = append(workloads, taken.Workload)
			}
			continue
		}
		name := cmp.Or(taken.Pod, "the pod on "+taken.Node)
		move.Pods = append(move.Pods, name)
		if taken.HandsOver {
			move.Notes = append(move.Notes, fmt.Sprintf("%s hands over to %s first.", name, cmp.Or(taken.Successor, "a successor")))
		} else if taken.Leader {
			move.Notes = append(move.Notes, name+" leads, and is taken with no handover.")
		}
	}
	for _, workload := range workloads {
		move.Notes = append(move.Notes, fmt.Sprintf("%s of %s, which the plugin chooses.", counted(unnamed[workload], "unit"), workload))
	}
	return move
}

func (f Facts) cautionsOf(request Request, plan forecast.Plan) (cautions []string) {
	// The moves of a third party's plugin say themselves that it chooses.
	if plan.Provisional != "" && !f.IsThirdParty {
		cautions = append(cautions, Sentence("the order is provisional: "+plan.Provisional))
	}
	var blockers []string
	if request.Action != Abort {
		for _, blocker := range plan.Blockers {
			blockers = append(blockers, blocker.Message)
		}
	} else if plan.AbortNow != nil {
		blockers = plan.AbortNow.Blockers
	}
	for _, blocker := range slices.Compact(blockers) {
		cautions = append(cautions, Sentence("as things are, this would be held up: "+blocker))
	}
	for _, warning := range plan.Warnings {
		cautions = append(cautions, Sentence(warning))
	}
	return cautions
}

// leavesNoChoice is true of an action that takes every pod of a side, whichever order the plugin gives them.
func (f Facts) leavesNoChoice(request Request) bool {
	return request.Action == Abort || request.Action == Restart || (request.Action == Undo && f.undoesToStable(request))
}

// concernedPods is all that can be said where the ReplicaSets or a third party's plugin choose the order.
func (f Facts) concernedPods(request Request) []Move {
	move, sides := Move{Title: "Replaced as the update goes on, in no set order"}, []Side{Stable, Old}
	switch {
	case request.Action == Abort && f.isOneWay():
		return nil
	case request.Action == Abort, request.Action == Undo && f.undoesToStable(request):
		move.Title, sides = "Replaced by pods of the stable revision", []Side{New, Old}
	case request.Action == Restart:
		move.Title, sides = "Replaced", []Side{Stable, New, Old}
	case request.Action == SetImage, request.Action == Undo:
		sides = []Side{Stable, New, Old}
	}
	for _, pod := range f.tiles() {
		if slices.Contains(sides, pod.Side) && pod.Health != Stopping {
			move.Pods = append(move.Pods, pod.Name)
		}
	}
	return []Move{move}
}
