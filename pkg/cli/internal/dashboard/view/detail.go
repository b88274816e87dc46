package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// Summary returns the Rollout's row.
func (f Facts) Summary() Summary {
	summary := Summary{Namespace: f.Rollout.Namespace, Name: f.Rollout.Name, Workload: f.Workload, Strategy: "canary", Situation: f.situation(),
		Steps: len(f.canarySteps()), Desired: f.Desired, Ready: f.Rollout.Status.ReadyReplicas, Updated: f.updated()}
	if f.Rollout.Spec.Strategy.BlueGreen != nil {
		summary.Strategy = "blue-green"
	}
	if f.currentStep() != nil {
		summary.Step = f.stepIndex() + 1
	}
	return summary
}

// Detail returns the Rollout's page.
func (f Facts) Detail() Detail {
	return Detail{
		Summary: f.Summary(), Offers: f.offers(), Steps: f.steps(), Pods: f.tiles(), Containers: f.containers(),
		Changes: f.changes(Member.stableTemplates, Member.currentTemplates), Traffic: f.traffic(), Checks: f.checks(), Budgets: f.budgets(),
		Warnings: f.warnings(), Analyses: f.analyses(), Events: f.events(), Revisions: f.revisions(), Gaps: f.gaps(),
	}
}

func (f Facts) gaps() Gaps {
	gaps := f.Gaps
	lacksTemplate := func(m Member) bool { return !m.NotHeld && (len(m.Templates) == 0 || len(m.stableTemplates()) == 0) }
	switch i := slices.IndexFunc(f.Members, lacksTemplate); {
	case len(f.Members) == 0:
		gaps.Changes = "The templates cannot be read."
	case i < 0:
	case len(f.Members[i].Templates) == 0:
		gaps.Changes = "No pod template of " + cmp.Or(f.Members[i].Name, "the workload") + " is known, so there is nothing to compare."
	default:
		gaps.Changes = "The stable template of " + f.Members[i].Name + " is not known, so there is nothing to compare."
	}
	return gaps
}

// containers has each name once, with init containers last.
func (f Facts) containers() (containers []Container) {
	seen := sets.New[string]()
	for _, member := range f.Members {
		for _, template := range member.Templates {
			for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
				if !seen.Has(container.Name) {
					seen.Insert(container.Name)
					containers = append(containers, Container{container.Name, container.Image})
				}
			}
		}
	}
	return containers
}

// changes compares two versions of each member that has both.
func (f Facts) changes(from, to func(Member) []corev1.PodTemplateSpec) (changes []Change) {
	for _, member := range f.Members {
		if before, after := from(member), to(member); len(before) > 0 && len(after) > 0 {
			if lines := difference(before, after); lines != nil {
				changes = append(changes, Change{member.Name, lines})
			}
		}
	}
	return changes
}

func (f Facts) traffic() (traffic Traffic) {
	main, trial := f.Rollout.Services()
	mainRole, trialRole := "stable", "canary"
	switch status := f.Rollout.Status; {
	case f.Rollout.Spec.Strategy.BlueGreen != nil:
		mainRole, trialRole = "active", "preview"
		if traffic.Explanation = "The active Service switches all at once."; f.isUpdating() && status.BlueGreen.ActiveSelector == status.CurrentPodHash {
			traffic.Percent = 100
		}
	case f.hasRouter():
		traffic.Explanation = "The weight that the router has been given."
		if weights := status.Canary.Weights; weights != nil {
			if traffic.Percent = f.percent(weights.Canary.Weight); weights.Verified != nil && !*weights.Verified {
				traffic.Explanation += " It has not confirmed it yet."
			}
		}
	default:
		traffic.Explanation, traffic.Percent = "With no router, this is the new revision's share of the ready "+f.unit()+"s.", f.shareOfReadyPods()
	}
	for _, name := range main {
		traffic.Services = append(traffic.Services, Service{name, mainRole})
	}
	for _, name := range trial {
		traffic.Services = append(traffic.Services, Service{name, trialRole})
	}
	return traffic
}

func (f Facts) shareOfReadyPods() float64 {
	var fresh, ready int32
	for _, pod := range f.Pods {
		if health, _ := healthOf(pod.Pod); health == Ready {
			if ready++; pod.Side == New {
				fresh++
			}
		}
	}
	if len(f.Pods) == 0 {
		fresh, ready = f.updated(), f.Rollout.Status.Replicas
	}
	return float64(1000*fresh/max(ready, 1)) / 10
}

// checks lists the calls of the application block. The status tells only which one is being waited for.
func (f Facts) checks() (checks []Check) {
	if f.Rollout.Plugin == nil || f.Rollout.Plugin.Application == nil {
		return nil
	}
	add := func(name, detail string, awaited bool) {
		check := Check{Name: name, Detail: detail, Mark: Pending}
		if awaited {
			check.Mark = Waiting
		}
		checks = append(checks, check)
	}
	isAt := func(stage pluginapi.TurnStage, action string) bool {
		return slices.ContainsFunc(f.Rollout.ApplicationStatus().Turns, func(turn pluginapi.Turn) bool { return turn.Stage == stage && turn.Action == action })
	}
	block := application.Resolve(f.Rollout.Plugin.Application)
	if block.Leader != nil {
		add("Leader", "goes last", strings.Contains(f.Message, "the leader probe"))
	}
	for _, check := range block.Checks {
		add(check.Name, cmp.Or(check.Condition, "must pass before each pod"), strings.Contains(f.Message, "check "+check.Name+" "))
	}
	if block.Handover != nil {
		add("Handover", "before a leader is taken", isAt(pluginapi.TurnHandover, ""))
	}
	for _, action := range block.Before {
		add(action.Name, "sent before each pod is taken", isAt(pluginapi.TurnBefore, action.Name))
	}
	for _, action := range block.After {
		add(action.Name, "sent to each replacement", isAt(pluginapi.TurnAfter, action.Name))
	}
	return checks
}

func (f Facts) budgets() (budgets []Budget) {
	for _, budget := range f.Budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil && slices.ContainsFunc(f.Pods, func(pod PodFacts) bool { return selector.Matches(labels.Set(pod.Labels)) }) {
			budgets = append(budgets, Budget{budget.Name, budget.Status.DisruptionsAllowed, budget.Status.CurrentHealthy, budget.Status.DesiredHealthy})
		}
	}
	slices.SortFunc(budgets, func(a, b Budget) int { return cmp.Compare(a.Name, b.Name) })
	return budgets
}

// routineConditions are told by the situation.
var routineConditions = sets.New(v1alpha1.InvalidSpec, v1alpha1.RolloutAvailable, v1alpha1.RolloutProgressing,
	v1alpha1.RolloutPaused, v1alpha1.RolloutCompleted, v1alpha1.RolloutHealthy)

func (f Facts) warnings() (warnings []Warning) {
	for _, condition := range f.Rollout.Status.Conditions {
		if !routineConditions.Has(condition.Type) && condition.Status == corev1.ConditionTrue {
			warnings = append(warnings, Warning{string(condition.Type), withoutCredentials(condition.Message)})
		}
	}
	return warnings
}

const mostEvents = 50

// events are all of the Rollout's, and the warnings of its workloads and pods, newest first.
func (f Facts) events() (events []Event) {
	ours := sets.New[string]()
	for _, member := range f.Members {
		ours.Insert(member.Kind + "/" + member.Name)
	}
	for _, pod := range f.Pods {
		ours.Insert("Pod/" + pod.Name)
	}
	// Times are in whole seconds, and a name ends in the time of the first occurrence.
	newestFirst := slices.SortedFunc(slices.Values(f.Events), func(a, b *corev1.Event) int { return cmp.Compare(b.Name, a.Name) })
	for _, event := range newestFirst {
		about, isWarning := event.InvolvedObject, event.Type == corev1.EventTypeWarning
		if about.UID == f.Rollout.UID || (isWarning && ours.Has(about.Kind+"/"+about.Name)) {
			events = append(events, Event{At: cmp.Or(event.LastTimestamp, event.CreationTimestamp).Time, Warning: isWarning, Object: about.Kind + " " + about.Name,
				Reason: event.Reason, Message: withoutCredentials(event.Message), Count: event.Count})
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return b.At.Compare(a.At) })
	return events[:min(len(events), mostEvents)]
}

// revisions are those that are kept or in use, newest first. One is lost if any member has lost its part of it.
func (f Facts) revisions() []Revision {
	byNumber, lost := map[int64]*Revision{}, sets.New[int64]()
	for _, member := range f.Members {
		for _, part := range member.Revisions {
			revision := cmp.Or(byNumber[part.Number], &Revision{Number: part.Number, Side: part.Side})
			byNumber[part.Number] = revision
			if part.Created.After(revision.Created) {
				revision.Created = part.Created
			}
			for _, template := range part.Templates {
				revision.Images = sets.List(sets.New(revision.Images...).Insert(imagesOf(template.Spec)...))
			}
			if len(part.Templates) == 0 {
				lost.Insert(part.Number)
			}
			revision.Restorable = revision.Restorable || !sameTemplates(part.Templates, member.Templates)
		}
	}
	for _, pod := range f.Pods {
		if revision := byNumber[pod.Revision]; revision != nil {
			revision.Pods++
		}
	}
	var revisions []Revision
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(byNumber))) {
		revision := *byNumber[number]
		revision.Restorable = revision.Restorable && !lost.Has(number)
		if isInUse := revision.Side != Old || revision.Pods > 0; isInUse || !lost.Has(number) {
			revisions = append(revisions, revision)
		}
	}
	return revisions
}
