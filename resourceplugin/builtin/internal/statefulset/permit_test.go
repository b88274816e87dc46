package statefulset

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func TestPlanUnderAPermit(t *testing.T) {
	const awaiting = "waiting for the application to allow taking pod "
	// Unless a case says otherwise, v1 is stable and current, v2 is new, and the partition is closed.
	cases := map[string]struct {
		pods, current, take, first, last string
		units                            int32
		maxUnavailable, partition        int
		budgets                          workload.Budgets
		abort, restart, oneWay           bool
		want, proposed                   string
	}{
		"a follower is the canary":       {pods: "v1 v1 v1", units: 1, last: "db-2", want: awaiting + "db-1", proposed: "db-1:v2"},
		"the pin comes with the permit":  {pods: "v1 v1 v1", units: 1, last: "db-2", take: "db-1", want: "pin v2", proposed: "db-1:v2"},
		"then the pod goes":              {pods: "v1 v1 v1", units: 1, last: "db-2", take: "db-1", current: "v2", want: "remove db-1", proposed: "db-1:v2"},
		"a permit for a new leader":      {pods: "v1 v1 v1", units: 1, last: "db-1", take: "db-1", want: awaiting + "db-2", proposed: "db-2:v2"},
		"the pin stays for the pod":      {pods: "v1 _ v1", units: 1, last: "db-2", current: "v2", want: "waiting for pod db-1 to be created"},
		"but not for a second":           {pods: "v1x _ v1", units: 1, current: "v2", maxUnavailable: 2, want: "pin v1"},
		"and rests once it is there":     {pods: "v1 v2? v1", units: 1, current: "v2", want: "pin v1"},
		"a canary that leads counts":     {pods: "v1 v2 v1", units: 1, last: "db-1", want: "reached"},
		"a drained canary stays one":     {pods: "v1 v2x v1", units: 1, want: "pin v2"},
		"the leader is last":             {pods: "v2 v2 v1", units: 3, last: "db-2", want: awaiting + "db-2", proposed: "db-2:v2"},
		"a broken pod needs no permit":   {pods: "v1! v1 v1", units: 1, current: "v2", want: "remove db-0"},
		"a blip is not broken":           {pods: "v1? v1 v1", units: 1, want: "waiting for pod db-0 to become ready"},
		"an open partition is closed":    {pods: "v1 v1 v2", units: 1, partition: 2, want: "close"},
		"an abort keeps the leader":      {pods: "v1 v2 v2", abort: true, last: "db-2", want: awaiting + "db-1", proposed: "db-1:v1"},
		"an abort takes the failing one": {pods: "v2 v2 v1", abort: true, first: "db-0", want: awaiting + "db-0", proposed: "db-0:v1"},
		"no relabelling without permit":  {pods: "v2 v2 v2", abort: true, current: "v2", last: "db-2", want: awaiting + "db-1", proposed: "db-1:v1"},
		"relabelling with one":           {pods: "v2 v2 v2", abort: true, current: "v2", last: "db-2", take: "db-1", want: "relabel db-1", proposed: "db-1:v1"},
		"a permit that is withdrawn":     {pods: "v2 v2* v2", abort: true, last: "db-2", want: "restore db-1", proposed: "db-1:v1"},
		"a lower weight keeps a leader":  {pods: "v2 v2 v1", units: 1, last: "db-0", want: awaiting + "db-1", proposed: "db-1:v1"},
		"a restart keeps the revision":   {pods: "v1 v2 v1", units: 1, restart: true, last: "db-2", want: awaiting + "db-1", proposed: "db-1:v2"},
		"a superseded leader goes back":  {pods: "v1 v2 v0 v2", units: 2, last: "db-2", want: awaiting + "db-2", proposed: "db-2:v1"},
		"but one-way it stays":           {pods: "v1 v2 v0 v2", units: 2, last: "db-2", current: "v2", oneWay: true, want: "reached"},
		"one-way, followers all move on": {pods: "v1 v2 v0 v0", units: 1, current: "v2", oneWay: true, want: awaiting + "db-3", proposed: "db-3:v2"},
		"a batch":                        {pods: "v1 v1 v1 v1", units: 4, maxUnavailable: 2, last: "db-3", want: awaiting + "db-2", proposed: "db-2:v2 db-1:v2"},
		"a batch leaves out the leader":  {pods: "v1 v2 v2 v1", units: 4, maxUnavailable: 2, last: "db-3", want: awaiting + "db-0", proposed: "db-0:v2"},
		"a batch within a budget":        {pods: "v1 v1 v1 v1", units: 4, maxUnavailable: 3, budgets: budgetAllowing(2), want: awaiting + "db-3", proposed: "db-3:v2 db-2:v2"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := snapshot{
				name: "db", pods: parsePods(c.pods), strategy: strategy{Partition: cmp.Or(c.partition, closedPartition)}, current: cmp.Or(c.current, "v1"),
				updateLabel: "db-v2", parallel: c.maxUnavailable > 1, maxUnavailable: c.maxUnavailable, budgets: c.budgets,
				number: numberOf, canPin: func(string) bool { return true }, now: epoch,
			}
			goal := resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", NewUnits: c.units,
				Permit: &resourceplugin.Permit{Take: strings.Fields(c.take), First: strings.Fields(c.first), Last: strings.Fields(c.last)}}
			if c.restart {
				goal.RestartAt = new(metav1.NewTime(epoch))
			}
			next := plan(s, goal, c.abort, c.oneWay)
			var proposed []string
			for _, proposal := range next.proposed {
				proposed = append(proposed, proposal.Unit+":"+proposal.Revision)
			}
			assert.Equal(t, c.want, describe(next))
			assert.Equal(t, c.proposed, strings.Join(proposed, " "))
		})
	}
}

// checkUnderPermit checks a move, and then plays the controller: it permits some of what is proposed, and now and
// then sees another leader.
func (w *world) checkUnderPermit(next move) {
	permit := w.goal.Permit
	if next.action == removePod {
		pod := next.pod
		down := len(w.pods) - w.pods.Count(func(other *workload.Pod) bool { return other == pod || other.Available })
		w.require(!pod.Ready || (permit.Allows(pod.Name) && down < w.maxUnavailable), "a ready pod is taken without a permit, or beyond maxUnavailable")
		w.require(!w.goal.Paused && (!w.oneWay || !w.aborting), "a pod is taken while stopped")
		w.require(w.current != pod.Revision || pod.DueForRestart(w.goal), "a pod is replaced by its like")
		goesForward := w.current == w.template && pod.Revision != w.template && w.template != w.stable
		w.require(!goesForward || w.oneWay || w.pods.CountOn(w.template) < len(w.pods)-w.firstNew(), "more pods are moved than the step allows")
		if goesForward && pod.Ready && permit.Rank(pod.Name) > 0 {
			w.require(w.pods.Count(func(other *workload.Pod) bool { return other != pod && other.Ready && other.Revision != w.template }) == 0, "the leader goes before a follower")
		}
	}
	w.require(next.action != setStrategy || next.strategy.Partition >= len(w.pods), "the partition is opened")
	renewed := &resourceplugin.Permit{Last: permit.Last}
	for _, proposal := range next.proposed {
		if slices.Contains(permit.Take, proposal.Unit) || w.random.IntN(3) == 0 {
			renewed.Take, renewed.First = append(renewed.Take, proposal.Unit), append(renewed.First, proposal.Unit)
		}
	}
	if leader := w.pods.Running(w.random.IntN(len(w.pods))); leader != nil && w.random.IntN(20) == 0 {
		renewed.Last = []string{leader.Name}
	}
	w.goal.Permit = renewed
}

func TestPlanObeysItsPermitAndReachesItsGoalWhateverHappens(t *testing.T) {
	for seed := range uint64(1200) {
		w := newWorld(t, seed)
		for turn := range 400 {
			// The block may be added in the middle of an update.
			if turn == int(seed%4)*50 {
				w.goal.Permit = &resourceplugin.Permit{}
			}
			if w.turn(); w.random.IntN(25) == 0 {
				w.disturb()
			}
		}
		w.finish()
		units := len(w.pods) - w.firstNew()
		isInPlace := func(revision string) func(*workload.Pod) bool {
			return func(pod *workload.Pod) bool { return pod.Label == "db-"+revision && !pod.DueForRestart(w.goal) }
		}
		w.require(w.pods.Count(isInPlace(w.stable)) == len(w.pods)-units && (units == 0 || w.pods.Count(isInPlace(w.template)) == units), "the pods are not where the goal wants them")
		w.require(w.strategy == closed && (w.current == w.stable || units == len(w.pods)), "the set is not left held on the stable revision")
	}
}

func TestOneWayNeverDowngradesAPodUnderAPermit(t *testing.T) {
	for seed := range uint64(1200) {
		w := newWorld(t, seed)
		w.oneWay = true
		for turn := range 400 {
			if turn == int(seed%4)*50 {
				w.goal.Permit = &resourceplugin.Permit{}
			}
			if w.turn(); w.random.IntN(15) == 0 {
				w.disturb()
			}
			w.checkNoDowngrade()
		}
		w.changeTemplate()
		w.broken[w.template], w.goal.NewUnits = false, int32(len(w.pods))
		w.finish()
		w.checkNoDowngrade()
		w.require(w.pods.CountOn(w.template) == len(w.pods) && w.strategy == closed, "the update is not finished")
	}
}
