// A step's units are chosen afresh in each call, so the choice prefers what has happened already: a unit that is new
// stays chosen, whatever role it has by now.

package planning

import (
	"cmp"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Tier is how good a claim a unit has to the new revision. The lowest is chosen first.
type Tier int

// The tiers, in their order.
const (
	// CannotGoBack is chosen even beyond the step's count.
	CannotGoBack Tier = iota
	Updated
	UpdatedButUnready
	ComingBackNew
	// BrokenForGood is down on an abandoned revision and may not go back. It spends maxUnavailable until it is chosen.
	BrokenForGood
	OnAbandoned
	Down
	OnStable
	GoesLast
	tiers
)

// Claim is an index's claim to the new revision.
type Claim struct {
	Index int
	Tier  Tier
	// Rank is the permit's, and Unit is needed in the tier Updated.
	Rank int
	Unit *workload.Pod
}

// Choose marks count of size indexes for the new revision. Of two equal claims, the earlier wins.
func Choose(size, count int, claims []Claim) []bool {
	var byTier [tiers][]*Claim
	for i := range claims {
		byTier[claims[i].Tier] = append(byTier[claims[i].Tier], &claims[i])
	}
	chosen := make([]bool, size)
	for tier, peers := range byTier {
		if onlySomeFit := count > 0 && count < len(peers); onlySomeFit {
			slices.SortStableFunc(peers, compareWithinTier)
		}
		for _, claim := range peers {
			chosen[claim.Index] = count > 0 || Tier(tier) == CannotGoBack
			count--
		}
	}
	return chosen
}

func compareWithinTier(a, b *Claim) int {
	if a.Tier == Updated {
		// Too many are new. Those that go last stay, and so do the oldest, since a later one came with a lost unit or a new node.
		return cmp.Or(b.Rank-a.Rank, a.Unit.CreationTimestamp.Compare(b.Unit.CreationTimestamp.Time))
	}
	return a.Rank - b.Rank
}

// Highest marks the indexes from first upward, which is the only choice that a partition can express.
func Highest(size, first int) []bool {
	chosen := make([]bool, size)
	for index := range chosen {
		chosen[index] = index >= first
	}
	return chosen
}

// ChooseAny marks count indexes wherever they are, and prefers high ones. cannotGoBack is nil unless the update is one-way.
func (s Snapshot) ChooseAny(goal resourceplugin.Goal, count int, cannotGoBack func(index int) bool) []bool {
	claims := make([]Claim, 0, len(s.Units))
	for index, unit := range slices.Backward(s.Units) {
		claims = append(claims, Claim{index, s.tierOf(index, goal, cannotGoBack), rank(unit, goal), unit})
	}
	return Choose(len(s.Units), count, claims)
}

func (s Snapshot) tierOf(index int, goal resourceplugin.Goal, cannotGoBack func(index int) bool) Tier {
	unit, isRunning := s.Units[index], s.Units.Running(index) != nil
	isUpdated := unit != nil && unit.Revision == goal.NewRevision
	switch {
	case isUpdated && unit.Ready:
		return Updated
	case isUpdated && isRunning:
		return UpdatedButUnready
	case cannotGoBack != nil && unit != nil && rank(unit, goal) <= 0 && cannotGoBack(index):
		return CannotGoBack
	case !isRunning && s.isComingBackNew(index, goal):
		return ComingBackNew
	case !isRunning:
		return Down
	case rank(unit, goal) > 0:
		return GoesLast
	case unit.Revision != goal.StableRevision:
		return OnAbandoned
	case !unit.Ready:
		return Down
	}
	return OnStable
}

// isComingBackNew reports whether a unit that is gone was new, or has been removed to become so.
func (s Snapshot) isComingBackNew(index int, goal resourceplugin.Goal) bool {
	return s.Current == goal.NewRevision || (s.Units[index] != nil && s.Units[index].Revision == goal.NewRevision)
}

// rank is the place that the permit gives a ready unit: negative to go first, and positive to go last.
func rank(unit *workload.Pod, goal resourceplugin.Goal) int {
	if unit != nil && unit.Ready {
		return goal.Permit.Rank(unit.Name)
	}
	return 0
}
