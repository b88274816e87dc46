package toolkit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// observation is all that a call has read. Its Facts have their defaults, and only a Revision that can be believed.
type observation struct {
	Facts
	call      *workload.Call
	selector  labels.Selector
	revisions revisions
	// leads are all the lead pods. units has one place for each unit that the workload should have, which may be nil.
	leads, units []*workload.Pod
}

func (s *session) workload(seen *observation) *Workload {
	return &Workload{Ctx: s.Ctx, Object: s.object, Kube: s.Kube, Dynamic: s.dynamic, seen: seen}
}

func (s *session) observe(source watch.Source) (*observation, error) {
	facts, err := s.kind.Read(s.workload(nil))
	if err != nil {
		return nil, fmt.Errorf("reading %s %q: %w", s.kind.Kind, s.Workload.Name, err)
	}
	if facts.Selector == nil || facts.Total < 0 {
		return nil, errors.New("the plugin's Read must give a Selector, and a Total that is not negative")
	}
	if err := workload.CheckReplicas(fmt.Sprintf("the size of %s %q", s.kind.Kind, s.Workload.Name), &facts.Total); err != nil {
		return nil, err
	}
	facts.AllPods, facts.LeadOwner = cmp.Or(facts.AllPods, facts.Selector), cmp.Or(facts.LeadOwner, s.object.GetUID())
	seen := &observation{Facts: facts, call: s.Call}
	if seen.selector, err = metav1.LabelSelectorAsSelector(facts.AllPods); err != nil {
		return nil, err
	}
	if seen.revisions, err = s.loadRevisions(source, seen); err != nil {
		return nil, err
	}
	seen.Current = seen.revisions.resolve(facts.Current)
	observed, hasObserved, _ := unstructured.NestedInt64(s.object.Object, "status", "observedGeneration")
	if (hasObserved && observed < s.object.GetGeneration()) || !seen.revisions.mayBeTemplates(facts.Revision) {
		seen.Revision = ""
	}
	if seen.leads, err = s.loadUnits(source, seen, facts.Revision); err != nil {
		return nil, err
	}
	seen.units = place(seen.leads, int(facts.Total), s.kind.Order)
	return seen, nil
}

// loadUnits returns the lead pods, each of which describes its whole unit.
func (s *session) loadUnits(source watch.Source, seen *observation, newRevision string) (leads []*workload.Pod, err error) {
	found, err := watch.AllPods.List(s.Ctx, source, s.Rollout.Namespace, seen.selector)
	if err != nil {
		return nil, err
	}
	followers := map[string][]*workload.Pod{}
	for _, pod := range s.Assess(found, seen.MinReadySeconds) {
		pod.Revision = s.revisionOf(pod)
		// Only its owner tells a lead from a pod that happens to have the same labels, as one of an Experiment may.
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.UID == seen.LeadOwner && s.mayLead(seen, pod) {
			leads = append(leads, pod)
		} else if unit, labelled := pod.Labels[s.kind.UnitLabel]; labelled {
			followers[unit] = append(followers[unit], pod)
		}
	}
	if s.kind.UnitLabel == "" {
		s.MarkUnsteady(leads, newRevision)
		return leads, nil
	}
	for _, lead := range leads {
		lead.Unit = &workload.Unit{Followers: followers[lead.Labels[s.kind.UnitLabel]]}
		slices.SortFunc(lead.Unit.Followers, byName)
	}
	s.MarkUnsteady(leads, newRevision)
	if seen.Size == nil {
		return nil, errors.New("the plugin's Read must give a Size, since its Kind has a UnitLabel")
	}
	for _, lead := range leads {
		lead.SumUp(seen.Size(lead.Pod))
	}
	return leads, nil
}

func (s *session) mayLead(seen *observation, pod *workload.Pod) bool {
	if seen.Selector == seen.AllPods {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(seen.Selector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// revisionOf sees through the label that PinStatefulSet may have changed.
func (s *session) revisionOf(pod *workload.Pod) string {
	revision := pod.Labels[s.kind.RevisionLabel]
	if original := labelToRestore(pod); original != "" && revision == pod.Label {
		return original
	}
	return revision
}

// byName puts "web-9" before "web-10".
func byName(a, b *workload.Pod) int {
	return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
}

// place gives each unit its place. Those that are left over are being scaled away, or have been replaced.
func place(leads []*workload.Pod, total int, order Order) []*workload.Pod {
	if order != Unnumbered {
		units, _ := planning.ByOrdinal(leads, 0, total)
		return units
	}
	leads = slices.SortedFunc(slices.Values(leads), byName)
	running := slices.DeleteFunc(slices.Clone(leads), func(lead *workload.Pod) bool { return lead.Terminating })
	// Nothing says which of too many units will go, so all of them count.
	units := make([]*workload.Pod, max(total, len(running)))
	copy(units[copy(units, running):], slices.DeleteFunc(leads, func(lead *workload.Pod) bool { return !lead.Terminating }))
	return units
}

func (s *session) report(seen *observation) error {
	selector := seen.selector.String()
	s.Watch(watch.AllPods.Matching(selector), watch.Revisions.Matching(selector), watch.Budgets.Matching(""))
	s.Watch(seen.Watches...)
	s.Result.Warnings, s.Result.Invalid = append(s.Result.Warnings, seen.Warnings...), cmp.Or(s.Result.Invalid, seen.Invalid)
	s.Result.Workload = resourceplugin.WorkloadState{
		UID: string(s.object.GetUID()), Generation: s.object.GetGeneration(), Total: seen.Total, Revision: seen.Revision,
		Checkpoint: new(s.object.GetAnnotations()[api.CheckpointAnnotation]), Selector: seen.Selector, ProtectedServices: seen.ProtectedServices,
		UnitsArePods: true, ObeysPermit: s.kind.Order != Partitioned,
		Layout: &resourceplugin.Layout{Templates: s.kind.Templates, PodSelector: selector, UnitLabel: s.kind.UnitLabel, RevisionLabel: s.kind.RevisionLabel},
	}
	units := slices.DeleteFunc(slices.Clone(seen.units), func(unit *workload.Pod) bool { return unit == nil })
	if i := slices.IndexFunc(units, func(unit *workload.Pod) bool { return unit.Revision == "" }); i >= 0 {
		return fmt.Errorf("pod %s lacks the label %s, which should name its revision", units[i].Name, s.kind.RevisionLabel)
	}
	s.ReportUnits(units, seen.Revision, seen.Current, func(revision, _ string) (map[string]string, *corev1.PodTemplateSpec) {
		return map[string]string{s.kind.RevisionLabel: revision}, seen.revisions.templateOfUnit(revision)
	})
	stable := s.Rollout.Status.StableRS
	s.ReportWayBack(s.kind.Kind, !seen.revisions.areKept() || seen.revisions.data(stable) != nil)
	if field := seen.revisions.changedUnheldField(stable); field != "" && s.ReportsUpdate() {
		s.Result.Workload.CannotRevert = true
		s.WarnLasting("ChangeEscapesHold", fmt.Sprintf("%s of %s %q has changed, which no hold covers: a unit that is lost comes back with the new value, "+
			"whatever its revision, and an abort can only stop. Revert the change to go back", field, s.kind.Kind, s.Workload.Name))
	}
	s.WarnOfStrategyLimit(s.kind.Kind)
	return nil
}
