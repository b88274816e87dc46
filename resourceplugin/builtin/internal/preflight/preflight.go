// Package preflight answers the last question before a ready pod is taken: could its replacement start? That needs the
// objects that it reads (config.go), the consent of admission (admission.go) and, if asked for, its images on the node.
//
// The first two must never stall an update that would work, so whatever cannot be found out counts as a yes.
package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/prepull"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

const (
	// passedFor is how long a step's further pods go on the same check.
	passedFor = 30 * time.Second
	// failedFor is how soon a check that has failed is made again.
	failedFor = 2 * time.Second
)

// Plan is what a plugin is about to do.
type Plan struct {
	Kind      string
	Selector  labels.Selector
	History   *workload.History
	Budgets   workload.Budgets
	Diversion restore.Diversion
	// Takes are the ready pods that it would take or propose now, and AtOnce how many may be down together.
	Takes  []Take
	AtOnce int
	// Upcoming lists all the pods that the goal moves to the new revision, the next first.
	Upcoming func() []*workload.Pod
	// Build makes the pod that would take the old one's place, from a template that it must not change.
	Build func(old *workload.Pod, revision string, template *corev1.PodTemplateSpec) *corev1.Pod
}

// Take is a ready pod, and the revision that it would come back on.
type Take struct {
	Pod      *workload.Pod
	Revision string
}

// Verdict says what a plan must leave out.
type Verdict struct {
	// Reason is the first reason to keep a pod, or empty if the plan stands.
	Reason string
	kept   []string
	// keepsAll also spares the broken pods.
	keepsAll bool
}

// Keeps reports whether a ready pod of the plan must stay.
func (v Verdict) Keeps(pod string) bool { return slices.Contains(v.kept, pod) }

// Narrow returns the goal to plan for instead.
func (v Verdict) Narrow(goal resourceplugin.Goal) resourceplugin.Goal {
	goal.Paused = goal.Paused || v.keepsAll
	if goal.Permit != nil {
		permit := *goal.Permit
		permit.Take = slices.DeleteFunc(slices.Clone(permit.Take), v.Keeps)
		goal.Permit = &permit
	}
	return goal
}

// Proposed leaves out the pods that must stay, so that none hands its role over in vain.
func (v Verdict) Proposed(proposed []resourceplugin.Proposal) []resourceplugin.Proposal {
	return slices.DeleteFunc(slices.Clone(proposed), func(proposal resourceplugin.Proposal) bool { return v.Keeps(proposal.Unit) })
}

// checks are those of one call.
type checks struct {
	Plan
	call *workload.Call
}

// Check judges a plan, and keeps the pulls for it going.
func Check(call *workload.Call, plan Plan) (Verdict, error) {
	c := checks{plan, call}
	goesForward := func(take Take) bool {
		return take.Revision != call.Goal.StableRevision && take.Revision != take.Pod.Revision
	}
	update := prepull.Update{Kind: plan.Kind, Selector: plan.Selector, History: plan.History, Budgets: plan.Budgets, AtOnce: plan.AtOnce}
	if prepull.IsWanted(call) {
		for _, take := range plan.Takes {
			if goesForward(take) {
				update.Upcoming = append(update.Upcoming, take.Pod)
			}
		}
		update.Upcoming = append(update.Upcoming, plan.Upcoming()...)
	}
	pulls, err := prepull.Follow(call, update)
	if err != nil {
		return Verdict{}, err
	}
	var verdict Verdict
	for _, take := range plan.Takes {
		reason := c.reasonNotToStart(take)
		if goesForward(take) {
			reason = cmp.Or(plan.Diversion.Obstacle, reason, pulls.ReasonToKeep(take.Pod))
		}
		if reason != "" {
			verdict.Reason, verdict.kept = cmp.Or(verdict.Reason, reason), append(verdict.kept, take.Pod.Name)
		}
	}
	verdict.Reason, verdict.keepsAll = cmp.Or(verdict.Reason, pulls.ReasonToPause), pulls.ReasonToPause != ""
	return verdict, nil
}

// ReasonNotToStart is the part of Check that changes nothing. Of the plan it needs History, Diversion and Build.
func ReasonNotToStart(call *workload.Call, plan Plan, take Take) string {
	return checks{plan, call}.reasonNotToStart(take)
}

func (c checks) reasonNotToStart(take Take) string {
	call, old := c.call, take.Pod
	if !call.Settings.ChecksReplacements() {
		return ""
	}
	key := fmt.Sprint("preflight/", old.Revision, "/", take.Revision, "/", call.Goal.NewUnits, call.Aborting, call.Goal.RestartAt, c.Diversion.Copies)
	cause, checked := call.Recall(key)
	if !checked {
		if replacement, known := c.candidateFor(old, take.Revision); known {
			if cause = missingConfig(call, &replacement.Spec); cause == "" {
				cause = c.refusalOf(old, take.Revision, replacement)
			}
		}
		holdsFor := passedFor
		if cause != "" {
			holdsFor = failedFor
		}
		call.Remember(key, cause, holdsFor)
	}
	if cause == "" {
		return ""
	}
	call.LookAgainIn(failedFor)
	return fmt.Sprintf("pod %s is kept, because its replacement on revision %s could not start: %s. Correct that, or set config.preflight: false", old.Name, take.Revision, cause)
}

// candidate is a pod that has not been created.
type candidate struct {
	*corev1.Pod
	newerFields podtemplate.NewerFields
}

// candidateFor returns false if the revision is lost.
func (c checks) candidateFor(old *workload.Pod, revision string) (candidate, bool) {
	template := c.Diversion.TemplateOf(c.History, revision)
	if template == nil {
		return candidate{}, false
	}
	return candidate{c.Build(old, revision, template), c.History.NewerFields(revision)}, true
}
