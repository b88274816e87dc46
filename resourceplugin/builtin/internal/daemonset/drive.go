// One call goes through these stages, each of which hands a value to the next:
//
//	observe  reads the pods, and pairs them with the nodes that take part (nodes.go)
//	report   tells the reconciler what was read
//	plan     chooses the moves, and touches nothing (plan.go)
//	check    keeps the ready pods whose replacements could not start (preflight.go)
//	confirm  drops the moves that a fresh read does not bear out, since the cache may be behind
//	act      makes the moves (swap.go)
//
// Scheduling gates are lifted in every call, with a goal or without (schedulinggate.go, abortedpods.go).

package daemonset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/prepull"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

type heldSet = workload.Held[*appsv1.DaemonSet]

// observation is all that a call has read.
type observation struct {
	held     heldSet
	history  *workload.History
	allNodes []*corev1.Node
	// template is the revision that the template asks for, or "" if the controller has not recorded it yet.
	template string
	pods     []*workload.Pod
	// nodes are those that take part.
	nodes     []*nodeState
	diversion restore.Diversion
}

func (o observation) selector() labels.Selector {
	return workload.Facts{Selector: o.held.Object.Spec.Selector}.PodSelector()
}

func (d driver) Drive(call *workload.Call, held heldSet, history *workload.History) error {
	if err := warnIfNothingGates(call, &held); err != nil {
		return err
	}
	set := held.Object
	allNodes, err := watch.NodesByName(call.Ctx, call.Source)
	if apierrors.IsForbidden(err) {
		return workload.Invalidf("DaemonSet %q needs the controller to list and watch nodes: give its service account a ClusterRole that allows that", set.Name)
	} else if err != nil {
		return err
	}
	call.Watch(watch.Nodes.Matching(""))
	seen, err := observePods(call, call.Source, observation{held: held, history: history, allNodes: allNodes, template: history.RevisionOf(&set.Spec.Template)})
	if err != nil {
		return err
	}
	report(call, seen)
	prepull.Watch(call, "DaemonSet")
	d.endDecidedRaces(set, seen.nodes)
	if _, err := d.liftGates(call, set, seen.pods); err != nil {
		return err
	}
	if revision := call.Result.Workload.Revision; revision != "" && !keepsAbortedPodsGated(call) {
		if err := freeAbortedPods(call, oldEnoughToFree(call, seen.pods), revision); err != nil {
			return err
		}
	}
	if seen.diversion, err = followConfig(call, seen); err != nil {
		return err
	}
	return held.PursueGoal(history, "DaemonSet "+set.Name+" or its nodes have just changed", func() error { return d.advance(call, seen) })
}

// followConfig keeps the copies of config.restore up to date.
func followConfig(call *workload.Call, seen observation) (restore.Diversion, error) {
	return restore.Follow(call, restore.Workload{Kind: "DaemonSet", Object: seen.held.Object, Selector: seen.selector(), History: seen.history, Pods: seen.pods})
}

// observePods returns a copy of the observation with its pods read from the source, and its nodes paired with them.
func observePods(call *workload.Call, source watch.Source, seen observation) (observation, error) {
	set := seen.held.Object
	pods, err := call.LoadPods(source, set, workload.Facts{Selector: set.Spec.Selector}, set.Spec.MinReadySeconds)
	if err != nil {
		return seen, err
	}
	stable := call.NameRevisions(seen.history, pods, seen.template, "")
	template := seen.history.Canonical(seen.template)
	call.MarkUnsteady(pods, template)
	filter := nodeFilter{
		set: set, history: seen.history, stable: stable, template: template, updating: stable != template && !call.Rollout.Status.Abort,
		oneWay: call.Settings.OneWay(), now: call.Now,
	}
	seen.pods, seen.nodes = pods, filter.participants(seen.allNodes, pods)
	return seen, nil
}

// report fills in the call's description of the workload, and its warnings.
func report(call *workload.Call, seen observation) {
	set, state := seen.held.Object, &call.Result.Workload
	if set.Status.ObservedGeneration >= set.Generation {
		state.Revision = seen.history.Canonical(seen.template)
	}
	counted := make([]*workload.Pod, 0, len(seen.nodes))
	for _, n := range seen.nodes {
		if n.binding {
			call.LookAgainIn(bindGrace - call.Now.Sub(n.pod.CreationTimestamp.Time))
		}
		if n.firstPodDue {
			call.LookAgainIn(bindGrace - call.Now.Sub(n.node.CreationTimestamp.Time))
		}
		if n.joining {
			call.LookAgainIn(joinGrace - call.Now.Sub(n.node.CreationTimestamp.Time))
			continue
		}
		state.Total++
		if n.pod != nil {
			counted = append(counted, n.pod)
		}
	}
	if len(seen.nodes) == 0 {
		call.Warn("NoNodes", fmt.Sprintf("DaemonSet %q matches no ready node, so its steps test nothing", set.Name))
	}
	rolling := set.Spec.UpdateStrategy.RollingUpdate
	if surges := rolling != nil && rolling.MaxSurge != nil && !slices.Contains([]string{"0", "0%"}, rolling.MaxSurge.String()); surges {
		call.Warn("FieldIgnored", fmt.Sprintf("maxSurge of DaemonSet %q has no effect: each node is without its pod while that is replaced", set.Name))
	}
	seen.held.ReportPods(counted, seen.history, seen.template, "", "")
	if stable := seen.history.Template(call.Rollout.Status.StableRS); call.ReportsUpdate() && stable != nil && !samePlacement(stable, &set.Spec.Template) {
		call.Warn("PlacementChanged", fmt.Sprintf("revision %s of DaemonSet %q changes its nodeSelector, node affinity or tolerations. That cannot be held or undone by an abort: "+
			"Kubernetes at once removes pods from the nodes it excludes and starts new ones on those it adds", state.Revision, set.Name))
	}
}

func (d driver) advance(call *workload.Call, seen observation) error {
	budgets, err := call.LoadBudgets(call.Source)
	if err != nil {
		return err
	}
	moves, proposed, waitingFor, err := planChecked(call, seen, budgets)
	if err != nil {
		return err
	}
	call.Result.Proposed = proposed
	if waitingFor != "" {
		call.Wait(waitingFor)
	}
	if gatesNewPods := call.Settings.GateAbortedPods && workload.HasHoldPolicy(seen.held.Object) && keepsAbortedPodsGated(call); call.Aborting && !gatesNewPods {
		call.Result.Message = strings.TrimPrefix(waitingFor+"; revert the template, because new nodes still start on it", "; ")
	}
	seen, moves, err = confirm(call, seen, budgets, moves)
	if err != nil {
		return err
	}
	if err := recordTakenNodes(call, seen, moves); err != nil {
		return err
	}
	return d.actOnBatch(call, seen, budgets, moves)
}

// actOnBatch may take seconds, so it removes no further pod once the Rollout or the template has changed. That change,
// which may be an abort, brings another call. The first move is always made, so that frequent edits cannot stall an update.
func (d driver) actOnBatch(call *workload.Call, seen observation, budgets workload.Budgets, moves []move) error {
	var firstErr error
	for i, next := range moves {
		if isOvertaken := i > 0 && next.remove && seen.held.IsOutdated(); isOvertaken {
			continue
		}
		// A node that cannot be refilled must not keep the others from their moves.
		err := d.act(call, seen, budgets, next)
		if firstErr = cmp.Or(firstErr, err); err != nil && next.remove {
			break
		}
	}
	return firstErr
}

func newPlanner(call *workload.Call, seen observation, budgets workload.Budgets) planner {
	goal, nodes := *call.Goal, seen.nodes
	updating := goal.StableRevision != goal.NewRevision
	oneWay := call.Result.Workload.CannotRevert && updating
	if call.Aborting {
		// The abort of a one-way update takes no pod, just as a pause does.
		goal.StableUnits, goal.NewUnits, goal.Paused = goal.StableUnits+goal.NewUnits, 0, goal.Paused || oneWay
		if oneWay {
			goal.RestartAt = nil
		}
	}
	// A large DaemonSet at rest is planned for often, and is not worth sorting.
	needsAttention := func(n *nodeState) bool {
		return !n.available() || n.pod.Revision != goal.StableRevision || seen.diversion.NeedsRestart(n.pod)
	}
	if updating || goal.RestartAt != nil || slices.ContainsFunc(nodes, needsAttention) {
		nodes = inUpdateOrder(nodes, call.Settings.CanaryNodeSelector)
		if goal.Permit != nil {
			slices.SortStableFunc(nodes, func(a, b *nodeState) int { return a.rank(goal.Permit) - b.rank(goal.Permit) })
		}
	}
	return planner{nodes: nodes, goal: goal, maxUnavailable: maxUnavailableOf(call, seen.held.Object), budgets: budgets, oneWay: oneWay, diversion: seen.diversion}
}

func maxUnavailableOf(call *workload.Call, set *appsv1.DaemonSet) int {
	limit := api.MaxUnavailable(call.Rollout)
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		limit = cmp.Or(limit, rolling.MaxUnavailable)
	}
	// The API server and our validation refuse a malformed limit; none at all gives 0.
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(limit, intstr.FromInt32(1)), int(call.Result.Workload.Total), true)
	return max(scaled, 1)
}

// confirm returns the moves that a fresh read bears out, with that read. For the others the cache is behind,
// and catching up will bring another call. workload/cache.go explains what is read.
func confirm(call *workload.Call, seen observation, budgets workload.Budgets, moves []move) (observation, []move, error) {
	if len(moves) == 0 || !call.ReadsFromCache() {
		return seen, moves, nil
	}
	live, err := seen.held.Reread()
	if live == nil {
		return seen, nil, err
	}
	seen.held = *live
	podSource, podsCached := call.PodSourceBeforeRemoval(len(seen.pods))
	if podsCached && statusAllows(moves, seen.nodes, live.Object.Status, *call.Goal, maxUnavailableOf(call, live.Object)) {
		return seen, moves, nil
	} else if podsCached {
		return seen, slices.DeleteFunc(moves, move.takesReadyPod), nil
	}
	fresh, err := observePods(call, podSource, seen)
	if err != nil {
		return seen, nil, err
	}
	again, _, _ := newPlanner(call, fresh, budgets).plan()
	return fresh, slices.DeleteFunc(again, func(next move) bool { return !slices.ContainsFunc(moves, next.sameAs) }), nil
}

// statusAllows checks moves that were planned from the cache against the DaemonSet controller's count of ready pods. If
// that is lower than ours, one of the two is behind, as is usual while a large update moves. The moves then stand only
// if they would be within maxUnavailable with the difference down, and if it does not matter which pods those are.
func statusAllows(moves []move, nodes []*nodeState, status appsv1.DaemonSetStatus, goal resourceplugin.Goal, maxUnavailable int) bool {
	inDoubt, down := -int(status.NumberReady), 0
	for _, n := range nodes {
		if n.schedulable && n.pod != nil && n.pod.Ready {
			inDoubt++
		}
		if !n.available() {
			down++
		}
	}
	podsAreAlike := len(goal.Serving) == 0 && goal.Permit == nil
	return inDoubt <= 0 || (podsAreAlike && down+inDoubt+len(moves) <= maxUnavailable)
}

// recordTakenNodes notes on the DaemonSet each recently added node whose running pod is about to be taken. It
// would otherwise pass for a joining node again (see nodes.go). Nodes that are no longer recent are dropped.
func recordTakenNodes(call *workload.Call, seen observation, moves []move) error {
	recorded := takenNodes(seen.held.Object)
	var names []string
	for _, next := range moves {
		if n := next.target; n.recentlyAdded && !n.joining && !slices.Contains(recorded, n.node.Name) {
			names = append(names, n.node.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, n := range inUpdateOrder(seen.nodes, call.Settings.CanaryNodeSelector) {
		if n.recentlyAdded && slices.Contains(recorded, n.node.Name) {
			names = append(names, n.node.Name)
		}
	}
	return seen.held.Annotate(api.TakenNodesAnnotation, strings.Join(names, ","), nil)
}

// PrepareRelease waits until no pod has a scheduling gate of ours, which nothing else would lift.
func (d driver) PrepareRelease(call *workload.Call, held heldSet, history *workload.History) error {
	set := held.Object
	pods, err := call.LoadPods(call.Source, set, d.Describe(set), 0)
	if err != nil {
		return err
	}
	if err := freeAbortedPods(call, pods, history.RevisionOf(&set.Spec.Template)); err != nil {
		return err
	}
	gated, err := d.liftGates(call, set, pods)
	if gated == nil {
		return err
	}
	if gated.terminating != nil {
		// A pod that has outlived its grace period is on a node that has gone away, and may never finish.
		if deadline := gated.terminating.DeletionTimestamp; deadline != nil && call.Now.After(deadline.Add(30*time.Second)) {
			err = call.Remove(gated.pod, nil, nil)
		}
		call.Wait("waiting for " + gated.terminating.WaitingFor())
	} else {
		call.Wait("waiting for the DaemonSet controller to leave pod " + gated.pod.Name + " alone on its node")
	}
	return err
}
