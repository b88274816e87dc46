package statefulset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// world is a StatefulSet with models of its controller, its kubelets and its user, who take turns at random
// with the planner.
type world struct {
	t      *testing.T
	seed   uint64
	random *rand.Rand
	snapshot
	goal                       resourceplugin.Goal
	observed, aborting, oneWay bool
	budgeted                   bool
	// countsUnavailable gives the controller the rules of the feature gate MaxUnavailableStatefulSet.
	countsUnavailable bool
	// broken has the revisions whose pods never become ready.
	broken map[string]bool
	// newestRun has the newest revision that has used each index's volume.
	newestRun map[int]int64
	// unheld says that the strategy is not ours, or was set for another template.
	unheld  bool
	changes int
	log     []string
}

func newWorld(t *testing.T, seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 1))
	w := &world{
		t: t, seed: seed, random: random, budgeted: random.IntN(3) == 0, broken: map[string]bool{}, newestRun: map[int]int64{}, changes: 1,
		snapshot: snapshot{name: "db", parallel: random.IntN(2) == 0, strategy: closed, current: "v1", stable: "v1", number: numberOf, canPin: func(string) bool { return true }, now: epoch},
		goal:     resourceplugin.Goal{StableRevision: "v1"},
	}
	w.countsUnavailable, w.maxUnavailable = seed%2 == 1, 1
	if w.parallel {
		w.maxUnavailable += int(seed % 3)
	}
	for index := range 1 + random.IntN(5) {
		pod := newPod(index, "v1", epoch.Add(-time.Hour))
		pod.Ready, pod.Available = true, true
		w.pods = append(w.pods, pod)
	}
	w.changeTemplate()
	return w
}

func (w *world) note(event string) {
	var pods []string
	for _, pod := range w.pods {
		switch {
		case pod == nil:
			pods = append(pods, "_")
		case pod.Terminating:
			pods = append(pods, pod.Revision+"x")
		case !pod.Ready:
			pods = append(pods, pod.Revision+"!")
		default:
			pods = append(pods, pod.Revision)
		}
	}
	w.log = append(w.log, fmt.Sprintf("%s %v current=%s units=%d of %s abort=%t paused=%t: %s",
		pods, w.strategy, w.current, w.goal.NewUnits, w.goal.NewRevision, w.aborting, w.goal.Paused, event))
}

func (w *world) require(met bool, rule string) {
	if !met {
		w.note(rule)
		w.t.Fatalf("seed %d (parallel=%t, maxUnavailable=%d, budget=%t, broken=%v):\n%s", w.seed, w.parallel, w.maxUnavailable, w.budgeted, w.broken, strings.Join(w.log[max(0, len(w.log)-25):], "\n"))
	}
}

func (w *world) setTemplate(revision string) {
	w.goal.NewRevision, w.updateLabel, w.aborting, w.observed = revision, "db-"+revision, false, false
	w.goal.NewUnits, w.template = int32(w.random.IntN(len(w.pods)+1)), revision
	w.loseHold()
}

// loseHold is followed at once by the hold, unless that could downgrade a pod.
func (w *world) loseHold() {
	if w.unheld = w.oneWay; !w.oneWay {
		w.strategy = closed
	}
}

// createAgain replaces the set under its pods, from a copy or from a manifest without a partition.
func (w *world) createAgain() {
	w.current, w.observed = w.template, false
	if w.random.IntN(2) == 0 {
		w.strategy = strategy{}
		w.sync()
		w.loseHold()
	}
}

func (w *world) changeTemplate() {
	w.changes++
	w.setTemplate(fmt.Sprintf("v%d", w.changes))
	w.broken[w.goal.NewRevision] = w.random.IntN(3) == 0
}

func takeDown(pod *workload.Pod) { pod.Terminating, pod.Ready, pod.Available = true, false, false }

func isAvailable(pod *workload.Pod) bool { return pod != nil && pod.Available }

// sync follows the StatefulSet controller of Kubernetes.
func (w *world) sync() {
	w.observed = true
	defer func() {
		w.countedAsUpdated = w.pods.Count(func(pod *workload.Pod) bool { return pod.Label == w.updateLabel })
		if len(w.surplus) == 0 && w.pods.Count(func(pod *workload.Pod) bool { return pod.Ready && pod.Label == w.updateLabel }) == len(w.pods) {
			w.current = w.goal.NewRevision
		}
	}()
	for index, pod := range w.pods {
		if pod == nil {
			revision := w.comesBackOn(index)
			w.pods[index] = newPod(index, revision, w.now)
			w.note("created " + w.pods[index].Name)
			w.newestRun[index] = max(w.newestRun[index], numberOf(revision))
		}
		if !w.parallel && !isAvailable(pod) {
			return
		}
	}
	w.surplus = nil
	if w.countsUnavailable {
		w.rollWithMaxUnavailableOne()
		return
	}
	for index := len(w.pods) - 1; index >= w.strategy.Partition; index-- {
		if pod := w.pods[index]; pod.Label != w.updateLabel && !pod.Terminating {
			w.note("the StatefulSet controller deletes " + pod.Name)
			takeDown(pod)
			return
		} else if !pod.Available {
			return
		}
	}
}

// rollWithMaxUnavailableOne follows Kubernetes 1.37. It takes every outdated pod that is unavailable at once, and an
// available one only while no pod at all is down, even below the partition.
func (w *world) rollWithMaxUnavailableOne() {
	mayTakeAvailable := w.pods.Count(isAvailable) == len(w.pods)
	for index := len(w.pods) - 1; index >= w.strategy.Partition; index-- {
		pod := w.pods[index]
		if outdated := pod.Label != w.updateLabel && !pod.Terminating; outdated && (!pod.Available || mayTakeAvailable) {
			w.note("the StatefulSet controller deletes " + pod.Name)
			takeDown(pod)
			mayTakeAvailable = false
		}
	}
}

// tick moves one pod a stage further in its life.
func (w *world) tick() {
	w.now = w.now.Add(time.Second)
	index := w.random.IntN(len(w.pods))
	switch pod := w.pods[index]; {
	case pod == nil:
	case pod.Terminating:
		w.pods[index] = nil
	case pod.Ready:
		pod.Available = true
	case !w.broken[pod.Revision]:
		pod.Ready, pod.Since = true, w.now
	}
}

func (w *world) firstNew() int {
	if w.aborting || w.goal.StableRevision == w.goal.NewRevision {
		return len(w.pods)
	}
	return len(w.pods) - int(w.goal.NewUnits)
}

func (w *world) wanted(index int) string {
	if index >= w.firstNew() {
		return w.goal.NewRevision
	}
	return w.goal.StableRevision
}

// act carries out one move of the plan, after checking it against the guarantees.
func (w *world) act() move {
	if !w.observed {
		return waitFor("the StatefulSet controller")
	}
	if w.unheld {
		next := *w.holdOneWay(false)
		w.note("holding: " + describe(next))
		if w.unheld = next.action == pinRevision; w.unheld {
			w.current, w.observed = next.revision, false
		} else {
			w.require(next.strategy.Partition >= w.strategy.Partition, "the hold lowers the partition")
			w.strategy = next.strategy
		}
		return next
	}
	if w.budgeted {
		w.budgets = budgetAllowing(int32(w.pods.Count(isAvailable) - len(w.pods) + 1))
	}
	next := plan(w.snapshot, w.goal, w.aborting, w.oneWay)
	if w.goal.Permit != nil {
		w.checkUnderPermit(next)
	}
	if next.action == wait || next.action == done {
		w.require(next.action == done || !strings.HasSuffix(next.message, "waiting for "), "a wait does not say what for")
		return next
	}
	w.note(describe(next))
	if next.action == removePod && w.goal.Permit != nil {
		takeDown(next.pod)
	} else if next.action == removePod || next.action == evictThenSetStrategy {
		index := slices.Index(w.pods, next.pod)
		w.checkTaking(index)
		comesBackRight := w.comesBackOn(index) == w.wanted(index) || (w.oneWay && w.comesBackOn(index) != w.stable)
		w.require(next.action != removePod || comesBackRight || next.pod.DueForRestart(w.goal), "a pod is removed that will come back on the wrong revision")
		takeDown(next.pod)
	}
	switch next.action {
	case setStrategy, evictThenSetStrategy:
		if w.goal.Permit == nil {
			w.checkStrategy(next.strategy)
		}
		w.strategy, w.observed = next.strategy, false
	case pinRevision:
		w.current, w.observed = next.revision, false
	case relabelPod:
		w.require(w.strategy == closed || slices.Index(w.pods, next.pod) < w.strategy.Partition, "a relabelled pod is exposed")
		next.pod.Label = "leaving-" + next.pod.Revision
	case restoreLabel:
		next.pod.Label = "db-" + next.pod.Revision
	}
	return next
}

func (w *world) checkTaking(index int) {
	pod := w.pods[index]
	w.require(!w.goal.Paused && (!w.oneWay || !w.aborting), "a pod is taken while stopped")
	w.require(w.oneWay || pod.Revision != w.wanted(index) || pod.DueForRestart(w.goal), "a pod is taken from the revision it belongs on")
	down := len(w.pods) - w.pods.Count(func(other *workload.Pod) bool { return other == pod || other.Available })
	w.require(!pod.Ready || down < w.maxUnavailable, "a pod too many goes down")
}

func (w *world) checkStrategy(next strategy) {
	w.require(next != w.strategy, "the strategy is written unchanged")
	w.require(!next.OnDelete, "the set is switched to OnDelete")
	for index := next.Partition; index < min(w.strategy.Partition, len(w.pods)); index++ {
		pod := w.pods.Running(index)
		w.require(index >= w.firstNew() || (w.oneWay && (pod == nil || pod.Revision != w.goal.StableRevision)), "the partition is below the goal")
		if pod != nil && pod.Ready && pod.Label != w.updateLabel {
			w.require(!w.budgeted, "a pod is exposed in spite of its budget")
			w.checkTaking(index)
		}
	}
}

// disturb is what users and the cluster do during an update.
func (w *world) disturb() {
	size, pod := len(w.pods), w.pods.Running(w.random.IntN(len(w.pods)))
	switch w.random.IntN(11) {
	case 0, 1:
		w.goal.NewUnits = int32(w.random.IntN(size + 1))
	case 2:
		w.aborting = !w.aborting && w.goal.StableRevision != w.goal.NewRevision
	case 3:
		w.changeTemplate()
	case 4:
		// A revert is the one thing that may downgrade a pod.
		if !w.oneWay {
			w.setTemplate(w.goal.StableRevision)
		}
	case 5:
		w.goal.Paused = !w.goal.Paused
	case 6:
		if w.observed = false; size > 1 && w.random.IntN(2) == 0 {
			w.pods, w.surplus = w.pods[:size-1], []*workload.Pod{newPod(size-1, "v1", w.now)}
			w.goal.NewUnits = min(w.goal.NewUnits, int32(size-1))
		} else {
			w.pods = append(w.pods, nil)
		}
	case 7:
		w.goal.RestartAt = new(metav1.NewTime(w.now))
	case 8:
		if pod != nil {
			takeDown(pod)
		}
	case 9:
		if pod != nil && pod.Ready {
			pod.Ready, pod.Available, pod.Since = false, false, w.now
		}
	case 10:
		w.createAgain()
	}
	w.note("disturbed")
}

func (w *world) turn() move {
	switch w.random.IntN(3) {
	case 0:
		w.sync()
	case 1:
		w.tick()
	default:
		return w.act()
	}
	return waitFor("its turn")
}

// finish runs undisturbed to the goal, which is an abort if the new revision is broken.
func (w *world) finish() {
	w.goal.Paused, w.aborting = false, w.aborting || w.broken[w.goal.NewRevision]
	w.note("left alone")
	for turns := 0; w.turn().action != done || w.pods.Count(isAvailable) < len(w.pods); turns++ {
		if turns > 5000 {
			w.require(false, "the goal is never reached: "+describe(w.act()))
		}
	}
}

func TestPlanIsGentleAndReachesItsGoalWhateverHappens(t *testing.T) {
	for seed := range uint64(3000) {
		w := newWorld(t, seed)
		for range 400 {
			if w.turn(); w.random.IntN(25) == 0 {
				w.disturb()
			}
		}
		w.finish()
		for index, pod := range w.pods {
			w.require(pod.Label == "db-"+w.wanted(index) && !pod.DueForRestart(w.goal), pod.Name+" is not where the goal wants it")
		}

		// With the planner gone, drained pods still come back where they belong.
		clear(w.pods)
		for w.pods.Count(isAvailable) < len(w.pods) {
			w.sync()
			w.tick()
		}
		for index, pod := range w.pods {
			w.require(pod.Revision == w.wanted(index), pod.Name+" came back on another revision")
		}
	}
}

// checkNoDowngrade asks what would happen if every pod were lost now, and the set scaled up as far as it has ever been.
func (w *world) checkNoDowngrade() {
	for index, newest := range w.newestRun {
		if numberOf(w.comesBackOn(index)) < newest {
			w.require(false, fmt.Sprintf("pod %d has run v%d, and would come back on %s", index, newest, w.comesBackOn(index)))
		}
	}
}

func TestOneWayNeverDowngradesAPodAndReachesItsGoal(t *testing.T) {
	for seed := range uint64(3000) {
		w := newWorld(t, seed)
		w.oneWay = true
		for range 400 {
			if w.turn(); w.random.IntN(15) == 0 {
				w.disturb()
			}
			w.checkNoDowngrade()
		}

		// A one-way update has only one way out, which is a template that works.
		w.changeTemplate()
		w.broken[w.template], w.goal.NewUnits = false, int32(len(w.pods))
		w.finish()
		w.checkNoDowngrade()
		w.require(w.pods.CountOn(w.template) == len(w.pods) && w.strategy == closed, "the update is not finished")
	}
}
