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
	view
	goal                     resourceplugin.Goal
	observed, aborting, hold bool
	budgeted                 bool
	// broken holds the revisions whose pods never become ready.
	broken map[string]bool
	// leftStable holds the indexes whose volume has been used by a newer revision.
	leftStable map[int]bool
	changes    int
	log        []string
}

func newWorld(t *testing.T, seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 1))
	w := &world{
		t: t, seed: seed, random: random, budgeted: random.IntN(3) == 0, broken: map[string]bool{}, leftStable: map[int]bool{}, changes: 1,
		view: view{name: "db", parallel: random.IntN(2) == 0, opening: closed, current: "v1", now: epoch},
		goal: resourceplugin.Goal{StableRevision: "v1"},
	}
	for index := range 1 + random.IntN(5) {
		pod := newPod(index, "v1", epoch.Add(-time.Hour))
		pod.Ready, pod.Available = true, true
		w.slots = append(w.slots, pod)
	}
	w.changeTemplate()
	return w
}

func (w *world) note(event string) {
	var pods []string
	for _, pod := range w.slots {
		switch {
		case pod == nil:
			pods = append(pods, "_")
		case pod.Leaving:
			pods = append(pods, pod.Revision+"x")
		case !pod.Ready:
			pods = append(pods, pod.Revision+"!")
		default:
			pods = append(pods, pod.Revision)
		}
	}
	w.log = append(w.log, fmt.Sprintf("%s %v current=%s units=%d of %s abort=%t paused=%t: %s",
		pods, w.opening, w.current, w.goal.NewUnits, w.goal.NewRevision, w.aborting, w.goal.Paused, event))
}

func (w *world) require(holds bool, rule string) {
	if !holds {
		w.note(rule)
		w.t.Fatalf("seed %d (parallel=%t, budget=%t, broken=%v):\n%s", w.seed, w.parallel, w.budgeted, w.broken, strings.Join(w.log[max(0, len(w.log)-25):], "\n"))
	}
}

func (w *world) setTemplate(revision string) {
	w.goal.NewRevision, w.updateLabel, w.aborting, w.observed = revision, "db-"+revision, false, false
	w.goal.NewUnits = int32(w.random.IntN(len(w.slots) + 1))
	if !w.hold || revision == w.goal.StableRevision {
		w.opening = closed
	}
}

func (w *world) changeTemplate() {
	w.changes++
	w.setTemplate(fmt.Sprintf("v%d", w.changes))
	w.broken[w.goal.NewRevision] = w.random.IntN(3) == 0
}

func takeDown(pod *workload.Pod) { pod.Leaving, pod.Ready, pod.Available = true, false, false }

func isAvailable(pod *workload.Pod) bool { return pod != nil && pod.Available }

// sync follows the StatefulSet controller of Kubernetes.
func (w *world) sync() {
	w.observed = true
	defer func() {
		w.countedAsUpdated = w.count(func(pod *workload.Pod) bool { return pod.Label == w.updateLabel })
		if !w.opening.Rescue && len(w.surplus) == 0 && w.count(func(pod *workload.Pod) bool { return pod.Ready && pod.Label == w.updateLabel }) == len(w.slots) {
			w.current = w.goal.NewRevision
		}
	}()
	for index, pod := range w.slots {
		if pod == nil {
			revision := w.current
			if w.opening.Rescue || index >= w.opening.Partition {
				revision = w.goal.NewRevision
			}
			w.slots[index] = newPod(index, revision, w.now)
			w.note("created " + w.slots[index].Name)
			w.require(!w.hold || !w.leftStable[index] || revision != w.goal.StableRevision, "a held pod was downgraded")
			w.leftStable[index] = revision != w.goal.StableRevision
		}
		if !w.parallel && !isAvailable(pod) {
			return
		}
	}
	w.surplus = nil
	for index := len(w.slots) - 1; index >= w.opening.Partition && !w.opening.Rescue; index-- {
		if pod := w.slots[index]; pod.Label != w.updateLabel && !pod.Leaving {
			w.note("the StatefulSet controller deletes " + pod.Name)
			takeDown(pod)
			return
		} else if !pod.Available {
			return
		}
	}
}

// tick moves one pod a stage further in its life.
func (w *world) tick() {
	w.now = w.now.Add(time.Second)
	index := w.random.IntN(len(w.slots))
	switch pod := w.slots[index]; {
	case pod == nil:
	case pod.Leaving:
		w.slots[index] = nil
	case pod.Ready:
		pod.Available = true
	case !w.broken[pod.Revision]:
		pod.Ready, pod.Since = true, w.now
	}
}

func (w *world) boundary() int {
	if w.aborting || w.goal.StableRevision == w.goal.NewRevision {
		return len(w.slots)
	}
	return len(w.slots) - int(w.goal.NewUnits)
}

func (w *world) wanted(index int) string {
	if index >= w.boundary() {
		return w.goal.NewRevision
	}
	return w.goal.StableRevision
}

// act carries out one step of the plan, after checking it against the guarantees.
func (w *world) act() step {
	if !w.observed {
		return waitFor("the StatefulSet controller")
	}
	if w.budgeted {
		w.budgets = budgetAllowing(int32(w.count(isAvailable) - len(w.slots) + 1))
	}
	next := plan(w.view, w.goal, w.aborting, w.hold)
	if next.verb == wait || next.verb == reached {
		w.require(next.verb == reached || !strings.HasSuffix(next.message, "waiting for "), "a wait does not say what for")
		return next
	}
	w.note(describe(next))
	if next.verb == remove || next.verb == removeThenReopen {
		w.checkTaking(slices.Index(w.slots, next.pod))
		takeDown(next.pod)
	}
	switch next.verb {
	case reopen, removeThenReopen:
		w.checkOpening(next.opening)
		w.opening, w.observed = next.opening, false
	case pinStable:
		w.current, w.observed = w.goal.StableRevision, false
	case markLeaving:
		w.require(w.opening == closed || slices.Index(w.slots, next.pod) < w.opening.Partition, "a marked pod is exposed")
		next.pod.Label = "leaving-" + next.pod.Revision
	case unmarkLeaving:
		next.pod.Label = "db-" + next.pod.Revision
	}
	return next
}

func (w *world) checkTaking(index int) {
	pod := w.slots[index]
	w.require(!w.goal.Paused && (!w.hold || !w.aborting), "a pod is taken while stopped")
	w.require(w.hold || pod.Revision != w.wanted(index) || pod.DueForRestart(w.goal), "a pod is taken from the revision it belongs on")
	w.require(!pod.Ready || w.count(func(other *workload.Pod) bool { return other == pod || other.Available }) == len(w.slots), "a second pod goes down")
}

func (w *world) checkOpening(next opening) {
	w.require(next != w.opening, "the opening is written unchanged")
	if next.Rescue || w.opening.Rescue {
		return
	}
	for index := next.Partition; index < min(w.opening.Partition, len(w.slots)); index++ {
		pod := w.running(index)
		w.require(index >= w.boundary() || (w.hold && (pod == nil || pod.Revision != w.goal.StableRevision)), "the partition is below the goal")
		if pod != nil && pod.Ready && pod.Label != w.updateLabel {
			w.require(!w.budgeted, "a pod is handed over in spite of its budget")
			w.checkTaking(index)
		}
	}
}

// disturb is what users and the cluster do during an update.
func (w *world) disturb() {
	size, pod := len(w.slots), w.running(w.random.IntN(len(w.slots)))
	switch w.random.IntN(10) {
	case 0, 1:
		w.goal.NewUnits = int32(w.random.IntN(size + 1))
	case 2:
		w.aborting = !w.aborting && w.goal.StableRevision != w.goal.NewRevision
	case 3:
		w.changeTemplate()
	case 4:
		w.setTemplate(w.goal.StableRevision)
	case 5:
		w.goal.Paused = !w.goal.Paused
	case 6:
		if w.observed = false; size > 1 && w.random.IntN(2) == 0 {
			w.slots, w.surplus = w.slots[:size-1], []*workload.Pod{newPod(size-1, "v1", w.now)}
			w.goal.NewUnits = min(w.goal.NewUnits, int32(size-1))
		} else {
			w.slots = append(w.slots, nil)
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
	}
	w.note("disturbed")
}

func (w *world) turn() step {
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
	for turns := 0; w.turn().verb != reached || w.count(isAvailable) < len(w.slots); turns++ {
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
		for index, pod := range w.slots {
			w.require(pod.Label == "db-"+w.wanted(index) && !pod.DueForRestart(w.goal), pod.Name+" is not where the goal wants it")
		}

		// With the planner gone, drained pods still come back where they belong.
		clear(w.slots)
		for w.count(isAvailable) < len(w.slots) {
			w.sync()
			w.tick()
		}
		for index, pod := range w.slots {
			w.require(pod.Revision == w.wanted(index), pod.Name+" came back on another revision")
		}
	}
}

func TestHoldNeverDowngradesAPod(t *testing.T) {
	for seed := range uint64(1500) {
		w := newWorld(t, seed)
		w.hold = true
		for range 400 {
			if w.turn(); w.random.IntN(25) != 0 {
				continue
			}
			switch choice := w.random.IntN(3); {
			case choice == 0:
				w.goal.NewUnits = int32(w.random.IntN(len(w.slots) + 1))
			case choice == 1:
				w.aborting = !w.aborting
			case w.observed:
				w.changeTemplate()
			}
		}
	}
}
