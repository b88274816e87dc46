package decide

// This file has what differs for a list of workloads. Package members has presented them as one workload, so the other
// rules and the gates need not know.

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/members"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// followMembers takes in the members' revisions. When a template changes or a member leaves, the weights are shares of
// other units than before, so each member keeps the units that are already right.
func followMembers(s state) state {
	if !s.HasList() || (s.New == "" && (s.Workload.Revision == "" || !mayAdopt(s))) {
		return s
	}
	before, shares, present := s.Members, sharesOf(s), s.List.Statuses()
	if s.List.New != s.New || len(present) < len(before) {
		for i, member := range present {
			switch stored := api.FindMember(before, member.Name); stored.NewRevision {
			case "":
			case member.NewRevision:
				present[i].KeptUnits = min(shares[member.Name], unitsThatAreRight(s, member))
			default:
				present[i].KeptUnits = 0
			}
		}
	}
	s.Members, s.WorkloadName = present, ""
	return s
}

// unitsThatAreRight includes a unit that is being created again, which is most likely on its way to the new revision.
func unitsThatAreRight(s state, member pluginapi.MemberStatus) int32 {
	right := member.DesiredReplicas
	for _, listed := range s.List.Workloads {
		for _, group := range listed.Answer.Workload.Groups {
			if listed.Ref.Name == member.Name && group.Revision != member.NewRevision {
				right -= int32(len(group.Units))
			}
		}
	}
	return max(right, 0)
}

// leaveList goes back to a single workload's own revisions, once the claim is no longer a list. That happens only at rest.
func leaveList(s state) state {
	if s.HasList() || len(s.Members) == 0 || s.Claim == nil || s.Workload.Revision == "" {
		return s
	}
	member, history := api.FindMember(s.Members, s.Claim.Name), s.History
	s.History = nil
	for _, revision := range slices.Backward(history) {
		// Several revisions of the list may share one of the member's. The latest stands for it.
		if hash := revision.Members[member.Name]; hash != "" && historyIndex(s.History, hash) < 0 {
			s.History = slices.Insert(s.History, 0, pluginapi.Revision{Hash: hash, Number: revision.Number, WasStable: revision.WasStable})
		}
	}
	s.Members, s.SettlingSince = nil, nil
	s.Stable, s.New, s.WorkloadUID, s.WorkloadName = member.StableRevision, member.NewRevision, member.UID, member.Name
	return s
}

// rememberMembers notes in the history what the stable and the new revision stand for.
func rememberMembers(s state) state {
	if !s.HasList() || len(s.Members) == 0 {
		return s
	}
	stable, next := members.Revisions(s.Members)
	s.History = slices.Clone(s.History)
	for i, revision := range s.History {
		switch revision.Hash {
		case s.New:
			s.History[i].Members = next
		case s.Stable:
			s.History[i].Members = stable
		}
	}
	return s
}

func withEachMember(s state, change func(*pluginapi.MemberStatus)) state {
	s.Members = slices.Clone(s.Members)
	for i := range s.Members {
		change(&s.Members[i])
	}
	return s
}

// weighedUnits is how many units a weight of 100% stands for.
func (s state) weighedUnits() int32 {
	if len(s.Members) > 0 && s.Updating() {
		return api.ChangedUnits(s.Members)
	}
	return s.Workload.Total
}

// sharesOf says how many of each member's units belong on its new revision, by its name. It is nil without a list.
func sharesOf(s state) map[string]int32 {
	if len(s.Members) == 0 {
		return nil
	}
	shares := map[string]int32{}
	if s.Advancing() {
		for i, share := range api.SplitUnits(s.Members, unitsOnNew(s)) {
			shares[s.Members[i].Name] = share
		}
	}
	return shares
}

// withKeptUnits is unitsOnNew, and whatever members keep beyond their part of that.
func withKeptUnits(s state) (units int32) {
	if len(s.Members) == 0 {
		return unitsOnNew(s)
	}
	for _, share := range sharesOf(s) {
		units += share
	}
	return units
}

// hasAbortedTemplate is true while any member's template is one that the user has refused.
func hasAbortedTemplate(s state) bool {
	return s.Aborted && slices.ContainsFunc(s.Members, func(member pluginapi.MemberStatus) bool {
		return member.Changed() && member.NewRevision == member.AbortedRevision
	})
}

// settlesAt is when the update of a list may begin, or the zero time if it has.
func settlesAt(s state) time.Time {
	if s.SettlingSince == nil {
		return time.Time{}
	}
	// A mistake in the field has made the Rollout invalid.
	settle, _ := s.Rollout.Settle()
	return s.SettlingSince.Add(settle)
}

func beginSettling(s state) state {
	if s.HasList() {
		s.SettlingSince = new(metav1.NewMicroTime(s.Now.Truncate(time.Microsecond)))
	}
	return s
}

// endSettling waits until every template is known, since an unknown one may be the next of the same release.
func endSettling(s state) state {
	if isOver := s.Workload.Revision != "" && !s.Now.Before(settlesAt(s)); isOver || !s.Updating() {
		s.SettlingSince = nil
	}
	return s
}

func isSettling(s state) bool { return s.SettlingSince != nil && s.Advancing() }

func templatesHaveSettled(s state) *pass.Wait {
	if !isSettling(s) {
		return nil
	}
	reason := fmt.Sprintf("waiting %s for further members to change", settlesAt(s).Sub(s.SettlingSince.Time))
	return &pass.Wait{Gate: pass.GateTimer, Reason: reason, Until: settlesAt(s), StopsDeadline: true}
}

// joinsUpdate is true of a template that arrives before the update has begun, and so belongs to it.
func joinsUpdate(s state, revision string) bool {
	return s.Updating() && s.SettlingSince != nil && revision != s.Stable
}

// historyAfterJoining hands the number of the update that has not begun to the revision that replaces it.
func historyAfterJoining(s state, hash string) []pluginapi.Revision {
	history := slices.DeleteFunc(slices.Clone(s.History), func(revision pluginapi.Revision) bool { return revision.Hash == s.New && !revision.WasStable })
	if historyIndex(history, hash) < 0 {
		history = append(history, pluginapi.Revision{Hash: hash})
	}
	history[historyIndex(history, hash)].Number = s.RevisionNumber()
	return history
}
