package planning

import (
	"strconv"
	"strings"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// Units has an index for each unit that a workload should have, which holds its lead pod or nil.
type Units []*workload.Pod

// ByOrdinal indexes pods by the number at the end of their names, less first. surplus are those that scaling will remove.
func ByOrdinal(pods []*workload.Pod, first, size int) (units Units, surplus []*workload.Pod) {
	units = make(Units, size)
	for _, pod := range pods {
		ordinal, err := strconv.Atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:])
		if index := ordinal - first; err == nil && index >= 0 && index < size {
			units[index] = pod
		} else if err == nil {
			surplus = append(surplus, pod)
		}
	}
	return units, surplus
}

// Running returns the unit at an index unless it is missing or shutting down.
func (u Units) Running(index int) *workload.Pod {
	if unit := u[index]; unit != nil && !unit.Terminating {
		return unit
	}
	return nil
}

// Count counts the running units that match.
func (u Units) Count(matches func(*workload.Pod) bool) int {
	n := 0
	for _, unit := range u {
		if unit != nil && !unit.Terminating && matches(unit) {
			n++
		}
	}
	return n
}

// CountOn counts the running units on a revision.
func (u Units) CountOn(revision string) int {
	return u.Count(func(unit *workload.Pod) bool { return unit.Revision == revision })
}
