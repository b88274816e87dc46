// Package permit decides, for spec.resourcePlugin.application, which of the pods that a plugin proposes may be taken,
// and what to ask and tell the pods meanwhile. Like package decide, it has no client and no clock.
//
// Each healthy pod is taken in a turn: handover, before, taking, after (turns.go). A turn is stored before anything
// is sent for it, so that an action which is owed outlives a crash.
//
// Probes run in the background, so a reading is always from the past. A round lasts for as long as the pods, the turns
// and the step stay the same, and only a probe that was sent in the present round lets anything go ahead (health.go).
package permit

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

// Situation is the input of every decision here. Its Spec is never nil.
type Situation struct {
	pass.Application
	// Turns and Delay are as far as this pass has got, and StoredTurns as it found them.
	Turns, StoredTurns []pluginapi.Turn
	Delay              *pluginapi.Delay

	// Goal has no permit yet.
	Goal  resourceplugin.Goal
	Total int32
	// Step identifies the canary step or blue-green stage.
	Step string
	// Advancing is true during an update that is not aborted. AbortedAt is the zero time unless it is.
	Advancing bool
	AbortedAt time.Time
	// Stopped says that no pod is to be taken until the user has done something.
	Stopped bool
	// Promoted says that the user has ended the present pause, and CannotRevert that an abort would move no pod.
	Promoted, CannotRevert bool
	Now                    time.Time
}

// view is a Situation with what several decisions derive from it.
type view struct {
	Situation
	// lineup identifies the pods and the course, and round also the step and the turns.
	lineup, round string
	// proposed are the ready pods that the plugin would take for the present goal.
	proposed []proposal
}

type proposal struct {
	pass.Member
	destination string
}

func newView(s Situation) view {
	v, digest := view{Situation: s}, fnv.New64a()
	add := func(values ...any) string {
		_, _ = fmt.Fprintln(digest, values...)
		return strconv.FormatUint(digest.Sum64(), 36)
	}
	for _, member := range s.Members {
		add(member.UID, member.Ready)
	}
	v.lineup = add(v.course())
	for _, turn := range s.Turns {
		add(turn.UID, turn.Stage, turn.Action, v.handoverReading(turn).Verdict)
	}
	v.round = add(s.Step)

	if v.hasAnswer() && !s.Leaving && !s.Stopped {
		for _, unit := range s.Answer.Proposed {
			if member, found := v.memberNamed(unit.Unit); found && member.Ready && v.isStillMeant(member, unit) {
				v.proposed = append(v.proposed, proposal{member, unit.Revision})
			}
		}
	}
	return v
}

func (v view) aborted() bool { return !v.AbortedAt.IsZero() }

// course identifies where the pods are being taken. A turn and the clocks belong to one course.
func (v view) course() string {
	switch {
	case v.Leaving:
		return "leaving"
	case v.aborted():
		return v.Goal.NewRevision + "/aborted"
	}
	return v.Goal.NewRevision
}

func (v view) hasAnswer() bool { return v.Answer != nil && pass.SameMoves(v.Answer.Goal, v.Goal) }

func (v view) goalIsMet() bool {
	return v.hasAnswer() && v.Answer.Phase == resourceplugin.PhaseSuccessful && len(v.Answer.Proposed) == 0
}

func (v view) isProposed(name string) bool {
	return slices.ContainsFunc(v.proposed, func(p proposal) bool { return p.Name == name })
}

// isStillMeant is false of a pod that has replaced the proposed one. The proposal is from an earlier pass, so there may be such a pod.
func (v view) isStillMeant(member pass.Member, proposed resourceplugin.Proposal) bool {
	if proposed.RestartOf != "" {
		return proposed.RestartOf == string(member.UID)
	}
	return member.Revision != proposed.Revision || v.isDueForRestart(member)
}

func (v view) isDueForRestart(member pass.Member) bool {
	return v.Goal.RestartAt != nil && member.CreationTimestamp.Before(v.Goal.RestartAt)
}

// isSuperseded is true of a pod from an update that a later template has replaced.
func (v view) isSuperseded(member pass.Member) bool {
	return member.Revision != v.Goal.StableRevision && member.Revision != v.Goal.NewRevision
}

// hasYetToGoBack is true of a pod that an abort has not reached.
func (v view) hasYetToGoBack(member pass.Member) bool {
	return v.aborted() && member.Revision != v.Goal.StableRevision
}

func (v view) find(matches func(pass.Member) bool) (pass.Member, bool) {
	if i := slices.IndexFunc(v.Members, matches); i >= 0 {
		return v.Members[i], true
	}
	return pass.Member{}, false
}

func (v view) memberNamed(name string) (pass.Member, bool) {
	return v.find(func(member pass.Member) bool { return member.Name == name })
}

// podOf finds the very pod that a turn is for, until it has been taken.
func (v view) podOf(turn pluginapi.Turn) (pass.Member, bool) {
	return v.find(func(member pass.Member) bool { return string(member.UID) == turn.UID })
}

// lasting leaves out the pods of a preview.
func (v view) lasting() []pass.Member {
	return slices.DeleteFunc(slices.Clone(v.Members), func(member pass.Member) bool { return member.Temporary })
}

// missing counts the pods that are shutting down or have yet to be created.
func (v view) missing() int { return max(int(v.Total)-len(v.lasting()), 0) }

// isPending is true until a turn's pod has been taken, or the turn has been called off.
func isPending(turn pluginapi.Turn) bool { return turn.Stage != pluginapi.TurnAfter }

func (v view) hasPendingTurn(member pass.Member) bool {
	return slices.ContainsFunc(v.Turns, func(turn pluginapi.Turn) bool { return turn.UID == string(member.UID) && isPending(turn) })
}

// isStored reports whether the status has the turn just as it is.
func (v view) isStored(turn pluginapi.Turn) bool {
	return slices.ContainsFunc(v.StoredTurns, func(stored pluginapi.Turn) bool { return stored == turn })
}

func (v view) hasPassed(since time.Time, duration time.Duration) bool {
	return !v.Now.Before(since.Add(duration))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
