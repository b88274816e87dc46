// Ready pods are taken highest index first, and only within maxUnavailable. A pod goes forward when the partition is
// lowered to it. It goes back when it is removed below the partition.

package statefulset

// replaceHealthy is the rule for the next ready pod on the wrong revision. Pods may be due in both directions,
// as after a second template change. Forward then goes first, unless it must wait and back need not.
func (p planner) replaceHealthy() *move {
	var forward, back *move
	if index := p.highestReadyToReplace(p.firstNew, len(p.pods)); index >= 0 {
		forward = p.takeForward(index)
	}
	if index := p.highestReadyToReplace(0, p.firstNew); index >= 0 {
		back = p.takeBack(index)
	}
	chosen := back
	if back == nil || (forward != nil && p.shared.HasRoomForMoreNew() && (forward.canGo() || !back.canGo())) {
		chosen = forward
	}
	// A pod that is missing, or already updated, must come back on the new revision.
	if allowed := p.lowestAllowed(); !chosen.canGo() && allowed.Partition < p.strategy.Partition {
		return &move{action: setStrategy, strategy: allowed, message: "opening the partition"}
	}
	return chosen
}

func (m *move) canGo() bool { return m != nil && m.action != wait }

// takeForward lowers the partition to a ready pod. The StatefulSet controller takes pods one at a time and asks no
// budget, so where that will not do, the pod is evicted first.
func (p planner) takeForward(index int) *move {
	passed := min(p.strategy.Partition, len(p.pods))
	if passesStablePod := min(p.lowestAllowed().Partition, passed) > index+1; passesStablePod {
		return new(waitFor(p.shared.FirstUnavailable(0, len(p.pods), p.pods[index])))
	}
	how := setStrategy
	if p.maxUnavailable > 1 || p.budgets.Covering(p.pods[index]) != nil {
		how = evictThenSetStrategy
	}
	return p.take(index, move{action: how, strategy: strategy{Partition: index}})
}

// takeBack removes a ready pod below the partition. While the pin points forward for another, it would only come back new.
func (p planner) takeBack(index int) *move {
	if p.needsForwardPin() {
		return new(waitFor(p.shared.FirstUnavailable(0, len(p.pods), nil)))
	}
	return p.take(index, move{action: removePod})
}

// take returns the given move for the ready pod at an index, or a wait that says what forbids it.
func (p planner) take(index int, next move) *move {
	if reason := p.shared.ReasonToKeep(index); reason != "" {
		return &move{action: wait, message: reason}
	}
	next.pod, next.message = p.pods[index], "replacing pod "+p.pods[index].Name
	return &next
}

// restart is the rule for spec.restartAt, and for a pod that reads the wrong configuration. Unready pods go first,
// and then the ready ones from the top.
func (p planner) restart() *move {
	highest := -1
	for index := range p.pods {
		// A restart changes no pod's revision, so a pod that would come back on another is left.
		if pod := p.pods.Running(index); pod != nil && p.shared.IsDueForRestart(pod) && pod.Revision == p.comesBackOn(index) {
			if !pod.Ready {
				return &move{action: removePod, pod: pod, message: "restarting pod " + pod.Name}
			}
			highest = index
		}
	}
	if highest < 0 {
		return nil
	}
	return p.take(highest, move{action: removePod})
}
