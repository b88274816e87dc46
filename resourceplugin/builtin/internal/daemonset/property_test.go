package daemonset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// world is a set of nodes with a model of the DaemonSet controller and the kubelets. v1 is stable and v2 is the template.
type world struct {
	*testing.T
	random *rand.Rand
	now    time.Time
	nodes  []*corev1.Node
	pods   []*workload.Pod
	// weight is the step's. broken says that v2 never becomes ready.
	weight, budget int
	broken         bool
	// refused says that no pod of v2 is admitted.
	refused, oneWay bool
	// ranNew has the nodes on which a pod of v2 has been created.
	ranNew map[string]bool
	// permit is nil for a Rollout without an application.
	permit *resourceplugin.Permit
}

// checkAndRenewPermit plays the controller, which permits some of what is proposed and now and then sees another leader.
func (w *world) checkAndRenewPermit(states []*nodeState, moves []move, proposed []resourceplugin.Proposal) {
	for _, next := range moves {
		if next.takesReadyPod() {
			require.Contains(w, w.permit.Take, next.target.pod.Name, "a ready pod was taken without a permit")
		}
	}
	isLast := func(proposal resourceplugin.Proposal) bool { return w.permit.Rank(proposal.Unit) > 0 }
	if slices.ContainsFunc(proposed, isLast) {
		require.Len(w, proposed, 1, "the leader was proposed along with a follower")
		followerIsLeft := func(n *nodeState) bool {
			return n.available() && n.pod.Revision != proposed[0].Revision && n.pod.Name != proposed[0].Unit
		}
		require.Zero(w, countNodes(states, followerIsLeft), "the leader was proposed before a follower")
	}
	next := &resourceplugin.Permit{Last: w.permit.Last}
	for _, proposal := range proposed {
		if w.random.IntN(3) > 0 {
			next.Take = append(next.Take, proposal.Unit)
		}
	}
	if leader := states[w.random.IntN(len(states))].pod; leader != nil && leader.Ready && w.random.IntN(10) == 0 {
		next.Last = []string{leader.Name}
	}
	w.permit = next
}

func (w *world) addNode() string {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprintf("%08x", w.random.Uint32()), CreationTimestamp: metav1.NewTime(w.now),
		Labels: map[string]string{corev1.LabelTopologyZone: fmt.Sprint(w.random.IntN(3))},
	}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	w.nodes = append(w.nodes, node)
	return node.Name
}

func (w *world) podsOn(node string) []*workload.Pod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(pod *workload.Pod) bool { return pod.Spec.NodeName != node })
}

func shutDown(pod *workload.Pod) { pod.Terminating, pod.Ready, pod.Available = true, false, false }

// tick moves some of the nodes on by one event.
func (w *world) tick() {
	w.now = w.now.Add(10 * time.Second)
	for _, node := range w.nodes {
		switch pods := w.podsOn(node.Name); {
		case w.random.IntN(3) == 0:
		case len(pods) == 0 && w.refused:
		case len(pods) == 0:
			w.pods, w.ranNew[node.Name] = append(w.pods, podOn(node.Name, "v2", w.now)), true
		case pods[0].Terminating:
			w.pods = slices.DeleteFunc(w.pods, func(pod *workload.Pod) bool { return pod == pods[0] })
		case !w.broken || pods[0].Revision != "v2":
			pods[0].Ready, pods[0].Available = true, pods[0].Ready
		}
	}
}

func (w *world) disturb() {
	node := w.nodes[w.random.IntN(len(w.nodes))]
	switch pods, event := w.podsOn(node.Name), w.random.IntN(16); {
	case event == 0:
		w.addNode()
	case event == 1 && len(w.nodes) > 1:
		w.nodes = slices.DeleteFunc(w.nodes, func(other *corev1.Node) bool { return other == node })
		w.pods = slices.DeleteFunc(w.pods, func(pod *workload.Pod) bool { return slices.Contains(pods, pod) })
	case event == 2 && len(pods) > 0:
		shutDown(pods[0])
	case event == 3 && len(pods) > 0:
		pods[0].Ready, pods[0].Available = false, false
	case event == 4:
		w.weight = 25 * w.random.IntN(5)
	}
}

func countNodes(states []*nodeState, matches func(*nodeState) bool) int {
	return len(slices.DeleteFunc(slices.Clone(states), func(n *nodeState) bool { return !matches(n) }))
}

func availableOn(revision string) func(*nodeState) bool {
	return func(n *nodeState) bool { return n.available() && n.pod.Revision == revision }
}

// reconcile plans, checks the plan and carries it out. A flaky call may die between two writes.
func (w *world) reconcile(flaky bool) (states []*nodeState, goal resourceplugin.Goal, settled bool) {
	set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(epoch)}}
	c := nodeFilter{set: set, history: &workload.History{}, stable: "v1", template: "v2", updating: true, now: w.now}
	states = inUpdateOrder(c.participants(w.nodes, w.pods), nil)
	total := countNodes(states, func(n *nodeState) bool { return !n.joining })
	units := min(max(total*w.weight/100, min(w.weight, 1)), total)
	goal = resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: int32(units), StableUnits: int32(total - units)}

	goal.Permit = w.permit
	moves, proposed, waitingFor := planner{nodes: states, goal: goal, maxUnavailable: w.budget, oneWay: w.oneWay}.plan()
	if w.permit != nil {
		w.checkAndRenewPermit(states, moves, proposed)
	}
	if waitingFor == "" {
		require.GreaterOrEqual(w, countNodes(states, availableOn("v2")), units, "the step passed without its pods")
	}
	headedForNew := countNodes(states, func(n *nodeState) bool {
		return !n.joining && ((n.pod == nil && n.terminating == nil) || (n.pod != nil && n.pod.Revision == "v2"))
	})
	for _, next := range moves {
		n := next.target
		if next.remove && n.pod.Ready {
			down := countNodes(states, func(other *nodeState) bool { return other != n && !other.joining && !other.available() })
			require.Less(w, down, w.budget, "a ready pod was taken beyond the budget")
		}
		if next.remove && !next.createStable {
			require.NotEqual(w, "v2", n.pod.Revision, "a pod was replaced by its like")
			if headedForNew++; units < total {
				require.LessOrEqual(w, headedForNew, units, "more nodes were moved than the step allows")
			}
		}
		if next.remove && next.createStable {
			require.NotEqual(w, "v1", n.pod.Revision, "a pod was replaced by its like")
		}
		if next.remove {
			shutDown(n.pod)
		}
		if flaky && w.random.IntN(8) == 0 {
			break
		}
		if next.createStable {
			require.False(w, w.oneWay && w.ranNew[n.node.Name], "a one-way update downgraded a node")
			require.False(w, slices.ContainsFunc(w.podsOn(n.node.Name), func(pod *workload.Pod) bool { return !pod.Terminating }), "a node got a second pod")
			w.pods = append(w.pods, podOn(n.node.Name, "v1", w.now))
		}
	}
	return states, goal, waitingFor == "" && len(moves)+len(proposed) == 0 && countNodes(states, (*nodeState).available) == len(w.nodes)
}

// disturbedWorld plays a random history, and checks each plan on the way.
func disturbedWorld(t *testing.T, seed uint64, oneWay bool) *world {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &world{T: t, random: random, now: epoch, weight: 25 * random.IntN(5), budget: 1 + random.IntN(3), broken: random.IntN(4) == 0}
	w.refused, w.oneWay, w.ranNew = random.IntN(5) == 0, oneWay, map[string]bool{}
	revisions := []string{"v1", "v1", "v1", "v0"}
	if seed%2 == 1 {
		// A leader on a third revision has to move at any weight, which the check of the order does not allow for.
		w.permit, revisions[3] = &resourceplugin.Permit{}, "v1"
	}
	for range 1 + random.IntN(12) {
		pod := podOn(w.addNode(), revisions[random.IntN(4)], epoch)
		pod.Ready, pod.Available = true, true
		w.pods = append(w.pods, pod)
	}
	for range 60 {
		w.disturb()
		w.reconcile(true)
		w.tick()
	}
	return w
}

func TestNoHistoryDowngradesANodeOfAOneWayUpdate(t *testing.T) {
	for seed := range uint64(600) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { disturbedWorld(t, seed, true) })
	}
}

func TestAnyHistoryKeepsTheBudgetAndReachesTheGoal(t *testing.T) {
	for seed := range uint64(600) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := disturbedWorld(t, seed, false)
			if w.broken || w.refused {
				w.weight = 0
			}
			for range 300 {
				if states, goal, settled := w.reconcile(false); settled {
					require.EqualValues(t, goal.NewUnits, countNodes(states, availableOn("v2")))
					require.EqualValues(t, goal.StableUnits, countNodes(states, availableOn("v1")))
					return
				}
				w.tick()
			}
			t.Fatal("the goal was never reached")
		})
	}
}
