// A pod that is unready and on the wrong revision is replaced ahead of its turn. That costs no availability, and
// the StatefulSet controller would otherwise wait for it for ever. The lowest goes first, because with
// OrderedReady no pod is created while a lower one is unavailable.
//
// Usually it is enough to delete the pod, or to lower the partition to it. That fails for a pod that belongs on
// the new revision and has ready stable pods above it, since lowering the partition would expose them all. For
// such a pod the strategy is switched to OnDelete, under which the controller deletes nothing and creates every
// missing pod from the template. The pod is deleted, and the partition is put back as soon as its replacement
// exists. Any other pod that is lost meanwhile also comes back new, so the switch is made only when the
// replacement can be created at once.

package statefulset

import (
	"time"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// brokenAfter is how long a pod must be unready before it is moved forward out of turn. Until then it may only
// be restarting, or waiting for an election.
const brokenAfter = 10 * time.Second

func (p planner) untilBroken(pod *workload.Pod) time.Duration {
	return max(brokenAfter-p.now.Sub(pod.Since), 0)
}

// replaceBroken is the rule for the lowest unready pod on the wrong revision that can be replaced now. If only
// time is lacking, it waits for the first that will be.
func (p planner) replaceBroken() *move {
	allowed := p.lowestAllowed()
	var waiting *move
	for index := range p.pods {
		pod := p.toReplace(index)
		if pod == nil || pod.Ready {
			continue
		}
		message := "replacing broken pod " + pod.Name
		if comesBackAsWanted := index < p.firstNew || index >= p.strategy.Partition; comesBackAsWanted {
			return &move{action: removePod, pod: pod, message: message}
		}
		if index >= allowed.Partition {
			return &move{action: setStrategy, strategy: allowed, message: message}
		}
		stays, remaining := p.staysStable(index)
		if !stays && p.canBeCreated(index) {
			remaining = p.untilBroken(pod)
			if remaining == 0 {
				return &move{action: setStrategy, strategy: strategy{Partition: index, OnDelete: true}, message: message}
			}
		}
		if remaining > 0 && (waiting == nil || remaining < waiting.recheck) {
			waiting = &move{action: wait, message: "waiting for " + pod.WaitingFor(), recheck: remaining}
		}
	}
	return waiting
}

// canBeCreated reports whether the StatefulSet controller would create a missing pod at this index at once.
func (p planner) canBeCreated(index int) bool {
	return p.parallel || p.firstUnavailable(0, index, nil) == ""
}

// continueOnDelete is the rule while the strategy is OnDelete: remove the broken pod, wait for its replacement,
// and put the partition back. It also puts it back if the pod has recovered or the goal has changed.
func (p planner) continueOnDelete() *move {
	if !p.strategy.OnDelete {
		return nil
	}
	index := p.strategy.Partition
	stillWantedNew := index < len(p.pods) && (index >= p.firstNew || p.oneWay)
	if stillWantedNew && p.canBeCreated(index) {
		if p.running(index) == nil {
			return new(waitFor(p.firstUnavailable(index, index+1, nil)))
		}
		if pod := p.toReplace(index); pod != nil && !pod.Ready && !p.goal.Paused {
			return &move{action: removePod, pod: pod, message: "replacing broken pod " + pod.Name}
		}
	}
	// OnDelete exposes no pod, so the partition is worked out on a copy of the planner in which it is closed.
	p.strategy = closed
	return &move{action: setStrategy, strategy: p.lowestAllowed(), message: "closing the partition"}
}
