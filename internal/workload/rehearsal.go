// A rehearsal is how `plan` asks a built-in plugin what it would do. The workload is read once, as in any call, and its
// planner then works on a copy in memory. Nothing here writes to the cluster: the workload is read with no goal, and a
// goal then reaches only the planner and the pre-flight check's questions.

package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Model is a kind's planner, along with what Kubernetes does after each of its moves.
type Model interface {
	// Pods are those that the report counts. They are the model's own, and the rehearsal changes them in place.
	Pods() []*Pod
	// Pursue follows the call's goal for as long as the planner has a move, and fills in the call's result.
	Pursue(*Rehearsal)
	// ReplaceLeaving starts the replacement of each pod that IsLeaving, and reports whether there was one.
	ReplaceLeaving(*Rehearsal) bool
	// Heal does away with every reason to wait that is neither an unready pod nor a budget.
	Heal(*Rehearsal)
	// ReasonToKeep says why the replacement of one of the ready Pods could not start on the revision, or returns "".
	ReasonToKeep(r *Rehearsal, pod *Pod, revision string) string
	// Copies are those that config.restore has stable pods made with.
	Copies() podconfig.Copies
	Clone() Model
}

// Rehearsal implements forecast.Workload.
type Rehearsal struct {
	Call
	Budgets Budgets

	model      Model
	history    *History
	podPerNode bool
	// report is the first, whose groups and revision later ones replace.
	report   resourceplugin.ResourceResult
	preview  *resourceplugin.Group
	taken    []forecast.Taken
	isHealed bool
	// readAt is when the pods were as the model first had them. Now moves on with the rehearsal.
	readAt time.Time
}

// Rehearse implements BuiltIn.
func (p *Plugin[T]) Rehearse(ctx context.Context, rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (_ *Rehearsal, err error) {
	r := &Rehearsal{Call: Call{Cluster: p.cluster, ResourceContext: input, Ctx: ctx, Rollout: rollout, Now: time.Now()}}
	if r.Settings, err = p.driver.Check(rollout, input); err != nil {
		return nil, InvalidError{err}
	}
	object, found, err := p.find(&r.Call, r.Source)
	switch kind := p.driver.Kind().Name(); {
	case err != nil:
		return nil, err
	case !found && input.Workload.FromTemplate:
		return nil, Invalidf("%s %q does not exist yet, and its first pods take no steps: plan once the Rollout has made it", kind, input.Workload.Name)
	case !found:
		return nil, Invalidf("%s %q was not found in namespace %q", kind, input.Workload.Name, rollout.Namespace)
	}
	if err := CheckOwner(&r.Call, p.driver.Kind().Name(), object); err != nil {
		return nil, err
	}
	held, facts := Held[T]{Object: object, call: &r.Call, plugin: p}, p.driver.Describe(object)
	if r.history, err = held.beginReport(facts); err != nil {
		return nil, err
	}
	if r.Budgets, err = r.LoadBudgets(r.Source); err != nil {
		return nil, err
	}
	if r.model, err = p.driver.Model(&r.Call, held, r.history); err != nil {
		return nil, err
	}
	r.report, r.podPerNode, r.readAt = r.Result, facts.PodPerNode, r.Now
	if i := slices.IndexFunc(r.report.Workload.Groups, func(group resourceplugin.Group) bool { return group.Temporary }); i >= 0 {
		r.preview = &r.report.Workload.Groups[i]
	}
	return r, nil
}

// Report is what the plugin would say of the workload as it was read. It has no revision if the workload's controller
// has yet to see the latest change.
func (r *Rehearsal) Report() resourceplugin.ResourceResult { return r.report }

// History has the workload's revisions.
func (r *Rehearsal) History() *History { return r.history }

// Copies are those that config.restore has stable pods made with. There are none while the user's objects will do.
func (r *Rehearsal) Copies() podconfig.Copies { return r.model.Copies() }

// Expect takes a template that the workload is about to be given. It returns the revision that the workload has for
// that, or else forecast.NextRevision, which then stands for it.
func (r *Rehearsal) Expect(template *corev1.PodTemplateSpec) string {
	for _, hash := range []string{r.Rollout.Status.StableRS, r.history.RevisionOf(template)} {
		if r.history.Matches(hash, template) {
			return r.history.Canonical(hash)
		}
	}
	r.history.saved[forecast.NextRevision] = revision{data: podtemplate.NewerFields{}.EncodeRevision(template), decoded: &decoded{}}
	return forecast.NextRevision
}

// ChangeTemplate implements forecast.Workload.
func (r *Rehearsal) ChangeTemplate(revision string) { r.report.Workload.Revision = revision }

// Answer implements forecast.Workload.
func (r *Rehearsal) Answer(rollout *v1alpha1.Rollout, goal *resourceplugin.Goal, aborting bool, now time.Time) (resourceplugin.ResourceResult, []forecast.Taken) {
	r.Rollout, r.Goal, r.Aborting, r.Now, r.taken = rollout, goal, aborting, now, nil
	r.Result = resourceplugin.ResourceResult{Phase: resourceplugin.PhaseSuccessful, Workload: r.state()}
	switch {
	case goal == nil:
	case !goal.Fits(r.Result.Workload):
		r.Wait("the workload has just changed")
	default:
		r.model.Pursue(r)
		r.followPreview(*goal)
	}
	return r.Result, r.taken
}

func (r *Rehearsal) state() resourceplugin.WorkloadState {
	reporting := Call{Rollout: r.Rollout, Result: r.report}
	state := &reporting.Result.Workload
	state.AwaitingRestart = 0
	reporting.ReportUnits(r.model.Pods(), state.Revision, state.StableRevision, func(revision, _ string) (map[string]string, *corev1.PodTemplateSpec) {
		return nil, r.history.Template(revision)
	})
	if r.preview != nil {
		state.Groups = append(state.Groups, *r.preview)
	}
	return *state
}

// followPreview stands in for the temporary workload of a side-by-side update, which costs no pod.
func (r *Rehearsal) followPreview(goal resourceplugin.Goal) {
	isWanted := goal.SideBySide && !r.Aborting
	isObsolete := r.preview != nil && (!isWanted || r.preview.Revision != goal.NewRevision)
	switch {
	case isObsolete && slices.Contains(goal.Serving, r.preview.Name):
		r.Wait("waiting for traffic to leave the preview")
	case !isWanted:
		r.preview = nil
	default:
		preview := resourceplugin.Group{Name: "preview", Revision: goal.NewRevision, Temporary: true, Ready: goal.NewUnits, Available: goal.NewUnits}
		if r.preview != nil && !isObsolete {
			preview.Name = r.preview.Name
		}
		preview.Units = make([]string, goal.NewUnits)
		r.preview = &preview
	}
}

// Take replaces a pod of the model with an available one.
func (r *Rehearsal) Take(pod *Pod, revision string) {
	taken := forecast.Taken{Unit: r.unitOf(pod), To: revision}
	if pod.Ready {
		taken.Obstacle = r.model.ReasonToKeep(r, pod, revision)
	}
	r.taken = append(r.taken, taken)
	r.Start(pod, pod.Name, pod.Spec.NodeName, revision)
}

// Start puts an available pod in the place of one, which may be a zero Pod. A daemon pod's name is made up.
func (r *Rehearsal) Start(pod *Pod, name, node, revision string) {
	started := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(r.Now)},
		Spec:       corev1.PodSpec{NodeName: node},
	}
	if r.podPerNode {
		started.Name, started.GenerateName = fmt.Sprintf("%s-<%s>", r.Workload.Name, node), r.Workload.Name
	}
	started.UID = types.UID(fmt.Sprint(started.Name, "/", revision, "/", r.Now.UnixNano()))
	if pod.Pod != nil {
		started.Labels = pod.Labels
		r.countAsHealthy(pod)
	}
	*pod = Pod{Pod: started, Revision: revision, Ready: true, Available: true, Since: r.Now}
}

// countAsHealthy gives a budget back what a pod that was down has cost it.
func (r *Rehearsal) countAsHealthy(pod *Pod) {
	budget := r.Budgets.Covering(pod)
	if pod.Ready || budget == nil || r.Budgets.LastingObstacle(pod) != "" {
		return
	}
	raised, all := *budget, slices.Clone(r.Budgets)
	raised.Status.CurrentHealthy++
	raised.Status.DisruptionsAllowed = max(raised.Status.CurrentHealthy-raised.Status.DesiredHealthy, 0)
	all[slices.Index(all, budget)] = &raised
	r.Budgets = all
}

// Units implements forecast.Workload.
func (r *Rehearsal) Units() (units []forecast.Unit) {
	for _, pod := range r.model.Pods() {
		if !pod.Terminating {
			units = append(units, r.unitOf(pod))
		}
	}
	return units
}

func (r *Rehearsal) unitOf(pod *Pod) forecast.Unit {
	unit := forecast.Unit{Name: pod.Name, Pod: pod.Name, UID: string(pod.UID), Ready: pod.Ready, Created: pod.CreationTimestamp.Time}
	if r.podPerNode {
		unit.Node = pod.Spec.NodeName
		if isMadeUp := pod.ResourceVersion == "" && pod.GenerateName == r.Workload.Name; isMadeUp {
			unit.Pod = ""
		}
	}
	return unit
}

// A pod is taken to be stuck once it has outlived its grace period, or has been starting, for this long.
const replacementPatience = time.Minute

// FinishReplacements implements forecast.Workload.
func (r *Rehearsal) FinishReplacements() bool {
	finished := r.model.ReplaceLeaving(r)
	for _, pod := range r.model.Pods() {
		if isUpdated := r.ReportsUpdate() && pod.Revision == r.Result.Workload.Revision; isUpdated && pod.isArriving(r.readAt) {
			r.countAsHealthy(pod)
			pod.Ready, pod.Available, finished = true, true, true
		}
	}
	return finished
}

// IsLeaving is true of a pod that is shutting down, and is not overdue. It may be nil.
func (r *Rehearsal) IsLeaving(pod *Pod) bool {
	return pod != nil && pod.DeletionTimestamp != nil && r.readAt.Sub(pod.DeletionTimestamp.Time) < replacementPatience
}

// isArriving is true of a pod that is not available yet, and shows no sign that it will not be.
func (p *Pod) isArriving(now time.Time) bool {
	if p.Available || p.Terminating || p.Unsteady != nil {
		return false
	}
	hasFailed := slices.ContainsFunc(slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		waiting := c.State.Waiting
		return c.RestartCount > 0 || (waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason))
	})
	isUnschedulable := slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
	return p.Ready || (!hasFailed && !isUnschedulable && now.Sub(p.CreationTimestamp.Time) < replacementPatience)
}

// Heal implements forecast.Workload. The pods come first, since a budget may only be waiting for them.
func (r *Rehearsal) Heal() bool {
	if r.isHealed {
		hadBudgets := len(r.Budgets) > 0
		r.Budgets = nil
		return hadBudgets
	}
	r.model.Heal(r)
	for _, pod := range r.model.Pods() {
		r.countAsHealthy(pod)
		pod.Ready, pod.Available, pod.Unsteady = true, true, nil
	}
	r.isHealed = true
	return true
}

// Clone implements forecast.Workload.
func (r *Rehearsal) Clone() forecast.Workload {
	clone := *r
	clone.model = r.model.Clone()
	return &clone
}
