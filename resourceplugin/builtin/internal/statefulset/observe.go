package statefulset

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

// snapshot is all that the planner knows about a set.
type snapshot struct {
	name string
	// pods has the pod of each index, or nil. An index is an ordinal less spec.ordinals.start.
	// surplus are the pods that scaling down will remove.
	pods         planning.Units
	surplus      []*workload.Pod
	firstOrdinal int
	parallel     bool
	// maxUnavailable is how many pods may be down at once. Less than 1 counts as 1.
	maxUnavailable int
	strategy       strategy
	// current is the revision that a pod below the partition comes back on, and updateLabel the label of one above.
	current, updateLabel string
	// stable is the Rollout's stable revision, and template the revision of the set's template.
	stable, template string
	// number is a revision's place in the set's history, or 0. canPin says whether the set has it, or we a copy.
	number func(revision string) int64
	canPin func(revision string) bool
	// countedAsUpdated is how many pods the StatefulSet controller believes have updateLabel.
	countedAsUpdated int
	// budgets are read only for a plan.
	budgets workload.Budgets
	now     time.Time
	// diversion says what stable pods are to read. pinIsOutdated says that one made from the current revision would not.
	diversion     restore.Diversion
	pinIsOutdated bool
}

func newSnapshot(set *appsv1.StatefulSet, pods []*workload.Pod, history *workload.History, now time.Time) snapshot {
	s := snapshot{
		name:             set.Name,
		parallel:         set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement,
		current:          history.Canonical(workload.HashOf(set.Status.CurrentRevision)),
		updateLabel:      set.Status.UpdateRevision,
		countedAsUpdated: int(set.Status.UpdatedReplicas),
		template:         history.Canonical(workload.HashOf(set.Status.UpdateRevision)),
		number:           history.Number,
		canPin:           func(revision string) bool { return history.Stored(revision) != nil },
		strategy:         strategyOf(set),
		now:              now,
	}
	if !isObserved(set) {
		s.template = history.Canonical(history.RevisionOf(&set.Spec.Template))
	}
	// The StatefulSet controller starts a new set on its template.
	s.current = cmp.Or(s.current, s.template)
	if set.Spec.Ordinals != nil {
		s.firstOrdinal = int(set.Spec.Ordinals.Start)
	}
	s.pods, s.surplus = planning.ByOrdinal(pods, s.firstOrdinal, int(*set.Spec.Replicas))
	return s
}

// forPlanning is the part that the rules of every plugin go by.
func (s snapshot) forPlanning() planning.Snapshot {
	return planning.Snapshot{
		Units: s.pods, Current: s.current, Partition: s.strategy.Partition, InOrder: !s.parallel, MaxUnavailable: s.maxUnavailable,
		Budgets: s.budgets, Now: s.now, NeedsRestart: s.diversion.NeedsRestart,
		NameOf: func(index int) string { return fmt.Sprintf("pod %s-%d", s.name, s.firstOrdinal+index) },
	}
}

// comesBackOn is the revision that the StatefulSet controller would create the pod at an index on.
func (s snapshot) comesBackOn(index int) string {
	if index >= s.strategy.Partition {
		return s.template
	}
	return s.current
}

// isObserved reports whether the status describes the latest spec.
func isObserved(set *appsv1.StatefulSet) bool {
	return set.Status.ObservedGeneration >= set.Generation && set.Status.UpdateRevision != ""
}

// observation is all that a call has read: the planner's snapshot, and the objects that acting needs.
type observation struct {
	snapshot
	held    heldSet
	history *workload.History
	allPods []*workload.Pod
}

func (o observation) selector() labels.Selector {
	return workload.Facts{Selector: o.held.Object.Spec.Selector}.PodSelector()
}

// withDiversion returns a copy that also knows what the stable pods are to read.
func (o observation) withDiversion(diversion restore.Diversion) observation {
	o.diversion, o.pinIsOutdated = diversion, pinIsOutdated(o.held.Object, o.history, o.stable, diversion)
	return o
}

// followConfig keeps the copies of config.restore up to date.
func followConfig(call *workload.Call, seen observation) (observation, error) {
	diversion, err := restore.Follow(call, restore.Workload{Kind: "StatefulSet", Object: seen.held.Object, Selector: seen.selector(), History: seen.history, Pods: seen.allPods})
	return seen.withDiversion(diversion), err
}

func observe(call *workload.Call, held heldSet, history *workload.History, podSource watch.Source) (observation, error) {
	set := held.Object
	pods, err := call.LoadPods(podSource, set, workload.Facts{Selector: set.Spec.Selector}, set.Spec.MinReadySeconds)
	if err != nil {
		return observation{}, err
	}
	stable := call.NameRevisions(history, pods, workload.HashOf(set.Status.UpdateRevision), workload.HashOf(set.Status.CurrentRevision))
	call.MarkUnsteady(pods, history.Canonical(workload.HashOf(set.Status.UpdateRevision)))
	s := newSnapshot(set, pods, history, call.Now)
	s.stable = stable
	if s.parallel {
		s.maxUnavailable = call.Settings.MostUnavailable(len(s.pods))
	}
	return observation{s, held, history, pods}, nil
}

// report fills in the call's description of the workload, and its warnings.
func report(call *workload.Call, seen observation) {
	set, state, stable := seen.held.Object, &call.Result.Workload, call.Rollout.Status.StableRS
	state.Total = *set.Spec.Replicas
	state.UsesReplicas = call.Workload.FromTemplate
	state.SideBySide = call.Settings.SideBySide()
	if set.Spec.ServiceName != "" {
		state.ProtectedServices = []string{set.Spec.ServiceName}
	}
	update := workload.HashOf(set.Status.UpdateRevision)
	if isObserved(set) && seen.history.Own(update) != nil {
		state.Revision = seen.history.Canonical(update)
	}
	var pods []*workload.Pod
	for index, pod := range seen.pods {
		// The StatefulSet controller is about to delete a stable pod that we have lowered the partition to.
		aboutToGo := pod != nil && pod.Revision == stable && seen.strategy == strategy{Partition: index}
		if pod != nil && !aboutToGo {
			pods = append(pods, pod)
		}
	}
	seen.held.ReportPods(pods, seen.history, update, seen.current, set.Name+"-")
	if call.Settings.OneWay() && call.ReportsUpdate() {
		warnOfLostPods(call, seen.snapshot)
	}
	call.WarnOfStrategyLimit("StatefulSet")
	if !seen.parallel && call.Settings.MostUnavailable(len(seen.pods)) > 1 {
		call.Warn("FieldIgnored", "config.maxUnavailable has no effect: with podManagementPolicy OrderedReady, Kubernetes creates pods one at a time, so they are taken one at a time")
	}
}

// warnOfLostPods names a pod of a one-way update that would not come back on the revision it has.
func warnOfLostPods(call *workload.Call, s snapshot) {
	below := min(s.strategy.Partition, len(s.pods))
	if ahead := s.lowestAhead(0); ahead < below {
		call.WarnLasting("DowngradePossible", fmt.Sprintf("pod %s has been updated but is below the partition, so it would come back on revision %s if it were deleted or drained", s.pods[ahead].Name, s.current))
		return
	}
	for index := range below {
		if pod := s.pods.Running(index); pod != nil && s.isNewer(s.current, pod.Revision) {
			call.WarnLasting("UpgradePossible", fmt.Sprintf("pod %s would come back on revision %s if it were deleted or drained, because that keeps an updated pod from being downgraded", pod.Name, s.current))
			return
		}
	}
}
