// A pod that is unready and on the wrong revision is replaced ahead of its turn. That costs no availability, and
// the StatefulSet controller would otherwise wait for it for ever. The lowest goes first, because with
// OrderedReady no pod is created while a lower one is unavailable.
//
// Usually it is enough to delete the pod, or to lower the partition to it. That fails for a pod that belongs on
// the new revision and has ready stable pods above it, since lowering the partition would expose them all. For
// such a pod the new revision is pinned (see plan_pin.go), the pod is deleted, and the pin goes back as soon as its
// replacement exists. Any other pod that is lost meanwhile would also come back new. So the pin points forward only
// when the replacement can be created at once, and goes back early if a second pod is lost.

package statefulset

// replaceBroken is the rule for the lowest unready pod on the wrong revision that can be replaced now. If only
// time is lacking, it waits for the first that will be.
func (p planner) replaceBroken() *move {
	allowed := p.lowestAllowed()
	var waiting *move
	for index := range p.pods {
		pod := p.shared.ToReplace(index)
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
		due, remaining := p.shared.DueOutOfTurn(index)
		if due && p.current == p.template && p.needsForwardPin() {
			return &move{action: removePod, pod: pod, message: message}
		}
		if remaining > 0 && (waiting == nil || remaining < waiting.recheck) {
			waiting = &move{action: wait, message: "waiting for " + pod.WaitingFor(), recheck: remaining}
		}
	}
	return waiting
}

// needsForwardPin reports whether a broken pod is about to be replaced out of turn, or is on its way back from that.
func (p planner) needsForwardPin() bool {
	// These are the pods that the pin is about to decide on.
	var gone []int
	for index := range min(p.strategy.Partition, len(p.pods)) {
		// A pod that belongs on the stable revision goes back first, under the stable pin.
		if pod := p.shared.ToReplace(index); pod != nil && !pod.Ready && index < p.firstNew {
			return false
		}
		if p.pods.Running(index) == nil && p.shared.CanBeCreated(index) {
			gone = append(gone, index)
		}
	}
	if len(gone) > 0 {
		return p.current == p.template && len(gone) == 1 && gone[0] >= p.firstNew
	}
	outOfReach := min(p.lowestAllowed().Partition, p.strategy.Partition, len(p.pods))
	for index := p.firstNew; index < outOfReach && !p.goal.Paused; index++ {
		if pod := p.shared.ToReplace(index); pod != nil && !pod.Ready {
			if due, _ := p.shared.DueOutOfTurn(index); due {
				return true
			}
		}
	}
	return false
}
