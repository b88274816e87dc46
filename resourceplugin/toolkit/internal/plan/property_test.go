package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// world is a workload with its own controller. Its template is the revision "new".
type world struct {
	Snapshot
	goal resourceplugin.Goal
	// neverReady is a revision whose units do not come up.
	neverReady string
	removed    int
}

// newWorld reads a unit from each word: its revision, with "!" if it is unready. It has been so for a minute.
func newWorld(units string, newUnits int) *world {
	w := &world{Snapshot: Snapshot{Snapshot: planning.Snapshot{Current: "old", MaxUnavailable: 1, Now: time.Unix(1e9, 0)}}}
	for place, word := range strings.Fields(units) {
		w.Units = append(w.Units, nil)
		w.create(place, strings.TrimSuffix(word, "!"))
		w.Units[place].Ready, w.Units[place].Available = !strings.HasSuffix(word, "!"), !strings.HasSuffix(word, "!")
	}
	w.Total, w.Partition, w.Now = len(w.Units), len(w.Units), w.Now.Add(time.Minute)
	w.goal = resourceplugin.Goal{StableRevision: "old", NewRevision: "new"}
	w.aimFor(newUnits)
	return w
}

func (w *world) aimFor(newUnits int) {
	w.goal.NewUnits, w.goal.StableUnits = int32(newUnits), int32(w.Total-newUnits)
}

func (w *world) create(place int, revision string) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("unit-", place), CreationTimestamp: metav1.NewTime(w.Now)}}
	w.Units[place] = &workload.Pod{Pod: pod, Revision: revision, Since: w.Now}
}

func (w *world) lose(unit *workload.Pod) {
	unit.Terminating, unit.Ready, unit.Available = true, false, false
}

func (w *world) count(matches func(*workload.Pod) bool) (n int) {
	for _, unit := range w.Units {
		if unit != nil && matches(unit) {
			n++
		}
	}
	return n
}

func (w *world) countOn(revision string) int {
	return w.count(func(unit *workload.Pod) bool { return unit.Revision == revision && !unit.Terminating })
}

// tick lets the workload's controller and the kubelet take one place a step further.
func (w *world) tick(place int) {
	w.Now = w.Now.Add(time.Second)
	isAbovePartition := w.Partitioned && place >= w.Partition
	switch unit := w.Units[place]; {
	case unit == nil && isAbovePartition:
		w.create(place, "new")
	case unit == nil:
		w.create(place, w.Current)
	case unit.Terminating:
		w.Units[place] = nil
	case !unit.Ready && unit.Revision != w.neverReady:
		unit.Ready, unit.Available, unit.Since = true, true, w.Now
	}
}

// call carries out one move as the toolkit does, and checks it.
func (w *world) call(t *testing.T) Move {
	move := Next(w.Snapshot, w.goal)
	if w.goal.Permit != nil {
		w.goal.Permit.Take = nil
		for _, proposal := range move.Proposed {
			w.goal.Permit.Take = append(w.goal.Permit.Take, proposal.Unit)
		}
	}
	w.Current = move.BringBackOn
	if unit := move.Remove; unit != nil {
		require.False(t, w.goal.Paused, "%s was removed while paused", unit.Name)
		if unit.Ready {
			down := w.Total - w.count(func(other *workload.Pod) bool { return other.Available })
			require.Less(t, down, w.MaxUnavailable, "%s was taken with too many down", unit.Name)
			ready := w.count(func(other *workload.Pod) bool { return other.Ready && other.Revision == unit.Revision })
			require.False(t, ready == 1 && slices.Contains(w.goal.Serving, unit.Revision), "%s was the last that served", unit.Name)
		}
		w.lose(unit)
		w.removed++
	}
	if w.Partitioned {
		w.Partition = move.Partition
		for _, unit := range w.Units[w.Partition:] {
			require.False(t, unit != nil && unit.Ready && unit.Revision != "new", "the partition %d exposes a ready unit", w.Partition)
		}
	}
	return move
}

func (w *world) settle(t *testing.T, random *rand.Rand, afterEachCall func()) Move {
	var move Move
	for range 400 * w.Total {
		if move = w.call(t); move.Waiting == "" {
			break
		}
		afterEachCall()
		w.tick(random.IntN(w.Total))
	}
	return move
}

func forRandomWorlds(t *testing.T, test func(*testing.T, *world, *rand.Rand)) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(strings.Repeat("old ", 1+random.IntN(7)), 0)
		w.MaxUnavailable, w.Partitioned = 1+random.IntN(3), seed%3 == 0
		if seed%3 == 1 {
			w.goal.Permit = &resourceplugin.Permit{Last: []string{w.Units[random.IntN(w.Total)].Name}}
		}
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, w, random) }) {
			return
		}
	}
}

func TestEachGoalIsReachedWithNoMoreRemovalsThanItNeeds(t *testing.T) {
	forRandomWorlds(t, func(t *testing.T, w *world, random *rand.Rand) {
		for range 4 {
			before, after := w.countOn("new"), random.IntN(w.Total+1)
			w.removed = 0
			w.aimFor(after)
			last := w.settle(t, random, func() { require.LessOrEqual(t, w.countOn("new"), max(before, after)) })
			require.Empty(t, last.Waiting)
			require.Equal(t, after, w.countOn("new"))
			require.Equal(t, max(before-after, after-before), w.removed)
			if after < w.Total {
				require.Equal(t, "old", w.Current, "a lost unit must not go past the step")
			}
		}
	})
}

func TestAnyHistoryOfLossesAndGoalsEndsOnTheLastGoal(t *testing.T) {
	forRandomWorlds(t, func(t *testing.T, w *world, random *rand.Rand) {
		for range 80 {
			switch place := random.IntN(w.Total); random.IntN(12) {
			case 0:
				w.aimFor(random.IntN(w.Total + 1))
			case 1:
				w.goal.Paused = random.IntN(3) == 0
			case 2:
				w.goal.Serving = [][]string{nil, {"old"}, {"old", "new"}}[random.IntN(3)]
			case 3:
				if w.Units[place] != nil {
					w.lose(w.Units[place])
				}
			case 4, 5, 6, 7:
				w.call(t)
			default:
				w.tick(place)
			}
		}
		w.goal.Paused, w.goal.Serving = false, nil
		require.Empty(t, w.settle(t, random, func() {}).Waiting)
		require.EqualValues(t, w.goal.NewUnits, w.countOn("new"))
	})
}

func TestABrokenRevisionTakesNoMoreThanMayBeDownAndIsRolledBack(t *testing.T) {
	forRandomWorlds(t, func(t *testing.T, w *world, random *rand.Rand) {
		w.neverReady = "new"
		w.aimFor(w.Total)
		for range 30 * w.Total {
			require.NotEmpty(t, w.call(t).Waiting)
			w.tick(random.IntN(w.Total))
		}
		require.Equal(t, min(w.MaxUnavailable, w.Total), w.removed)
		w.aimFor(0)
		require.Empty(t, w.settle(t, random, func() {}).Waiting)
		require.Equal(t, w.Total, w.count(func(unit *workload.Pod) bool { return unit.Available && unit.Revision == "old" }))
	})
}

func TestTheNextUnit(t *testing.T) {
	for name, c := range map[string]struct {
		units    string
		newUnits int
		edit     func(*world)
		want     string
	}{
		"the highest":                          {"old old old", 1, nil, "replacing pod unit-2"},
		"a broken one first":                   {"old! old old", 1, nil, "replacing pod unit-0"},
		"one of an abandoned revision first":   {"older old old", 1, nil, "replacing pod unit-0"},
		"a broken one back first":              {"new new! new", 0, nil, "replacing pod unit-1"},
		"not one that has only just failed":    {"old! old old", 1, func(w *world) { w.Units[0].Since = w.Now }, "waiting for pod unit-0 to become ready"},
		"not one that fails after a new one":   {"old! old new!", 2, func(w *world) { w.Units[0].Since = w.Now.Add(-30 * time.Second) }, "waiting for pod unit-0 to become ready"},
		"not one that a partition can't reach": {"old! old old", 3, func(w *world) { w.Partitioned = true }, "waiting for pod unit-0 to become ready"},
		"none while there are too many":        {"old old old", 1, func(w *world) { w.Total = 2 }, "waiting for the workload to be scaled down"},
		"none without a permit":                {"old old", 1, func(w *world) { w.goal.Permit = &resourceplugin.Permit{} }, "waiting for the application to allow taking pod unit-1"},
		"one that is due for a restart":        {"old new", 1, func(w *world) { w.goal.RestartAt = &metav1.Time{Time: w.Now} }, "replacing pod unit-1"},
	} {
		w := newWorld(c.units, c.newUnits)
		if c.edit != nil {
			c.edit(w)
		}
		assert.Equal(t, c.want, Next(w.Snapshot, w.goal).Waiting, name)
	}
}
