package resourceplugin

import "slices"

// Permit is how the controller decides which ready units are taken, and when. The plugin proposes, in
// ResourceResult.Proposed, and the controller permits. A unit that is not ready needs no permit.
//
// Only a plugin that reports WorkloadState.ObeysPermit is given one. Its methods may be called on nil.
type Permit struct {
	// Take are the ready units that may be taken in this call, if the plugin would still propose them.
	Take []string `json:"take,omitempty"`
	// First are proposed before the other units that have to move.
	First []string `json:"first,omitempty"`
	// Last are proposed only once no other ready unit has to move. They are also the last to be chosen for a change
	// of revision, in either direction.
	Last []string `json:"last,omitempty"`
}

// Proposal is a ready unit that a plugin would take now, within its own limits, if it were permitted.
type Proposal struct {
	Unit string `json:"unit"`
	// Revision is the one that the unit would come back on. For a restart it is the one that it has.
	Revision string `json:"revision"`
	// RestartOf is the UID of the pod, for a restart. It tells that pod from its replacement, which has the same name and
	// revision. Without it, only a restart that Goal.RestartAt asks for is permitted.
	RestartOf string `json:"restartOf,omitempty"`
}

// Allows reports whether a ready unit may be taken. Without a permit, any may.
func (p *Permit) Allows(unit string) bool { return p == nil || slices.Contains(p.Take, unit) }

// Rank is for sorting units: it is negative for one that goes first, positive for one that goes last, and else 0.
func (p *Permit) Rank(unit string) int {
	switch {
	case p == nil:
	case slices.Contains(p.Last, unit):
		return 1
	case slices.Contains(p.First, unit):
		return -1
	}
	return 0
}
