package statefulset

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

type heldSet = workload.Held[*appsv1.StatefulSet]

// mover carries one call from reading the set to acting on it.
type mover struct {
	*workload.Call
	held    heldSet
	history *workload.History
}

func (d driver) Drive(call *workload.Call, held heldSet) error {
	history, err := call.LoadHistory(held.Object, d.Describe(held.Object))
	if err != nil {
		return err
	}
	m := mover{Call: call, held: held, history: history}
	v, err := m.look(call.Source, call.Source)
	if err != nil {
		return err
	}
	m.report(v)
	preview, err := loadPreview(call)
	if err != nil {
		return err
	}
	preview.report()

	state, goal := call.Result.Workload, call.Goal
	switch {
	case state.Revision == "":
		call.Wait(fmt.Sprintf("waiting for the StatefulSet controller to observe StatefulSet %s", held.Object.Name))
		return nil
	case goal == nil:
		return nil
	case !goal.Fits(state):
		call.Wait(fmt.Sprintf("StatefulSet %s has just changed", held.Object.Name))
		return nil
	}
	if goal.StableRevision != goal.NewRevision {
		if err := call.SaveStable(history, goal.StableRevision); err != nil {
			return err
		}
	}
	if err := m.advance(v); err != nil {
		return err
	}
	return preview.follow(held.Object)
}

func (m *mover) look(podSource, budgetSource watch.Source) (view, error) {
	set := m.held.Object
	pods, err := m.LoadPods(podSource, set, workload.Facts{Selector: set.Spec.Selector}, set.Spec.MinReadySeconds)
	if err != nil {
		return view{}, err
	}
	if m.Rollout.Status.StableRS == "" {
		m.history.Prefer(workload.RanBefore(pods, workload.HashOf(set.Status.UpdateRevision), workload.HashOf(set.Status.CurrentRevision)))
	}
	m.history.Canonicalise(pods)
	var budgets workload.Budgets
	if m.Goal != nil {
		budgets, err = m.LoadBudgets(budgetSource)
	}
	return newView(set, pods, m.history, budgets, m.Now), err
}

func (m *mover) report(v view) {
	set, state, stable := m.held.Object, &m.Result.Workload, m.Rollout.Status.StableRS
	state.Total = *set.Spec.Replicas
	state.UsesReplicas = m.Workload.FromTemplate
	state.SideBySide = m.Settings.SideBySide()
	state.CannotRevert = m.Settings.Holds()
	if set.Spec.ServiceName != "" {
		state.ProtectedServices = []string{set.Spec.ServiceName}
	}
	update := workload.HashOf(set.Status.UpdateRevision)
	if isObserved(set) && m.history.Own(update) != nil {
		state.Revision = m.history.Canonical(update)
	}

	var pods []*workload.Pod
	for index, pod := range v.slots {
		// A pod that we have handed to the StatefulSet controller is as good as gone.
		if pod != nil && (v.opening != opening{Partition: index} || pod.Revision != stable) {
			pods = append(pods, pod)
		}
	}
	state.AwaitingRestart = m.AwaitingRestart(pods)
	labelOf := func(hash string) string { return set.Name + "-" + hash }
	state.Groups = workload.Groups(pods, m.history, labelOf, m.history.Canonical(update), stable)
	if stable == "" {
		state.StableRevision = workload.RanBefore(pods, state.Revision, v.current)
	} else if state.Revision != "" && state.Revision != stable && m.history.Template(stable) == nil {
		state.CannotRevert = true
		m.Warn("StableRevisionLost", fmt.Sprintf("StatefulSet %q no longer has revision %s, so an abort can only stop: revert the template to go back", set.Name, stable))
	}
	if m.Settings.Holds() && stable != "" && state.Revision != "" && state.Revision != stable {
		m.warnOfDowngrade(v)
	}
	if limit := workload.MaxUnavailable(m.Rollout); limit != nil && limit.String() != "1" {
		m.Warn("FieldIgnored", "maxUnavailable has no effect: a StatefulSet's pods are always taken one at a time")
	}
}

func (m *mover) warnOfDowngrade(v view) {
	for index := range min(v.opening.Partition, len(v.slots)) {
		if pod := v.running(index); pod != nil && !v.opening.Rescue && v.isAhead(pod, m.Rollout.Status.StableRS) {
			m.Result.Warnings = append(m.Result.Warnings, resourceplugin.Warning{Reason: "DowngradePossible", Lasting: true,
				Message: fmt.Sprintf("pod %s has been updated but is below the partition, so it would come back on revision %s if it were deleted or drained", pod.Name, v.current)})
			return
		}
	}
}

// advance plans from the cache and acts only if a fresh look gives the same plan. If it does not, the cache
// is behind, and catching up will bring another call.
func (m *mover) advance(v view) error {
	next := m.plan(v)
	m.LookAgainIn(next.recheck)
	if next.verb == reached {
		m.Result.Message = next.message
		return nil
	}
	m.Wait(next.message)
	if next.verb == wait {
		return nil
	}
	if m.Source.Hub != nil && (next.verb != reopen || next.opening != closed) {
		podSource, cached := m.PodSourceBeforeRemoval(len(v.slots))
		needsVouching := cached && next.pod != nil && next.pod.Ready
		if needsVouching && !statusVouchesFor(m.held.Object, v) {
			return nil
		}
		// Moving the partition tests the set's generation by itself, so with live pods the set is not read again.
		if cached || next.verb != reopen {
			if same, err := m.held.Reread(); !same || !isObserved(m.held.Object) {
				return err
			}
		}
		budgetSource := m.Source
		if next.verb == reopen {
			budgetSource = m.Source.Live()
		}
		fresh, err := m.look(podSource, budgetSource)
		if err != nil {
			return err
		}
		confirmed := m.plan(fresh)
		if !confirmed.sameAs(next) || (needsVouching && !statusVouchesFor(m.held.Object, fresh)) {
			return nil
		}
		next, v = confirmed, fresh
	}
	return m.perform(next, v)
}

func (m *mover) plan(v view) step {
	return plan(v, *m.Goal, m.Aborting, m.Result.Workload.CannotRevert)
}

// statusVouchesFor reports whether the StatefulSet controller sees no more trouble than our cache does.
func statusVouchesFor(set *appsv1.StatefulSet, v view) bool {
	update, current := set.Status.UpdateRevision, set.Status.CurrentRevision
	// readyReplicas counts pods that are shutting down, and the other two do not.
	return int(set.Status.ReadyReplicas) >= v.count(func(pod *workload.Pod) bool { return pod.Ready }) &&
		int(set.Status.UpdatedReplicas) >= v.count(func(pod *workload.Pod) bool { return pod.Label == update }) &&
		int(set.Status.CurrentReplicas) >= v.count(func(pod *workload.Pod) bool { return pod.Label == current })
}

func (m *mover) perform(next step, v view) error {
	switch next.verb {
	case reopen:
		return next.opening.write(&m.held)
	case remove:
		return m.Remove(next.pod, v.budgets, nil)
	case removeThenReopen:
		if err := m.Remove(next.pod, v.budgets, nil); err != nil {
			return err
		}
		return next.opening.write(&m.held)
	case pinStable:
		return m.pinStable()
	case markLeaving:
		return relabel(m.Call, next.pod, leavingPrefix(v.name))
	default:
		return relabel(m.Call, next.pod, m.held.Object.Name+"-")
	}
}

// pinStable also turns observedGeneration back. The StatefulSet controller then writes the status once more,
// which shows that it has seen the change before any pod is removed.
func (m *mover) pinStable() error {
	set := m.held.Object
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: set.Name, UID: set.UID, Controller: new(true)}
	name, err := m.Restore(m.history, m.Goal.StableRevision, owner)
	if err != nil {
		return err
	}
	return m.held.PatchStatus(map[string]any{"currentRevision": name, "observedGeneration": set.Generation - 1})
}

func (d driver) Unwind(call *workload.Call, held heldSet) (bool, error) {
	set := held.Object
	if !isObserved(set) {
		call.Wait("waiting for the StatefulSet controller to observe StatefulSet " + set.Name)
		return false, nil
	}
	pods, err := call.LoadPods(call.Source, set, d.Describe(set), 0)
	if err != nil {
		return false, err
	}
	for _, pod := range pods {
		if !pod.Leaving && isMarked(pod, set.Name) {
			call.Wait("restoring the revision label of pod " + pod.Name)
			return false, relabel(call, pod, set.Name+"-")
		}
	}
	// A missing pod would come back on the template, which is unapproved unless the update is over.
	complete := len(pods) >= int(*set.Spec.Replicas) || set.Status.CurrentRevision == set.Status.UpdateRevision
	return complete && !slices.ContainsFunc(pods, func(pod *workload.Pod) bool { return pod.Label != set.Status.UpdateRevision }), nil
}

func (driver) RemoveExtras(call *workload.Call) error {
	preview, err := loadPreview(call)
	if err != nil {
		return err
	}
	return preview.remove()
}

// reachedSoFar reports whether nothing in this call has found a reason to wait.
func reachedSoFar(call *workload.Call) bool {
	return call.Result.Phase == resourceplugin.PhaseSuccessful
}
