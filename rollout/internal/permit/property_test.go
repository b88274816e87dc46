package permit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/permit"
)

const timeout = 30 * time.Second

var call = pluginapi.Call{HTTP: &pluginapi.HTTPCall{}, Timeout: timeout.String()}

var spec = &pluginapi.Application{
	Leader: &pluginapi.Leader{Call: call}, Handover: &pluginapi.Handover{Call: call}, Checks: []pluginapi.Check{{Name: "caught-up", Call: call}},
	Before: []pluginapi.Action{{Name: "drain", Call: call}}, After: []pluginapi.Action{{Name: "undrain", Call: call}},
}

// member is a pod of the model. One that has just been created is ready before it has caught up.
type member struct {
	pass.Member
	gone, behind, drained bool
}

// world is a database on v1 that is to go to v2, with models of the plugin, the calls and the status.
type world struct {
	t       *testing.T
	seed    uint64
	random  *rand.Rand
	members []*member
	leader  *member
	// situation has what is stored, and what the controller keeps in memory.
	situation permit.Situation
	plan      pass.ApplicationPlan
	// batch is maxUnavailable. mute says that no call is answered.
	batch, created, leaderChanges int
	mute                          bool
	log                           []string
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0))}
	size := 2 + w.random.IntN(4)
	for i := range size {
		w.members = append(w.members, &member{})
		w.create(i, "v1")
		w.members[i].Ready, w.members[i].behind = true, false
	}
	w.leader, w.batch = w.members[w.random.IntN(size)], 1+w.random.IntN(2)
	w.situation = permit.Situation{
		Application: pass.Application{Spec: spec, Readings: map[pass.CallID]pass.Reading{}}, Total: int32(size), Advancing: true, Now: time.Unix(1e9, 0),
		Goal: resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: int32(size)},
	}
	return w
}

func (w *world) create(index int, revision string) {
	w.created++
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("db-", index), UID: types.UID(fmt.Sprint(w.created))}}
	w.members[index].Member, w.members[index].behind = pass.Member{Pod: pod, Revision: revision}, true
}

func (w *world) require(met bool, rule string) {
	if !met {
		w.t.Fatalf("seed %d: %s\n%s\n%+v\n%s", w.seed, rule, strings.Join(w.log, "\n"), w.situation.Turns, w.plan.Waiting)
	}
}

func (w *world) aborted() bool { return !w.situation.AbortedAt.IsZero() }

func (w *world) abort() {
	s := &w.situation
	s.Advancing, s.AbortedAt, s.Goal.StableUnits, s.Goal.NewUnits = false, s.Now, s.Total, 0
	w.log = append(w.log, "abort")
}

func (w *world) wanted() string {
	if w.aborted() {
		return "v1"
	}
	return "v2"
}

func (w *world) count(matches func(*member) bool) int {
	return len(slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool { return !matches(m) }))
}

func (w *world) isInPlace(m *member) bool { return !m.gone && m.Ready && m.Revision == w.wanted() }

// reconcile makes a pass, whose write of the status may be lost.
func (w *world) reconcile(losesWrite bool) {
	s := w.situation
	s.StoredTurns, s.Members = s.Turns, nil
	for _, m := range w.members {
		if !m.gone {
			s.Members = append(s.Members, m.Member)
		}
	}
	progress := permit.Follow(s)
	s.Turns, s.Delay = progress.Turns, progress.Delay
	demand := permit.Moving
	if w.count(w.isInPlace) == len(w.members) {
		demand = permit.AtRest
	}
	w.plan = permit.Plan(s, demand)
	w.situation.Answer = w.callPlugin(w.plan.Permit)
	if !losesWrite {
		w.situation.Turns, w.situation.Delay = progress.Turns, progress.Delay
	}
}

func (w *world) callPlugin(given *resourceplugin.Permit) *pass.Answer {
	answer := &pass.Answer{Goal: w.situation.Goal}
	answer.Goal.Permit, answer.Phase = given, resourceplugin.PhaseRunning
	if w.count(w.isInPlace) == len(w.members) {
		answer.Phase = resourceplugin.PhaseSuccessful
	}
	next := slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool { return m.gone || !m.Ready || m.Revision == w.wanted() })
	slices.SortStableFunc(next, func(a, b *member) int { return given.Rank(a.Name) - given.Rank(b.Name) })
	if len(next) > 0 && given.Rank(next[0].Name) <= 0 {
		next = slices.DeleteFunc(next, func(m *member) bool { return given.Rank(m.Name) > 0 })
	}
	room := max(w.batch-w.count(func(m *member) bool { return m.gone || !m.Ready }), 0)
	next = next[:min(len(next), room)]
	for _, m := range next {
		answer.Proposed = append(answer.Proposed, resourceplugin.Proposal{Unit: m.Name, Revision: w.wanted()})
	}
	if i := slices.IndexFunc(next, func(m *member) bool { return given.Allows(m.Name) }); i >= 0 {
		w.take(next[i])
	}
	return answer
}

func (w *world) take(taken *member) {
	w.log = append(w.log, "take "+taken.Name)
	isOfBatch := func(m *member) bool {
		return slices.ContainsFunc(w.situation.Turns, func(turn pluginapi.Turn) bool { return turn.Pod == m.Name })
	}
	w.require(isOfBatch(taken), "a pod is taken whose turn is not stored")
	if !w.mute {
		w.require(taken.drained, "a pod is taken before its action")
		w.require(taken != w.leader, "a leader is taken without a handover")
		w.require(w.count(func(m *member) bool {
			return !isOfBatch(m) && m.behind && (!w.aborted() || m.Revision == "v1")
		}) == 0, "a pod is taken while another is behind")
	}
	taken.gone = true
}

// answerCall completes one of the calls that are under way, and forgets those that are not.
func (w *world) answerCall() {
	readings := map[pass.CallID]pass.Reading{}
	for _, c := range w.plan.Calls {
		readings[c.ID] = w.situation.Readings[c.ID]
	}
	if w.situation.Readings = readings; len(w.plan.Calls) == 0 {
		return
	}
	c := w.plan.Calls[w.random.IntN(len(w.plan.Calls))]
	named := func(name string) *member {
		return w.members[slices.IndexFunc(w.members, func(m *member) bool { return m.Name == name })]
	}
	target, passed := named(c.Target.Name), true
	switch {
	case w.mute || target.gone || target.UID != c.Target.UID:
		readings[c.ID] = pass.Reading{Verdict: pass.Unreadable, Round: c.Round}
		return
	case c.Purpose == pass.AsksRole:
		passed = target == w.leader
	case c.Purpose == pass.AsksHealth:
		passed = !target.behind
	case c.Purpose == pass.Acts:
		w.require(len(w.situation.Turns) > 0 || strings.HasPrefix(c.ID.Name, "after"), "an action is sent that is not stored")
		named(c.Pod.Name).drained = strings.HasPrefix(c.ID.Name, "before")
	case target == w.leader:
		w.log = append(w.log, "hand over to "+c.Successor.Name)
		w.leader, w.leaderChanges = named(c.Successor.Name), w.leaderChanges+1
		w.require(w.leader.Ready && !w.leader.behind, "the successor is not healthy")
	}
	readings[c.ID] = pass.Reading{Verdict: map[bool]pass.Verdict{true: pass.Passed, false: pass.Failed}[passed], Round: c.Round}
}

// tick moves one pod a stage further in its life.
func (w *world) tick() {
	index := w.random.IntN(len(w.members))
	switch m := w.members[index]; {
	case m.gone, !m.Ready && m.Revision != w.wanted():
		m.gone = false
		w.create(index, w.wanted())
	case !m.Ready:
		m.Ready, m.ReadySince = true, w.situation.Now
	case w.random.IntN(3) == 0:
		m.behind = false
	}
}

func (w *world) turn(step time.Duration) {
	w.situation.Now = w.situation.Now.Add(step)
	switch event := w.random.IntN(200); {
	case event == 0:
		w.log = append(w.log, "crash")
		w.situation.Answer, w.situation.Readings, w.plan = nil, nil, pass.ApplicationPlan{}
	case event < 40:
		w.reconcile(event < 5)
	case event < 50:
		w.tick()
	default:
		w.answerCall()
	}
}

// finish runs until the pods are in place and nothing is owed, and returns how long that took.
func (w *world) finish(step time.Duration) time.Duration {
	start := w.situation.Now
	for turns := 0; w.count(w.isInPlace) < len(w.members) || len(w.situation.Turns) > 0; turns++ {
		w.require(turns < 20000, "the goal is never reached")
		w.turn(step)
	}
	w.reconcile(false)
	w.reconcile(false)
	w.require(len(w.plan.Calls) == 0 && w.situation.Delay == nil && w.plan.RecheckAfter == 0, "something goes on at rest")
	return w.situation.Now.Sub(start)
}

func isDrained(m *member) bool { return m.drained }

func TestAnUpdateAndItsAbortChangeLeaderOnceEachWhateverIsLost(t *testing.T) {
	for seed := range uint64(30) {
		w := newWorld(t, seed)
		w.finish(time.Millisecond)
		w.require(w.leaderChanges == 1 && w.count(isDrained) == 0, "the update has not changed leader once, or an action is owed")
		w.abort()
		w.finish(time.Millisecond)
		w.require(w.leaderChanges == 2 && w.count(isDrained) == 0, "the abort has not changed leader once, or an action is owed")
	}
}

func TestAfterFollowsEveryBeforeWheneverTheAbortComes(t *testing.T) {
	for seed := range uint64(60) {
		w := newWorld(t, seed)
		for range w.random.IntN(1500) {
			w.turn(time.Millisecond)
		}
		// The pass that sees an abort stops the calls of the update.
		w.abort()
		w.reconcile(false)
		w.finish(time.Millisecond)
		w.require(w.count(isDrained) == 0 && w.leaderChanges <= 2, "an action is owed, or the leader has changed too often")
	}
}

func TestAnAbortEndsInTimeThoughNoCallIsAnswered(t *testing.T) {
	for seed := range uint64(15) {
		w := newWorld(t, seed)
		for range w.random.IntN(1500) {
			w.turn(time.Millisecond)
		}
		w.abort()
		w.mute = true
		// A pod may wait for its probes, its handover, its before and its after, and so may the one that was under way.
		limit := time.Duration(len(w.members)+1) * 4 * timeout
		w.require(w.finish(100*time.Millisecond) < limit, "the abort has taken longer than its timeouts allow")
	}
}
