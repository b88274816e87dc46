// A step's units are chosen afresh in each call, so the choice prefers what has happened already.

package plan

import (
	"cmp"
	"slices"
)

// tier is how good a claim a place has to the new revision. The lowest is chosen first.
type tier int

const (
	tierUpdated tier = iota
	tierUpdatedButUnready
	tierComingBackNew
	tierOnAbandoned
	tierDown
	tierOnStable
	tierGoesLast
)

// choose marks the places that belong on the new revision. At rest none does, since all belong on the stable one.
func (p planner) choose() []bool {
	chosen := make([]bool, len(p.Units))
	if p.isAtRest() {
		return chosen
	}
	places, tiers := make([]int, len(p.Units)), make([]tier, len(p.Units))
	for place := range places {
		places[place], tiers[place] = place, p.tierOf(place)
	}
	slices.SortFunc(places, func(a, b int) int {
		switch {
		case p.Partitioned:
			return b - a
		case tiers[a] == tierUpdated && tiers[b] == tierUpdated:
			// If too many are new, those that go last stay. So do the oldest, since a later one came with a lost unit.
			return cmp.Or(p.rank(b)-p.rank(a), p.Units[a].CreationTimestamp.Compare(p.Units[b].CreationTimestamp.Time), b-a)
		}
		return cmp.Or(cmp.Compare(tiers[a], tiers[b]), p.rank(a)-p.rank(b), b-a)
	})
	for _, place := range places[:max(min(int(p.goal.NewUnits), len(places)), 0)] {
		chosen[place] = true
	}
	return chosen
}

func (p planner) tierOf(place int) tier {
	unit := p.running(place)
	switch {
	case unit == nil && p.isComingBackNew(place):
		return tierComingBackNew
	case unit == nil:
		return tierDown
	case unit.Revision == p.goal.NewRevision && unit.Ready:
		return tierUpdated
	case unit.Revision == p.goal.NewRevision:
		return tierUpdatedButUnready
	case p.rank(place) > 0:
		return tierGoesLast
	case unit.Revision != p.goal.StableRevision:
		return tierOnAbandoned
	case !unit.Ready:
		return tierDown
	}
	return tierOnStable
}

// isComingBackNew reports whether a unit that is gone was new, or has been removed to become so.
func (p planner) isComingBackNew(place int) bool {
	return p.Current == p.goal.NewRevision || (p.Units[place] != nil && p.Units[place].Revision == p.goal.NewRevision)
}

// rank is the place that the permit gives a ready unit: negative to go first, and positive to go last.
func (p planner) rank(place int) int {
	if unit := p.Units[place]; unit != nil && unit.Ready {
		return p.goal.Permit.Rank(unit.Name)
	}
	return 0
}
