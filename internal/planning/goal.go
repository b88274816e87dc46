package planning

import "github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"

// Awaited says what keeps the goal from being met, once there is no move to make. It returns "" if nothing does.
func (p Planner) Awaited() string {
	for index := range p.Units {
		switch unit, mustReplace := p.Units.Running(index), p.ToReplace(index) != nil; {
		case mustReplace && p.goal.Paused:
			return "waiting for the Rollout to be resumed before replacing pod " + unit.Name
		case mustReplace && p.down > 0:
			return "waiting for " + p.FirstUnavailable(0, len(p.Units), nil)
		case mustReplace:
			return p.waitingToReplace(unit)
		case unit != nil && p.goal.Paused && p.IsDueForRestart(unit):
			return "waiting for the Rollout to be resumed before restarting pod " + unit.Name
		}
	}
	// A step waits for its own units. A rollback, a restart and a Rollout at rest wait for all.
	waitsForAll := p.wanted == 0 || p.goal.RestartAt != nil
	isAwaited := func(index int) bool { return waitsForAll || p.onNew[index] }
	for _, matters := range []func(int) bool{isAwaited, p.mayBeGoingBack} {
		for index, unit := range p.Units {
			if (unit == nil || !unit.Available) && matters(index) {
				return "waiting for " + p.FirstUnavailable(index, index+1, nil)
			}
		}
	}
	return ""
}

// mayBeGoingBack reports whether the unit at a stable index may be on its way back from the new revision: it is
// gone, or no older than some new one. An older one that is unready has nothing to do with the update.
func (p Planner) mayBeGoingBack(index int) bool {
	unit := p.Units.Running(index)
	return unit == nil || p.Units.Count(func(other *workload.Pod) bool {
		return other.Revision == p.goal.NewRevision && !unit.CreationTimestamp.Before(&other.CreationTimestamp)
	}) > 0
}

// waitingToReplace names another unit that is down, since that is mostly what holds one up.
func (p Planner) waitingToReplace(unit *workload.Pod) string {
	if other := p.FirstUnavailable(0, len(p.Units), unit); other != "" {
		return "waiting for " + other
	}
	return "waiting to replace pod " + unit.Name
}

// FirstUnavailable completes "waiting for ..." for the lowest unit in [from, to) that is not available, leaving
// out the one given. It returns "" if there is none.
func (s Snapshot) FirstUnavailable(from, to int, except *workload.Pod) string {
	for index := from; index < to; index++ {
		switch unit := s.Units[index]; {
		case unit == nil:
			missing := s.NameOf(index) + " to be created"
			if blocker := s.FirstUnavailable(0, from, nil); blocker != "" && s.InOrder {
				return blocker + ", and then for " + missing
			}
			return missing
		case !unit.Available && unit != except:
			return unit.WaitingFor()
		}
	}
	return ""
}
