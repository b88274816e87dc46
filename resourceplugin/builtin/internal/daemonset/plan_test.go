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

// slotsOf reads nodes a, b, c... from words such as "v2/unready/young". The first part is the pod's revision, or "-".
func slotsOf(fleet string) []*slot {
	var slots []*slot
	for i, word := range strings.Fields(fleet) {
		name, parts := string(rune('a'+i)), strings.Split(word, "/")
		s := &slot{node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, health: corev1.ConditionTrue, schedulable: true, stableFits: true}
		pod := podOn(name, parts[0], epoch)
		if pod.Ready, pod.Available = true, true; parts[0] != "-" {
			s.pod = pod
		}
		unready := func() { pod.Ready, pod.Available = false, false }
		traits := map[string]func(){
			"unready":     unready,
			"warming":     func() { pod.Available = false },
			"recent":      func() { pod.CreationTimestamp.Time = epoch.Add(time.Hour) },
			"leaving":     func() { unready(); pod.Leaving, s.pod, s.leaving = true, nil, pod },
			"binding":     func() { unready(); s.binding = true },
			"crowded":     func() { s.crowded = true },
			"young":       func() { s.young = true },
			"joining":     func() { unready(); s.young, s.joining = true, true },
			"notready":    func() { unready(); s.health, s.schedulable = corev1.ConditionFalse, false },
			"unreachable": func() { unready(); s.health, s.schedulable = corev1.ConditionUnknown, false },
			"newonly":     func() { s.stableFits = false },
			"gated": func() {
				unready()
				pod.Spec.SchedulingGates, s.leaving = []corev1.PodSchedulingGate{{Name: api.SchedulingGate}}, podOn(name, "v2", epoch)
				s.leaving.Leaving = true
			},
		}
		for _, trait := range parts[1:] {
			traits[trait]()
		}
		slots = append(slots, s)
	}
	return slots
}

func describe(moves []move) string {
	var words []string
	for _, next := range moves {
		verb := map[[2]bool]string{{true, false}: "remove", {true, true}: "revert", {false, true}: "fill"}[[2]bool{next.remove, next.putStable}]
		words = append(words, verb+" "+next.slot.node.Name)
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
		fleet          string
		units, budget  int
		edit           func(*planner)
		moves, awaited string
	}{
		"takes the first node":                 {fleet: "v1 v1 v1", units: 2, moves: "remove a", awaited: replacing + "a"},
		"takes as many as the budget allows":   {fleet: "v1 v1 v1 v1", units: 3, budget: 2, moves: "remove a, remove b", awaited: replacing + "a"},
		"takes no more than the step":          {fleet: "v1 v1 v1", units: 1, budget: 3, moves: "remove a", awaited: replacing + "a"},
		"is done":                              {fleet: "v2 v1 v1", units: 1},
		"is done with no nodes":                {},
		"a step waits only for its own pods":   {fleet: "v2 v1/unready v1", units: 1},
		"waits for the pod to leave":           {fleet: "v1/leaving v1 v1", units: 2, awaited: "waiting for pod v1-a to shut down on node a"},
		"waits for the pod to be created":      {fleet: "- v1", units: 1, awaited: "waiting for a pod to be created on node a"},
		"waits for minReadySeconds":            {fleet: "v2/warming v1 v1", units: 2, awaited: "waiting for pod v2-a to stay ready for minReadySeconds on node a"},
		"a broken pod elsewhere spends it":     {fleet: "v1 v1 v1/unready", units: 1, awaited: "waiting for pod v1-c to become ready on node c"},
		"a broken old pod costs no budget":     {fleet: "v1 v1/unready v1/unready", units: 3, moves: "remove b, remove c", awaited: replacing + "b"},
		"a warming old pod is counted once":    {fleet: "v1 v1/warming", units: 2, moves: "remove b", awaited: replacing + "b"},
		"a lost pod counts toward the step":    {fleet: "v1 v1 -", units: 1, awaited: "waiting for a pod to be created on node c"},
		"a lost pod beyond it is replaced":     {fleet: "v2 v1 v1/leaving", units: 1, moves: "fill c", awaited: replacing + "c"},
		"the youngest excess pod goes back":    {fleet: "v2/recent v1 v2", units: 1, moves: "revert a", awaited: replacing + "a"},
		"abandoned pods are used first":        {fleet: "v1 v3 v3", units: 1, budget: 2, moves: "remove b, revert c", awaited: replacing + "b"},
		"rolls back one at a time":             {fleet: "v2 v2 v1", moves: "revert a", awaited: replacing + "a"},
		"rolls every broken pod back at once":  {fleet: "v2/unready v2 v2/unready v1", moves: "revert a, revert c", awaited: replacing + "a"},
		"stops if the stable pod fails":        {fleet: "v1/unready v2", awaited: "waiting for pod v1-a to become ready on node a"},
		"finishes a half-made rollback":        {fleet: "v2/leaving v2", moves: "fill a", awaited: replacing + "a"},
		"waits for the predecessor":            {fleet: "v1/gated v2", awaited: "waiting for pod v2-a to shut down on node a"},
		"waits for a pod to be bound":          {fleet: "v2/binding v1", awaited: "waiting for pod v2-a to become ready on node a"},
		"leaves a crowded node alone":          {fleet: "v2/crowded v1", awaited: "waiting for pod v2-a to be replaced on node a"},
		"repairs a NotReady node":              {fleet: "v1 v2/notready", moves: "revert b", awaited: replacing + "b"},
		"a node that broke spends the budget":  {fleet: "v2/notready v1 v1", units: 2, awaited: "waiting for node a, which is NotReady, to recover"},
		"names the node that is down":          {fleet: "v2/unready v2/unreachable v1", units: 2, awaited: "waiting for node b, which is unreachable, to return or be deleted"},
		"a joined node counts toward the step": {fleet: "v1 v1 v2/young", units: 1},
		"but not until its pod is available":   {fleet: "v1 v1 v2/joining", units: 1, moves: "remove a", awaited: replacing + "a"},
		"joining nodes keep the step's share":  {fleet: "v2 v1 v1/joining v2/joining v2/joining v2/joining", units: 1, moves: "revert f"},
		"which is none after an abort":         {fleet: "v1 v2/joining", moves: "revert b", awaited: replacing + "b"},
		"a joining node costs no budget":       {fleet: "v2 v1 v2/joining", units: 2, moves: "remove b", awaited: replacing + "b"},
		"a step does not wait for a stray":     {fleet: "v2 v1 v2/joining v2/joining v2/young/recent", units: 1, moves: "revert d, revert e"},
		"a rollback does":                      {fleet: "v1 v1 v2/young", moves: "revert c", awaited: replacing + "c"},
		"the last step takes a stray too":      {fleet: "v2 v2 v1/joining", units: 2, moves: "remove c", awaited: replacing + "c"},
		"nor does it wait for a joining node":  {fleet: "v2 v2 v2/joining -/joining", units: 2},
		"a node only the new one fits stays":   {fleet: "v2/newonly v2 v1", moves: "revert b", awaited: replacing + "b"},
		"paused takes nothing":                 {fleet: "v1 v1/unready", units: 2, edit: paused, awaited: "waiting for pod v1-a to be replaced on node a"},
		"paused still fills a node":            {fleet: "v2/leaving v1", edit: paused, moves: "fill a", awaited: replacing + "a"},
		"one way keeps the excess":             {fleet: "v2 v2 v3 v1", units: 1, edit: oneWay},
		"one way never downgrades a lost pod":  {fleet: "v2/leaving v1", edit: oneWay, awaited: "waiting for pod v2-a to shut down on node a"},
		"one way keeps a stable node stable":   {fleet: "v2 v1/leaving", edit: oneWay, moves: "fill b", awaited: replacing + "b"},
		"at rest":                              {fleet: "v1 v1 v1/joining", units: 2, edit: atRest},
		"a reverted template needs no own pod": {fleet: "v2 v2", units: 2, edit: atRest, moves: "remove a", awaited: replacing + "a"},
		"except where none would be created":   {fleet: "v1 v2/notready", units: 2, edit: atRest, moves: "revert b", awaited: replacing + "b"},
		"a restart keeps each node's revision": {fleet: "v2 v1 v1/recent", units: 1, budget: 3, edit: restart, moves: "remove a, revert b", awaited: replacing + "a"},
		"keeps the last serving pod":           {fleet: "v1 v1", units: 2, budget: 2, edit: serving, moves: "remove a", awaited: replacing + "a"},
		"and says so":                          {fleet: "v2 v1", units: 2, edit: serving, awaited: "waiting for traffic to leave pod v1-b, the last of revision v1 on node b"},
		"names a disruption budget":            {fleet: "v1 v1", units: 1, edit: spentBudget, awaited: "waiting for PodDisruptionBudget quorum to allow evicting pod v1-a on node a"},
		"which does not keep a broken pod":     {fleet: "v2/unready v1", edit: spentBudget, moves: "revert a", awaited: replacing + "a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := planner{slots: slotsOf(c.fleet), maxUnavailable: cmp.Or(c.budget, 1)}
			total := len(p.slots) - strings.Count(c.fleet, "joining")
			p.goal = resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: int32(c.units), StableUnits: int32(total - c.units)}
			if c.edit != nil {
				c.edit(&p)
			}
			moves, awaited := p.plan()
			assert.Equal(t, c.moves, describe(moves))
			assert.Equal(t, c.awaited, awaited)
		})
	}
}

func TestPlanKeepsACallShort(t *testing.T) {
	for _, fleet := range []string{"v1 ", "v1/unready ", "v1 v1/unready "} {
		slots := slotsOf(strings.Repeat(fleet, movesPerCall+1))
		goal := resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: int32(len(slots))}
		moves, _ := planner{slots: slots, goal: goal, maxUnavailable: len(slots)}.plan()
		assert.Len(t, moves, movesPerCall, fleet)
	}
}

func TestNodesAreTakenAcrossZonesWithTheSelectedFirst(t *testing.T) {
	order := func(first map[string]string) string {
		var slots []*slot
		for _, name := range []string{"west-2", "east-3", "west-1", "east-1", "north-1", "east-2"} {
			zone, number, _ := strings.Cut(name, "-")
			slots = append(slots, &slot{node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: zone, "number": number}}}})
		}
		var names []string
		for _, s := range inOrder(slots, first) {
			names = append(names, s.node.Name)
		}
		return fmt.Sprint(names)
	}
	assert.Equal(t, "[east-1 north-1 west-1 east-2 west-2 east-3]", order(nil))
	assert.Equal(t, "[east-2 west-2 east-1 north-1 west-1 east-3]", order(map[string]string{"number": "2"}))
}
