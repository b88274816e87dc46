// One call goes through these stages, each of which hands a value to the next:
//
//	observe  reads the set's pods (observe.go)
//	report   tells the reconciler what was read (observe.go)
//	plan     chooses one move, and touches nothing (plan.go)
//	check    keeps a ready pod whose replacement could not start (preflight.go)
//	confirm  checks that move against a fresh read, since the cache may be behind
//	act      makes the move

package statefulset

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/prepull"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

type heldSet = workload.Held[*appsv1.StatefulSet]

func (driver) Drive(call *workload.Call, held heldSet, history *workload.History) error {
	if err := recordOneWay(call, &held); err != nil {
		return err
	}
	prepull.Watch(call, "StatefulSet")
	seen, preview, err := observeAndReport(call, held, history)
	if err != nil {
		return err
	}
	return held.PursueGoal(history, "StatefulSet "+held.Object.Name+" has just changed", func() error {
		deleteUnusedDerived(call, seen)
		if err := advance(call, seen); err != nil {
			return err
		}
		return preview.follow(held.Object)
	})
}

// observeAndReport is what a call and a rehearsal have in common.
func observeAndReport(call *workload.Call, held heldSet, history *workload.History) (observation, *preview, error) {
	seen, err := observe(call, held, history, call.Source)
	if err != nil {
		return seen, nil, err
	}
	report(call, seen)
	preview, err := observePreview(call)
	if err != nil {
		return seen, nil, err
	}
	preview.report()
	seen, err = followConfig(call, seen)
	return seen, preview, err
}

func advance(call *workload.Call, seen observation) (err error) {
	if seen.budgets, err = call.LoadBudgets(call.Source); err != nil {
		return err
	}
	next, err := planChecked(call, seen)
	if err != nil {
		return err
	}
	call.LookAgainIn(next.recheck)
	call.Result.Proposed = next.proposed
	if next.action == done {
		call.Result.Message = next.message
		return nil
	}
	call.Wait(next.message)
	if next.action == wait {
		return nil
	}
	seen, confirmed, err := confirm(call, seen, next)
	if confirmed == nil {
		return err
	}
	return act(call, seen, *confirmed)
}

func planFor(call *workload.Call, seen observation) move {
	return plan(seen.snapshot, *call.Goal, call.Aborting, call.Result.Workload.CannotRevert)
}

// confirm observes and plans again, and returns the results if the move is the same. Otherwise it returns no
// move: the cache is behind, and catching up will bring another call. workload/cache.go explains what is read.
func confirm(call *workload.Call, seen observation, next move) (observation, *move, error) {
	setsStrategy := next.action == setStrategy
	// A pause closes the partition to spare a pod. If that one has gone already, it would come back old and be taken twice.
	mayCloseTooLate := call.Goal.Paused && !call.Aborting
	if onlyCloses := setsStrategy && next.strategy == closed && !mayCloseTooLate; onlyCloses || !call.ReadsFromCache() {
		return seen, &next, nil
	}
	podSource, podsCached := call.PodSourceBeforeRemoval(len(seen.pods))
	// Kubernetes deletes a pod that the partition has passed whether or not it has come up since we looked, and no
	// status shows that a pod is still down. Such moves are rare, so the pods are listed however many there are.
	if mayPassDownPods := setsStrategy && next.pod == nil; mayPassDownPods {
		podSource, podsCached = call.Source.Live(), false
	}
	needsStatusCheck := podsCached && next.pod != nil && next.pod.Ready
	if needsStatusCheck && !statusConfirmsCache(seen) {
		return seen, nil, nil
	}
	// Writing the strategy tests the set's generation by itself, so with live pods the set is not read again.
	if podsCached || !setsStrategy {
		live, err := seen.held.Reread()
		if live == nil || !isObserved(live.Object) {
			return seen, nil, err
		}
		seen.held = *live
	}
	// The API server checks the budgets on an eviction, but not when the partition is lowered.
	loadBudgets := func() (workload.Budgets, error) { return call.LoadBudgets(call.Source) }
	if setsStrategy {
		loadBudgets = call.RereadBudgets()
	}
	fresh, podsErr := observe(call, seen.held, seen.history, podSource)
	budgets, budgetsErr := loadBudgets()
	if err := cmp.Or(podsErr, budgetsErr); err != nil {
		return seen, nil, err
	}
	fresh.budgets = budgets
	fresh = fresh.withDiversion(seen.diversion)
	again := planFor(call, fresh)
	if !again.sameAs(next) || (needsStatusCheck && !statusConfirmsCache(fresh)) {
		return seen, nil, nil
	}
	return fresh, &again, nil
}

// statusConfirmsCache reports whether the StatefulSet controller counts at least as many ready, updated and
// current pods as our cache shows.
func statusConfirmsCache(seen observation) bool {
	status := seen.held.Object.Status
	// readyReplicas counts pods that are shutting down, and the other two do not.
	return int(status.ReadyReplicas) >= seen.pods.Count(func(pod *workload.Pod) bool { return pod.Ready }) &&
		int(status.UpdatedReplicas) >= seen.pods.Count(func(pod *workload.Pod) bool { return pod.Label == status.UpdateRevision }) &&
		int(status.CurrentReplicas) >= seen.pods.Count(func(pod *workload.Pod) bool { return pod.Label == status.CurrentRevision })
}

func act(call *workload.Call, seen observation, next move) error {
	switch next.action {
	case setStrategy:
		return next.strategy.write(call, &seen.held)
	case removePod:
		return call.Remove(next.pod, seen.budgets, nil)
	case evictThenSetStrategy:
		if err := call.Remove(next.pod, seen.budgets, nil); err != nil {
			return err
		}
		return next.strategy.write(call, &seen.held)
	case pinRevision:
		return writePin(call, &seen.held, seen, next.revision)
	case relabelPod:
		return relabel(call, seen, next.pod)
	default:
		return setLabelPrefix(call, next.pod, seen.name+"-")
	}
}

func writePin(call *workload.Call, held *heldSet, seen observation, revision string) error {
	name, err := revisionToPin(call, seen, revision)
	if err != nil {
		return err
	}
	return held.PatchStatus(workload.PinStatus(held.Object, name))
}

// HoldOneWay implements workload.OneWayHolder.
func (d driver) HoldOneWay(call *workload.Call, held *heldSet, templateChanges bool) (bool, error) {
	set := held.Object
	history, err := call.LoadHistory(set, d.Describe(set))
	if err != nil {
		return false, err
	}
	seen, err := observe(call, *held, history, call.Source.Live())
	if err != nil {
		return false, err
	}
	next := seen.holdOneWay(templateChanges)
	pinMayBeUnseen := set.Status.CurrentRevision != "" && seen.current != seen.stable
	reliesOnPin := next.action == pinRevision || (pinMayBeUnseen && next.strategy != seen.strategy)
	switch {
	case !isObserved(set) && reliesOnPin:
		return false, nil
	case next.action == pinRevision:
		return false, writePin(call, held, seen, next.revision)
	case next.strategy == seen.strategy && holdStateOf(set) == workload.HoldIntact:
		return true, nil
	}
	return true, next.strategy.write(call, held)
}

// PrepareRelease ends what nothing else would: it restores the label of a relabelled pod, and takes back a pin that
// points forward for a broken pod.
func (d driver) PrepareRelease(call *workload.Call, held heldSet, history *workload.History) error {
	set := held.Object
	if !isObserved(set) {
		held.WaitForController()
		return nil
	}
	pods, err := call.LoadPods(call.Source, set, d.Describe(set), 0)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if !pod.Terminating && pod.IsRelabelled(set.Name) {
			call.Wait("restoring the revision label of pod " + pod.Name)
			return setLabelPrefix(call, pod, set.Name+"-")
		}
	}
	stable := call.Rollout.Status.StableRS
	isStable := func(pod *workload.Pod) bool { return !pod.Terminating && pod.Revision == stable }
	pinnedForward := history.Own(stable) != nil && history.Canonical(workload.HashOf(set.Status.CurrentRevision)) != stable
	if !pinnedForward || call.Settings.OneWay() || !slices.ContainsFunc(pods, isStable) {
		return nil
	}
	call.Wait(pinTo(stable).message)
	seen, err := followConfig(call, observation{snapshot: snapshot{stable: stable}, held: held, history: history, allPods: pods})
	if err != nil {
		return err
	}
	return writePin(call, &held, seen, stable)
}

func (d driver) RemoveExtras(call *workload.Call) error {
	preview, err := observePreview(call)
	if err != nil {
		return err
	}
	return errors.Join(preview.remove(), prepull.Remove(call, "StatefulSet"), restore.Release(call, d))
}

func (driver) RemovePullPods(call *workload.Call) error { return prepull.Remove(call, "StatefulSet") }
