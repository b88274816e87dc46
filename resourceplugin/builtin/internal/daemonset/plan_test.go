package daemonset

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

var epoch = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func podOn(node, revision string, created time.Time) *workload.Pod {
	return &workload.Pod{Revision: revision, Pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: revision + "-" + node, CreationTimestamp: metav1.NewTime(created)},
		Spec:       corev1.PodSpec{NodeName: node},
	}}
}

// nodesOf reads nodes a, b, c... from words such as "v2/unready/newnode". The first part is the pod's revision, or "-".
func nodesOf(text string) []*nodeState {
	var nodes []*nodeState
	for i, word := range strings.Fields(text) {
		name, parts := string(rune('a'+i)), strings.Split(word, "/")
		n := &nodeState{node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, readyStatus: corev1.ConditionTrue, schedulable: true, stableFits: true}
		pod := podOn(name, parts[0], epoch)
		if pod.Ready, pod.Available = true, true; parts[0] != "-" {
			n.pod = pod
		}
		unready := func() { pod.Ready, pod.Available = false, false }
		traits := map[string]func(){
			"unready":     unready,
			"warming":     func() { pod.Available = false },
			"recent":      func() { pod.CreationTimestamp.Time = epoch.Add(time.Hour) },
			"terminating": func() { unready(); pod.Terminating, n.pod, n.terminating = true, nil, pod },
			"binding":     func() { unready(); n.binding = true },
			"doubled":     func() { n.hasSecondPod = true },
			"newnode":     func() { n.recentlyAdded = true },
			"joining":     func() { unready(); n.recentlyAdded, n.joining = true, true },
			"notready":    func() { unready(); n.readyStatus, n.schedulable = corev1.ConditionFalse, false },
			"unreachable": func() { unready(); n.readyStatus, n.schedulable = corev1.ConditionUnknown, false },
			"tainted":     func() { n.schedulable = false },
			"justadded":   func() { n.recentlyAdded, n.joining, n.firstPodDue = true, true, true },
			"newonly":     func() { n.stableFits = false },
			"gated": func() {
				unready()
				pod.Spec.SchedulingGates, n.terminating = []corev1.PodSchedulingGate{{Name: api.SchedulingGate}}, podOn(name, "v2", epoch)
				n.terminating.Terminating = true
			},
		}
		for _, trait := range parts[1:] {
			traits[trait]()
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func describe(moves []move) string {
	var words []string
	for _, next := range moves {
		verb := map[[2]bool]string{{true, false}: "remove", {true, true}: "revert", {false, true}: "fill"}[[2]bool{next.remove, next.createStable}]
		words = append(words, verb+" "+next.target.node.Name)
	}
	return strings.Join(words, ", ")
}

func TestPlan(t *testing.T) {
	atRest := func(p *planner) { p.goal.NewRevision = "v1" }
	paused := func(p *planner) { p.goal.Paused = true }
	oneWay := func(p *planner) { p.oneWay = true }
	restart := func(p *planner) { p.goal.RestartAt = new(metav1.NewTime(epoch.Add(time.Minute))) }
	serving := func(p *planner) { p.goal.Serving = []string{"v1"} }
	spentBudget := func(p *planner) {
		p.budgets = workload.Budgets{{ObjectMeta: metav1.ObjectMeta{Name: "quorum"}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}}
	}
	const replacing = "replacing the pod on node "
	for name, c := range map[string]struct {
		nodes             string
		units, budget     int
		edit              func(*planner)
		moves, waitingFor string
	}{
		"takes the first node":                    {nodes: "v1 v1 v1", units: 2, moves: "remove a", waitingFor: replacing + "a"},
		"takes as many as the budget allows":      {nodes: "v1 v1 v1 v1", units: 3, budget: 2, moves: "remove a, remove b", waitingFor: replacing + "a"},
		"takes no more than the step":             {nodes: "v1 v1 v1", units: 1, budget: 3, moves: "remove a", waitingFor: replacing + "a"},
		"is done":                                 {nodes: "v2 v1 v1", units: 1},
		"is done with no nodes":                   {},
		"a step waits only for its own pods":      {nodes: "v2 v1/unready v1", units: 1},
		"waits for the pod to leave":              {nodes: "v1/terminating v1 v1", units: 2, waitingFor: "waiting for pod v1-a to shut down on node a"},
		"waits for the pod to be created":         {nodes: "- v1", units: 1, waitingFor: "waiting for a pod to be created on node a"},
		"waits for minReadySeconds":               {nodes: "v2/warming v1 v1", units: 2, waitingFor: "waiting for pod v2-a to stay ready for minReadySeconds on node a"},
		"a broken pod elsewhere spends it":        {nodes: "v1 v1 v1/unready", units: 1, waitingFor: "waiting for pod v1-c to become ready on node c"},
		"a broken old pod costs no budget":        {nodes: "v1 v1/unready v1/unready", units: 3, moves: "remove b, remove c", waitingFor: replacing + "b"},
		"a warming old pod is counted once":       {nodes: "v1 v1/warming", units: 2, moves: "remove b", waitingFor: replacing + "b"},
		"a lost pod counts toward the step":       {nodes: "v1 v1 -", units: 1, waitingFor: "waiting for a pod to be created on node c"},
		"a lost pod beyond it is replaced":        {nodes: "v2 v1 v1/terminating", units: 1, moves: "fill c", waitingFor: replacing + "c"},
		"the youngest excess pod goes back":       {nodes: "v2/recent v1 v2", units: 1, moves: "revert a", waitingFor: replacing + "a"},
		"abandoned pods are used first":           {nodes: "v1 v3 v3", units: 1, budget: 2, moves: "remove b, revert c", waitingFor: replacing + "b"},
		"rolls back one at a time":                {nodes: "v2 v2 v1", moves: "revert a", waitingFor: replacing + "a"},
		"rolls every broken pod back at once":     {nodes: "v2/unready v2 v2/unready v1", moves: "revert a, revert c", waitingFor: replacing + "a"},
		"stops if the stable pod fails":           {nodes: "v1/unready v2", waitingFor: "waiting for pod v1-a to become ready on node a"},
		"finishes a half-made rollback":           {nodes: "v2/terminating v2", moves: "fill a", waitingFor: replacing + "a"},
		"waits for the predecessor":               {nodes: "v1/gated v2", waitingFor: "waiting for pod v2-a to shut down on node a"},
		"waits for a pod to be bound":             {nodes: "v2/binding v1", waitingFor: "waiting for pod v2-a to become ready on node a"},
		"leaves a node with two pods alone":       {nodes: "v2/doubled v1", waitingFor: "waiting for pod v2-a to be replaced on node a"},
		"repairs a NotReady node":                 {nodes: "v1 v2/notready", moves: "revert b", waitingFor: replacing + "b"},
		"a node that broke spends the budget":     {nodes: "v2/notready v1 v1", units: 2, waitingFor: "waiting for node a, which is NotReady, to recover"},
		"names the node that is down":             {nodes: "v2/unready v2/unreachable v1", units: 2, waitingFor: "waiting for node b, which is unreachable, to return or be deleted"},
		"a joined node counts toward the step":    {nodes: "v1 v1 v2/newnode", units: 1},
		"but not until its pod is available":      {nodes: "v1 v1 v2/joining", units: 1, moves: "remove a", waitingFor: replacing + "a"},
		"joining nodes keep the step's share":     {nodes: "v2 v1 v1/joining v2/joining v2/joining v2/joining", units: 1, moves: "revert f"},
		"which is none after an abort":            {nodes: "v1 v2/joining", moves: "revert b", waitingFor: replacing + "b"},
		"a joining node costs no budget":          {nodes: "v2 v1 v2/joining", units: 2, moves: "remove b", waitingFor: replacing + "b"},
		"a step does not wait for a late joiner":  {nodes: "v2 v1 v2/joining v2/joining v2/newnode/recent", units: 1, moves: "revert d, revert e"},
		"a rollback does":                         {nodes: "v1 v1 v2/newnode", moves: "revert c", waitingFor: replacing + "c"},
		"the last step takes a late joiner too":   {nodes: "v2 v2 v1/joining", units: 2, moves: "remove c", waitingFor: replacing + "c"},
		"nor does it wait for a joining node":     {nodes: "v2 v2 v2/joining -/joining", units: 2},
		"a node only the new one fits stays":      {nodes: "v2/newonly v2 v1", moves: "revert b", waitingFor: replacing + "b"},
		"paused takes nothing":                    {nodes: "v1 v1/unready", units: 2, edit: paused, waitingFor: "waiting for pod v1-a to be replaced on node a"},
		"paused still fills a node":               {nodes: "v2/terminating v1", edit: paused, moves: "fill a", waitingFor: replacing + "a"},
		"one way keeps the excess":                {nodes: "v2 v2 v3 v1", units: 1, edit: oneWay},
		"one way mends an abandoned pod first":    {nodes: "v3 v1 v4/unready", units: 1, edit: oneWay, moves: "remove c", waitingFor: replacing + "c"},
		"one way never downgrades a lost pod":     {nodes: "v2/terminating v1", edit: oneWay, waitingFor: "waiting for pod v2-a to shut down on node a"},
		"one way keeps a stable node stable":      {nodes: "v2 v1/terminating", edit: oneWay, moves: "fill b", waitingFor: replacing + "b"},
		"an abort refills a node with no pod":     {nodes: "- v1", moves: "fill a", waitingFor: replacing + "a"},
		"so does a step, beyond its nodes":        {nodes: "v2 - v1", units: 1, moves: "fill b", waitingFor: replacing + "b"},
		"but not before Kubernetes has tried":     {nodes: "v1 -/justadded"},
		"one way never refills a node":            {nodes: "- v1", edit: oneWay, waitingFor: "waiting for a pod to be created on node a"},
		"one way keeps an abandoned pod":          {nodes: "v3/terminating v3/unready v1", edit: oneWay, waitingFor: "waiting for pod v3-a to shut down on node a"},
		"a tainted node does not take the step":   {nodes: "v3/unready/tainted v1/unready v1", units: 1, moves: "revert a, remove b", waitingFor: replacing + "a"},
		"nor the last one":                        {nodes: "v3/notready v2", units: 2, moves: "revert a", waitingFor: replacing + "a"},
		"a restart leaves a tainted node its pod": {nodes: "v2/tainted v1/recent", units: 1, edit: restart},
		"at rest":                              {nodes: "v1 v1 v1/joining", units: 2, edit: atRest},
		"a reverted template needs no own pod": {nodes: "v2 v2", units: 2, edit: atRest, moves: "remove a", waitingFor: replacing + "a"},
		"except where none would be created":   {nodes: "v1 v2/notready", units: 2, edit: atRest, moves: "revert b", waitingFor: replacing + "b"},
		"a restart keeps each node's revision": {nodes: "v2 v1 v1/recent", units: 1, budget: 3, edit: restart, moves: "remove a, revert b", waitingFor: replacing + "a"},
		"keeps the last serving pod":           {nodes: "v1 v1", units: 2, budget: 2, edit: serving, moves: "remove a", waitingFor: replacing + "a"},
		"and says so":                          {nodes: "v2 v1", units: 2, edit: serving, waitingFor: "waiting for traffic to leave pod v1-b, the last of revision v1 on node b"},
		"names a disruption budget":            {nodes: "v1 v1", units: 1, edit: spentBudget, waitingFor: "waiting for PodDisruptionBudget quorum to allow evicting pod v1-a on node a"},
		"which does not keep a broken pod":     {nodes: "v2/unready v1", edit: spentBudget, moves: "revert a", waitingFor: replacing + "a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := planner{nodes: nodesOf(c.nodes), maxUnavailable: cmp.Or(c.budget, 1)}
			total := len(p.nodes) - strings.Count(c.nodes, "joining")
			p.goal = resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: int32(c.units), StableUnits: int32(total - c.units)}
			if c.edit != nil {
				c.edit(&p)
			}
			moves, _, waitingFor := p.plan()
			assert.Equal(t, c.moves, describe(moves))
			assert.Equal(t, c.waitingFor, waitingFor)
		})
	}
}

func TestPlanKeepsACallShort(t *testing.T) {
	for _, pattern := range []string{"v1 ", "v1/unready ", "v1 v1/unready "} {
		nodes := nodesOf(strings.Repeat(pattern, api.SmallestBatch+1))
		goal := resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: int32(len(nodes))}
		moves, _, _ := planner{nodes: nodes, goal: goal, maxUnavailable: len(nodes)}.plan()
		assert.Len(t, moves, api.SmallestBatch, pattern)
	}
}

func TestABatchGrowsWithTheClusterUnlessPodsGoBack(t *testing.T) {
	const size = 5000
	forward := resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: size}
	moves, _, _ := planner{nodes: nodesOf(strings.Repeat("v1 ", size)), goal: forward, maxUnavailable: size}.plan()
	assert.Len(t, moves, 50)

	moves, _, _ = planner{nodes: nodesOf(strings.Repeat("v1 ", size)), goal: forward, maxUnavailable: 30}.plan()
	assert.Len(t, moves, 30, "maxUnavailable is still the limit")

	back := resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", StableUnits: size}
	moves, _, _ = planner{nodes: nodesOf(strings.Repeat("v2 ", size)), goal: back, maxUnavailable: size}.plan()
	assert.Len(t, moves, 20)
}

func TestNodesAreTakenAcrossZonesWithTheSelectedFirst(t *testing.T) {
	order := func(first map[string]string) string {
		var nodes []*nodeState
		for _, name := range []string{"west-2", "east-3", "west-1", "east-1", "north-1", "east-2"} {
			zone, number, _ := strings.Cut(name, "-")
			nodes = append(nodes, &nodeState{node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: zone, "number": number}}}})
		}
		var names []string
		for _, n := range inUpdateOrder(nodes, first) {
			names = append(names, n.node.Name)
		}
		return fmt.Sprint(names)
	}
	assert.Equal(t, "[east-1 north-1 west-1 east-2 west-2 east-3]", order(nil))
	assert.Equal(t, "[east-2 west-2 east-1 north-1 west-1 east-3]", order(map[string]string{"number": "2"}))
}
