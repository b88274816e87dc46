package workload

import (
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Pod is a pod with what the plugins conclude about it.
type Pod struct {
	*corev1.Pod
	// Label is its controller-revision-hash, and Revision the canonical name of that revision.
	Label, Revision string
	// Terminating pods are shutting down or have finished. They are never Ready.
	Terminating      bool
	Ready, Available bool
	// Since is when it last became ready or unready.
	Since time.Time
	// Unsteady is set while a crash keeps the pod from being available, until it has stayed ready for steadyAfter.
	Unsteady    *resourceplugin.UnsteadyUnit
	steadyAfter time.Duration
	// Unit is set if the pod leads a unit that may have other pods. The fields above then describe the whole unit.
	Unit *Unit
}

// LoadPods reads the pods that a workload controls, and asks for another call when the next becomes available.
func (c *Call) LoadPods(source watch.Source, workload metav1.Object, facts Facts, minReadySeconds int32) ([]*Pod, error) {
	found, err := watch.RevisionPods.ListOwned(c.Ctx, source, workload.GetNamespace(), workload.GetUID(), facts.PodSelector())
	if err != nil {
		return nil, err
	}
	return c.Assess(found, minReadySeconds), nil
}

// Assess concludes what it can about pods that have been read.
func (c *Call) Assess(found []*corev1.Pod, minReadySeconds int32) []*Pod {
	minReady := time.Duration(max(minReadySeconds, c.Rollout.Spec.MinReadySeconds)) * time.Second
	pods, storage := make([]*Pod, len(found)), make([]Pod, len(found))
	for i, object := range found {
		pod := &storage[i]
		pod.Pod, pod.Label, pod.Since = object, object.Labels[appsv1.ControllerRevisionHashLabelKey], object.CreationTimestamp.Time
		pod.Revision = HashOf(pod.Label)
		_, wasRemoved := c.removed.Get(object.UID)
		pod.Terminating = object.DeletionTimestamp != nil || podutil.IsPodTerminal(object) || wasRemoved
		if condition := podutil.GetPodReadyCondition(object.Status); condition != nil && !pod.Terminating {
			pod.Ready, pod.Since = condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
		if pod.Ready {
			remaining := minReady - c.Now.Sub(pod.Since)
			pod.Available = minReady == 0 || remaining <= 0
			if !pod.Available {
				c.LookAgainIn(remaining)
			}
		}
		pods[i] = pod
	}
	return pods
}

// NameRevisions renames the pods' revisions as the Rollout knows them, and returns the stable one. Until the
// Rollout has recorded one, it is guessed from the pods: see RanBefore for template and hint.
func (c *Call) NameRevisions(history *History, pods []*Pod, template, hint string) string {
	stable := c.Rollout.Status.StableRS
	if stable == "" {
		stable = history.originalOf(RanBefore(pods, template, hint))
		history.Prefer(stable)
	}
	// Neighbours mostly share a revision, so the last answer is kept.
	var hash, canonical string
	for _, pod := range pods {
		if pod.Revision != hash {
			hash, canonical = pod.Revision, history.Canonical(pod.Revision)
		}
		pod.Revision = canonical
	}
	return stable
}

// WaitingFor completes "waiting for ..." for a pod that is not available.
func (p *Pod) WaitingFor() string {
	switch {
	case p.Terminating:
		return fmt.Sprintf("pod %s to shut down", p.Name)
	case p.Unit != nil && p.Unit.waitingFor != "":
		return p.Unit.waitingFor
	case p.Ready && p.Unsteady != nil:
		return fmt.Sprintf("pod %s to stay ready for %s", p.Name, p.steadyAfter)
	case p.Ready:
		return fmt.Sprintf("pod %s to stay ready for minReadySeconds", p.Name)
	case p.Status.Reason != "":
		return fmt.Sprintf("pod %s to become ready (%s)", p.Name, p.Status.Reason)
	}
	return fmt.Sprintf("pod %s to become ready", p.Name)
}

// SameAs reports whether two reads show the same pod, equally ready. Either may be nil.
func (p *Pod) SameAs(other *Pod) bool {
	return p == other || (p != nil && other != nil && p.UID == other.UID && p.Ready == other.Ready)
}

// DueForRestart reports whether the goal asks for this pod to be restarted.
func (p *Pod) DueForRestart(goal resourceplugin.Goal) bool {
	return goal.RestartAt != nil && !p.Terminating && p.CreationTimestamp.Before(goal.RestartAt)
}

// IsLastServing reports whether the pod's revision has traffic and no other ready pod. ready is how many it has.
func (p *Pod) IsLastServing(goal resourceplugin.Goal, ready int) bool {
	return ready <= 1 && slices.Contains(goal.Serving, p.Revision)
}

// ReportsUpdate reports whether the workload's revision, as this call has reported it, differs from the stable one.
func (c *Call) ReportsUpdate() bool {
	stable, revision := c.Rollout.Status.StableRS, c.Result.Workload.Revision
	return stable != "" && revision != "" && revision != stable
}

// ReportPods fills in the part of the report that is the same for both kinds, once its Revision is set. template
// is the hash of the template's revision, and hint is for RanBefore. A pod's revision label is labelPrefix and a hash.
func (h *Held[T]) ReportPods(pods []*Pod, history *History, template, hint, labelPrefix string) {
	describe := func(revision, label string) (map[string]string, *corev1.PodTemplateSpec) {
		return map[string]string{appsv1.ControllerRevisionHashLabelKey: labelPrefix + HashOf(label)}, history.Template(revision)
	}
	h.call.ReportUnits(pods, history.Canonical(template), hint, describe)
	h.call.ReportWayBack(h.plugin.driver.Kind().Name(), history.Template(h.call.Rollout.Status.StableRS) != nil)
}

// DescribeGroup returns the labels and the pod template of a revision. label is the Label of one of its pods, or the
// revision itself if it has none.
type DescribeGroup func(revision, label string) (map[string]string, *corev1.PodTemplateSpec)

// ReportUnits fills in the groups, the restart and, on adoption, the stable revision. The template's revision always
// gets a group, and hint is for RanBefore.
func (c *Call) ReportUnits(pods []*Pod, template, hint string, describe DescribeGroup) {
	state, stable := &c.Result.Workload, c.Rollout.Status.StableRS
	for _, pod := range pods {
		if pod.DueForRestart(resourceplugin.Goal{RestartAt: c.Rollout.Spec.RestartAt}) {
			state.AwaitingRestart++
		}
	}
	state.Groups = groupByRevision(pods, describe, template, stable)
	if stable == "" {
		state.StableRevision = RanBefore(pods, state.Revision, hint)
	}
}

// WarnOfStrategyLimit is for kinds whose limit is config.maxUnavailable.
func (c *Call) WarnOfStrategyLimit(kind string) {
	if limit := api.MaxUnavailable(c.Rollout); limit != nil && limit.String() != "1" {
		c.Warn("FieldIgnored", "maxUnavailable has no effect in the strategy of a "+kind+": set spec.resourcePlugin.config.maxUnavailable instead")
	}
}

// ReportWayBack says whether an abort can put units back, given whether the stable revision can still be found.
func (c *Call) ReportWayBack(kind string, hasStable bool) {
	stableLost := c.ReportsUpdate() && !hasStable
	c.Result.Workload.CannotRevert = c.Settings.OneWay() || stableLost
	if stableLost {
		c.Warn("StableRevisionLost", fmt.Sprintf("%s %q no longer has revision %s, so an abort can only stop: revert the template to go back",
			kind, c.Workload.Name, c.Rollout.Status.StableRS))
	}
}

// groupByRevision makes one group for each revision, named after it. The given revisions get one even without pods.
func groupByRevision(pods []*Pod, describe DescribeGroup, always ...string) []resourceplugin.Group {
	byRevision := map[string]*resourceplugin.Group{}
	group := func(revision, label string) *resourceplugin.Group {
		if byRevision[revision] == nil {
			labels, template := describe(revision, label)
			byRevision[revision] = &resourceplugin.Group{Name: revision, Revision: revision, Labels: labels, Template: template}
		}
		return byRevision[revision]
	}
	for _, pod := range pods {
		if !pod.Terminating {
			Count(group(pod.Revision, pod.Label), pod)
		}
	}
	for _, revision := range always {
		if revision != "" {
			group(revision, revision)
		}
	}
	groups := make([]resourceplugin.Group, 0, len(byRevision))
	for _, revision := range slices.Sorted(maps.Keys(byRevision)) {
		groups = append(groups, *byRevision[revision])
	}
	return groups
}

// Count adds a pod to a group.
func Count(group *resourceplugin.Group, pod *Pod) {
	group.Units = append(group.Units, pod.Name)
	if pod.Ready {
		group.Ready++
	}
	if pod.Available {
		group.Available++
	}
	if pod.Unsteady != nil {
		group.Unsteady = append(group.Unsteady, *pod.Unsteady)
	}
}
