package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/members"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record"
)

// zone is a member under a model of a plugin that takes every unit it may at once.
type zone struct {
	name, template, checkpoint string
	units                      []unit
}

func (z *zone) isDown() bool {
	return slices.ContainsFunc(z.units, func(u unit) bool { return !u.ready })
}

// region is a Rollout with a list of zones, and a clock.
type region struct {
	t           *testing.T
	rollout     *api.Rollout
	zones       []*zone
	obeysPermit bool
	now         time.Time
	lastAnswer  *pass.Answer
	// taken names the zone of each ready unit that has been taken.
	taken []string
}

func newRegion(t *testing.T, obeysPermit bool, size int, steps string) *region {
	r := &region{t: t, obeysPermit: obeysPermit, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	r.rollout = &api.Rollout{Rollout: &v1alpha1.Rollout{}, Plugin: &pluginapi.PluginSpec{Name: "model"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte("strategy: {canary: {steps: "+steps+"}}"), &r.rollout.Spec))
	for _, name := range []string{"a", "b", "c"} {
		r.zones = append(r.zones, &zone{name: name, template: "v1", units: slices.Repeat([]unit{{revision: "v1", ready: true}}, size)})
	}
	r.settle()
	return r
}

func (r *region) report(z *zone) (answer pass.Answer) {
	state := resourceplugin.WorkloadState{UID: z.name, Total: int32(len(z.units)), Revision: z.template, ObeysPermit: r.obeysPermit, Checkpoint: &z.checkpoint}
	revisions := []string{z.template}
	for _, u := range z.units {
		revisions = append(revisions, u.revision)
	}
	for _, revision := range pass.Union(revisions, nil) {
		group := resourceplugin.Group{Name: revision, Revision: revision}
		for i, u := range z.units {
			if u.revision == revision {
				if group.Units = append(group.Units, fmt.Sprint(z.name, i)); u.ready {
					group.Ready, group.Available = group.Ready+1, group.Available+1
				}
			}
		}
		state.Groups = append(state.Groups, group)
	}
	answer.Phase, answer.Workload = resourceplugin.PhaseSuccessful, state
	return answer
}

// move fails the test if it is allowed a ready unit while another zone is down.
func (r *region) move(ref resourceplugin.WorkloadRef, aborting bool, goal resourceplugin.Goal) pass.Answer {
	z := r.zones[slices.IndexFunc(r.zones, func(z *zone) bool { return z.name == ref.Name })]
	answer := r.report(z)
	require.True(r.t, goal.Fits(answer.Workload))
	require.False(r.t, aborting && goal.Paused, "a plugin's Abort need not look at Paused")
	for i, u := range z.units {
		wanted := goal.NewRevision
		if i < int(goal.StableUnits) {
			wanted = goal.StableRevision
		}
		if !u.ready || u.revision != wanted {
			answer.Phase = resourceplugin.PhaseRunning
		}
		if u.revision == wanted || goal.Paused || (u.ready && !goal.Permit.Allows(fmt.Sprint(z.name, i))) {
			continue
		}
		if u.ready {
			require.False(r.t, slices.ContainsFunc(r.zones, func(other *zone) bool { return other != z && other.isDown() }), "%s is taken in %s", z.name, r.versions())
			r.taken = append(r.taken, z.name)
		}
		z.units[i] = unit{revision: wanted}
	}
	return answer
}

// pass does what the reconciler does, and reports whether anything changed.
func (r *region) pass() bool {
	before, versions := r.rollout, r.versions()
	claim, answers := api.Claim{Plugin: "model"}, []pass.Answer{}
	for _, z := range r.zones {
		if before.Status.StableRS != "" {
			z.checkpoint = pass.MemberCheckpointOf(before, before.Member(z.name), false)
		}
		claim.Members, answers = append(claim.Members, resourceplugin.WorkloadRef{Name: z.name}), append(answers, r.report(z))
	}
	list, answer := members.Observe(before, claim, answers)
	snapshot := pass.Snapshot{Rollout: before, Claim: &claim, List: list, Workload: answer.Workload, Reported: true, LastAnswer: r.lastAnswer, Now: r.now}
	plan, outcome := decide.Decide(snapshot), pass.Outcome{}
	if plan.Goal != nil && !plan.Moved {
		outcome.Answer = new(members.Pursue(snapshot, plan, members.Host{Call: r.move}))
	}
	r.rollout, r.lastAnswer = record.Status(snapshot, plan, outcome).Rollout, pass.DecisiveAnswer(snapshot, plan, outcome)
	return r.lastAnswer != nil || !record.SameStatus(before, r.rollout) || versions != r.versions()
}

func (r *region) startUnits() (started bool) {
	for _, z := range r.zones {
		for i, u := range z.units {
			if !u.ready && !strings.HasPrefix(u.revision, broken) {
				z.units[i].ready, started = true, true
			}
		}
	}
	return started
}

// settle runs until only the user can change anything.
func (r *region) settle() {
	for range 500 {
		if r.pass() || r.startUnits() {
			continue
		}
		if r.rollout.PluginStatus.SettlingSince == nil {
			return
		}
		r.now = r.now.Add(time.Second)
	}
	require.FailNow(r.t, "the Rollout never stops changing", "%+v", r.rollout.Status)
}

func (r *region) versions() string {
	var words []string
	for _, z := range r.zones {
		for _, u := range z.units {
			words = append(words, u.revision+map[bool]string{false: "!"}[u.ready])
		}
		words = append(words, "|")
	}
	return strings.Join(words[:len(words)-1], " ")
}

func (r *region) release(template string, zones ...int) {
	for _, i := range zones {
		r.zones[i].template = template
		r.pass()
	}
}

func (r *region) promote() {
	r.rollout.Status.PauseConditions = nil
	r.settle()
}

const twoPauses = "[{setWeight: 17}, {pause: {}}, {setWeight: 67}, {pause: {}}]"

func TestALateChangeOfAnEarlierMemberLeavesTheLaterOnesUnits(t *testing.T) {
	r := newRegion(t, true, 2, twoPauses)
	r.release("v2", 0, 1, 2)
	r.settle()
	r.promote()
	r.taken = nil

	r.release("v3", 0)
	r.settle()
	assert.Equal(t, "v1 v3 | v2 v2 | v1 v1", r.versions())
	assert.Equal(t, []string{"a", "a"}, r.taken)
	assert.Equal(t, new(int32(1)), r.rollout.Status.CurrentStepIndex)

	r.rollout.Status, r.rollout.PluginStatus = v1alpha1.RolloutStatus{}, api.PluginStatus{}
	r.settle()
	assert.Equal(t, "v1 v3 | v2 v2 | v1 v1", r.versions(), "after the loss of the status")
}

func TestAnAbortPutsNoUnitForwardWhileTheTemplatesAreRevertedOneByOne(t *testing.T) {
	r := newRegion(t, false, 2, twoPauses)
	r.release("v2", 0, 1, 2)
	r.settle()
	r.promote()
	r.rollout.Status.Abort, r.taken = true, nil
	for i := range r.zones {
		r.settle()
		assert.True(t, r.rollout.Status.Abort)
		r.release("v1", i)
	}
	r.settle()
	assert.Equal(t, []string{"b", "b", "a", "a"}, r.taken)
	assert.Equal(t, v1alpha1.RolloutPhaseHealthy, r.rollout.Status.Phase)
}

func TestAReturnToAnEarlierReleaseOfAListIsWithinTheRollbackWindow(t *testing.T) {
	r := newRegion(t, true, 1, "[{pause: {}}]")
	r.rollout.Spec.RollbackWindow = &v1alpha1.RollbackWindowSpec{Revisions: 1}
	first := r.rollout.Status.StableRS
	r.release("v2", 0, 1, 2)
	r.settle()
	r.promote()

	r.release("v1", 0, 1, 2)
	r.settle()
	assert.Equal(t, "v1 | v1 | v1", r.versions())
	assert.Equal(t, first, r.rollout.Status.StableRS)
	assert.Len(t, r.rollout.PluginStatus.Revisions, 2)
	assert.EqualValues(t, 3, r.rollout.PluginStatus.RevisionNumber(first))
}

// Whatever has happened, no two zones were down together, an abort puts all back, and a good template then reaches all.
func TestAListUnderRandomEvents(t *testing.T) {
	for seed := range uint64(48) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRegion(t, seed%3 > 0, 1+int(seed%4), twoPauses)
		// Without permits, two zones that each have a ready and a broken unit to replace wait for each other.
		templates := []string{"v1", "v2", "v3", broken}[:map[bool]int{true: 4, false: 3}[r.obeysPermit]]
		for range 60 {
			switch z := r.zones[random.IntN(3)]; random.IntN(10) {
			case 0:
				z.template = templates[random.IntN(len(templates))]
			case 1:
				r.release(templates[random.IntN(len(templates))], 0, 1, 2)
			case 2:
				r.rollout.Status.Abort = random.IntN(3) == 0
			case 3:
				r.rollout.Status.PauseConditions = nil
			case 4:
				z.units[random.IntN(len(z.units))].ready = false
			case 5:
				r.settle()
			case 6:
				r.startUnits()
			default:
				r.now = r.now.Add(3 * time.Second)
			}
			r.pass()
		}
		r.rollout.Status.Abort = true
		r.settle()
		for _, z := range r.zones {
			stable := unit{revision: r.rollout.Member(z.name).StableRevision, ready: true}
			require.Equal(t, slices.Repeat([]unit{stable}, len(z.units)), z.units, "seed %d: %s", seed, r.rollout.Status.Message)
		}
		r.release("good", 0, 1, 2)
		r.settle()
		r.promote()
		r.promote()
		require.Empty(t, strings.Trim(strings.ReplaceAll(r.versions(), "good", ""), " |"), "seed %d: %s", seed, r.rollout.Status.Message)
		require.Equal(t, v1alpha1.RolloutPhaseHealthy, r.rollout.Status.Phase, "seed %d", seed)
	}
}
