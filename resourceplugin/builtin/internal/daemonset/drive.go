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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

type heldSet = workload.Held[*appsv1.DaemonSet]

// mover carries one call from reading the set to acting on it.
type mover struct {
	*workload.Call
	held    heldSet
	history *workload.History
	retries *flowcontrol.Backoff
	nodes   []*corev1.Node
	// template is the revision that the template asks for, or "" if the controller has not recorded it yet.
	template string
}

func (d driver) Drive(call *workload.Call, held heldSet) error {
	set := held.Object
	history, err := call.LoadHistory(set, d.Describe(set))
	if err != nil {
		return err
	}
	m := mover{Call: call, held: held, history: history, retries: d.retries, template: history.Holding(&set.Spec.Template)}
	m.nodes, err = watch.Nodes.List(call.Ctx, call.Source, "", labels.Everything())
	if apierrors.IsForbidden(err) {
		return workload.Invalidf("DaemonSet %q needs the controller to list and watch nodes: give its service account a ClusterRole that allows that", set.Name)
	} else if err != nil {
		return err
	}
	call.Watch(watch.Nodes.Matching(""))
	pods, slots, err := m.look(call.Source)
	if err != nil {
		return err
	}
	m.report(slots)
	if _, err := d.ungate(call, set, pods); err != nil {
		return err
	}

	state, goal := call.Result.Workload, call.Goal
	switch {
	case state.Revision == "":
		call.Wait("waiting for the DaemonSet controller to observe DaemonSet " + set.Name)
		return nil
	case goal == nil:
		return nil
	case !goal.Fits(state):
		call.Wait(fmt.Sprintf("DaemonSet %s or its nodes have just changed", set.Name))
		return nil
	case goal.StableRevision != goal.NewRevision:
		if err := call.SaveStable(history, goal.StableRevision); err != nil {
			return err
		}
	}
	return m.advance(slots, len(pods))
}

func (m *mover) look(podSource watch.Source) ([]*workload.Pod, []*slot, error) {
	set, status := m.held.Object, m.Rollout.Status
	pods, err := m.LoadPods(podSource, set, workload.Facts{Selector: set.Spec.Selector}, set.Spec.MinReadySeconds)
	if err != nil {
		return nil, nil, err
	}
	stable := status.StableRS
	if stable == "" {
		stable = workload.RanBefore(pods, m.template, "")
		m.history.Prefer(stable)
	}
	m.history.Canonicalise(pods)
	template := m.history.Canonical(m.template)
	c := census{set: set, history: m.history, stable: stable, template: template, updating: stable != template && !status.Abort, now: m.Now}
	return pods, c.slots(m.nodes, pods), nil
}

func (m *mover) report(slots []*slot) {
	set, state, stable := m.held.Object, &m.Result.Workload, m.Rollout.Status.StableRS
	if set.Status.ObservedGeneration >= set.Generation {
		state.Revision = m.history.Canonical(m.template)
	}
	counted := make([]*workload.Pod, 0, len(slots))
	for _, s := range slots {
		if s.binding {
			m.LookAgainIn(bindGrace - m.Now.Sub(s.pod.CreationTimestamp.Time))
		}
		if s.joining {
			m.LookAgainIn(joinGrace - m.Now.Sub(s.node.CreationTimestamp.Time))
			continue
		}
		if state.Total++; s.pod != nil {
			counted = append(counted, s.pod)
		}
	}
	state.Groups = workload.Groups(counted, m.history, func(hash string) string { return hash }, m.history.Canonical(m.template), stable)
	state.AwaitingRestart = m.AwaitingRestart(counted)
	state.CannotRevert = m.Settings.Holds()
	if len(slots) == 0 {
		m.Warn("NoNodes", fmt.Sprintf("DaemonSet %q matches no ready node, so its steps test nothing", set.Name))
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.MaxSurge != nil && !slices.Contains([]string{"0", "0%"}, rolling.MaxSurge.String()) {
		m.Warn("FieldIgnored", fmt.Sprintf("maxSurge of DaemonSet %q has no effect: each node is without its pod while that is replaced", set.Name))
	}

	if stable == "" {
		state.StableRevision = workload.RanBefore(counted, state.Revision, "")
	} else if state.Revision == "" || state.Revision == stable {
		return
	} else if template := m.history.Template(stable); template == nil {
		state.CannotRevert = true
		m.Warn("StableRevisionLost", fmt.Sprintf("DaemonSet %q no longer has revision %s, so an abort can only stop: revert the template to go back", set.Name, stable))
	} else if !samePlacement(template, &set.Spec.Template) {
		m.Warn("PlacementChanged", fmt.Sprintf("revision %s of DaemonSet %q changes its nodeSelector, node affinity or tolerations. That cannot be held or undone by an abort: "+
			"Kubernetes at once removes pods from the nodes it excludes and starts new ones on those it adds", state.Revision, set.Name))
	}
}

func (m *mover) planner(slots []*slot, budgets workload.Budgets) planner {
	goal := *m.Goal
	oneWay := m.Result.Workload.CannotRevert && goal.StableRevision != goal.NewRevision
	if m.Aborting {
		goal.StableUnits, goal.NewUnits, goal.Paused = goal.StableUnits+goal.NewUnits, 0, oneWay
		if oneWay {
			goal.RestartAt = nil
		}
	}
	limit := workload.MaxUnavailable(m.Rollout)
	if rolling := m.held.Object.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		limit = cmp.Or(limit, rolling.MaxUnavailable)
	}
	// The API server and our validation refuse a malformed limit; none at all gives 0.
	maxUnavailable, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(limit, intstr.FromInt32(1)), int(m.Result.Workload.Total), true)
	// A large fleet at rest is looked at often, and is not worth sorting.
	unsettled := func(s *slot) bool { return !s.available() || s.pod.Revision != goal.StableRevision }
	if goal.StableRevision != goal.NewRevision || goal.RestartAt != nil || slices.ContainsFunc(slots, unsettled) {
		slots = inOrder(slots, m.Settings.CanaryNodeSelector)
	}
	return planner{slots: slots, goal: goal, maxUnavailable: max(maxUnavailable, 1), budgets: budgets, oneWay: oneWay}
}

// advance plans from the cache and makes only the moves that a fresh look also plans.
func (m *mover) advance(slots []*slot, podCount int) error {
	budgets, err := m.LoadBudgets(m.Source)
	if err != nil {
		return err
	}
	moves, awaited := m.planner(slots, budgets).plan()
	if awaited != "" {
		m.Wait(awaited)
	}
	if m.Aborting {
		m.Result.Message = strings.TrimPrefix(awaited+"; revert the template, because new nodes still start on it", "; ")
	}
	if len(moves) > 0 && m.Source.Hub != nil {
		if same, err := m.held.Reread(); !same {
			return err
		}
		podSource, cached := m.PodSourceBeforeRemoval(podCount)
		if !cached {
			if _, slots, err = m.look(podSource); err != nil {
				return err
			}
			confirmed, _ := m.planner(slots, budgets).plan()
			moves = slices.DeleteFunc(confirmed, func(c move) bool { return !slices.ContainsFunc(moves, c.sameAs) })
		} else if !statusVouchesFor(m.held.Object, slots) {
			moves = slices.DeleteFunc(moves, func(next move) bool { return next.remove && next.slot.pod.Ready })
		}
	}
	if err := m.recordYoungNodes(moves, slots); err != nil {
		return err
	}
	for _, next := range moves {
		if err := m.perform(next, budgets); err != nil {
			return err
		}
	}
	return nil
}

// statusVouchesFor reports whether the DaemonSet controller sees no more trouble than our cache does.
func statusVouchesFor(set *appsv1.DaemonSet, slots []*slot) bool {
	var ready int32
	for _, s := range slots {
		if s.schedulable && s.pod != nil && s.pod.Ready {
			ready++
		}
	}
	return set.Status.NumberReady >= ready
}

// recordYoungNodes notes a young node before its running pod is taken. It would otherwise pass for one that
// is still joining, and its downtime would not count against the budget.
func (m *mover) recordYoungNodes(moves []move, slots []*slot) error {
	recorded := strings.Split(m.held.Object.Annotations[api.TakenNodesAnnotation], ",")
	var added []string
	for _, next := range moves {
		if s := next.slot; s.young && !s.joining && !slices.Contains(recorded, s.node.Name) {
			added = append(added, s.node.Name)
		}
	}
	if len(added) == 0 {
		return nil
	}
	for _, s := range slots {
		if s.young && slices.Contains(recorded, s.node.Name) {
			added = append(added, s.node.Name)
		}
	}
	return m.held.Annotate(api.TakenNodesAnnotation, strings.Join(added, ","), nil)
}

func (m *mover) perform(next move, budgets workload.Budgets) error {
	s, stable := next.slot, m.Goal.StableRevision
	if !next.putStable {
		return m.Remove(s.pod, budgets, nil)
	}
	template := m.history.Template(stable)
	if template == nil {
		return nil
	}
	pod := stablePod(m.held.Object, template, stable, s)
	if !next.remove || pod.Spec.NodeName != "" {
		return m.Once("create/"+pod.Name, func() error { return createPod(m.Call, pod, metav1.CreateOptions{}) })
	}

	attempt := string(m.held.Object.UID) + "/" + m.Goal.NewRevision + "/" + s.node.Name
	if m.retries.GC(); !s.pod.Ready && m.retries.IsInBackOffSinceUpdate(attempt, m.Now) {
		m.LookAgainIn(time.Second)
		return nil
	}
	// If the stable pod would be refused, the node is better off with the one it has.
	if err := createPod(m.Call, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
		return err
	}
	var gracePeriod *int64
	if own := s.pod.Spec.TerminationGracePeriodSeconds; own != nil && *own < 2 {
		// Without one the pod vanishes at once, and the DaemonSet controller gets there first.
		gracePeriod = new(int64(2))
	}
	if err := m.Remove(s.pod, budgets, gracePeriod); err != nil {
		return err
	}
	m.retries.Next(attempt, m.Now)
	return m.Once("create/"+pod.Name, func() error { return createPod(m.Call, pod, metav1.CreateOptions{}) })
}

// Mend releases the stable pods that are waiting to start, so that a mistake in the Rollout leaves no node without its daemon.
func (d driver) Mend(call *workload.Call, held heldSet) error {
	facts := d.Describe(held.Object)
	call.Watch(watch.RevisionPods.Matching(facts.PodSelector().String()))
	pods, err := call.LoadPods(call.Source, held.Object, facts, 0)
	if err == nil {
		_, err = d.ungate(call, held.Object, pods)
	}
	return err
}

func (d driver) Unwind(call *workload.Call, held heldSet) (bool, error) {
	set := held.Object
	history, err := call.LoadHistory(set, d.Describe(set))
	if err != nil {
		return false, err
	}
	pods, err := call.LoadPods(call.Source, set, d.Describe(set), 0)
	if err != nil {
		return false, err
	}
	waiting, err := d.ungate(call, set, pods)
	if err != nil {
		return false, err
	}
	if waiting != nil && waiting.leaving != nil {
		// A pod that has outlived its grace period is on a node that has gone away, and may never finish.
		if deadline := waiting.leaving.DeletionTimestamp; deadline != nil && call.Now.After(deadline.Add(30*time.Second)) {
			err = call.Remove(waiting.pod, nil, nil)
		}
		call.Wait("waiting for " + waiting.leaving.Awaited())
	} else if waiting != nil {
		call.Wait("waiting for the DaemonSet controller to leave pod " + waiting.pod.Name + " alone on its node")
	}
	template := history.Holding(&set.Spec.Template)
	return !slices.ContainsFunc(pods, func(pod *workload.Pod) bool { return pod.Revision != template }), err
}
