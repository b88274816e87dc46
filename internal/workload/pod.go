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

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Pod is a pod with what the plugins conclude about it.
type Pod struct {
	*corev1.Pod
	// Label is its controller-revision-hash, and Revision the canonical name of that revision.
	Label, Revision string
	// Leaving pods are shutting down or have finished. They are never Ready.
	Leaving          bool
	Ready, Available bool
	// Since is when it last became ready or unready.
	Since time.Time
}

// LoadPods reads the pods that a workload controls, and asks for another call when the next becomes available.
func (c *Call) LoadPods(source watch.Source, workload metav1.Object, facts Facts, minReadySeconds int32) ([]*Pod, error) {
	found, err := watch.RevisionPods.ListOwned(c.Ctx, source, workload.GetNamespace(), workload.GetUID(), facts.PodSelector())
	if err != nil {
		return nil, err
	}
	minReady := time.Duration(max(minReadySeconds, c.Rollout.Spec.MinReadySeconds)) * time.Second
	removed := c.removed.of(workload.GetUID())
	if source.Hub == c.Source.Hub {
		c.removed.forgetShown(workload.GetUID(), found)
	}
	pods, storage := make([]*Pod, len(found)), make([]Pod, len(found))
	for i, object := range found {
		pod := &storage[i]
		pod.Pod, pod.Label, pod.Since = object, object.Labels[appsv1.ControllerRevisionHashLabelKey], object.CreationTimestamp.Time
		pod.Revision = HashOf(pod.Label)
		pod.Leaving = object.DeletionTimestamp != nil || podutil.IsPodTerminal(object) || removed[object.UID]
		if condition := podutil.GetPodReadyCondition(object.Status); condition != nil && !pod.Leaving {
			pod.Ready, pod.Since = condition.Status == corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
		if pod.Ready {
			remaining := minReady - c.Now.Sub(pod.Since)
			if pod.Available = minReady == 0 || remaining <= 0; !pod.Available {
				c.LookAgainIn(remaining)
			}
		}
		pods[i] = pod
	}
	return pods, nil
}

// Canonicalise renames the pods' revisions as the Rollout knows them.
func (h *History) Canonicalise(pods []*Pod) {
	var hash, canonical string
	for _, pod := range pods {
		if pod.Revision != hash {
			hash, canonical = pod.Revision, h.Canonical(pod.Revision)
		}
		pod.Revision = canonical
	}
}

// Awaited says what a pod that is not available is waiting for.
func (p *Pod) Awaited() string {
	switch {
	case p.Leaving:
		return fmt.Sprintf("pod %s to shut down", p.Name)
	case p.Ready:
		return fmt.Sprintf("pod %s to stay ready for minReadySeconds", p.Name)
	case p.Status.Reason != "":
		return fmt.Sprintf("pod %s to become ready (%s)", p.Name, p.Status.Reason)
	}
	return fmt.Sprintf("pod %s to become ready", p.Name)
}

// DueForRestart reports whether the goal asks for this pod to be restarted.
func (p *Pod) DueForRestart(goal resourceplugin.Goal) bool {
	return goal.RestartAt != nil && !p.Leaving && p.CreationTimestamp.Before(goal.RestartAt)
}

// AwaitingRestart counts the pods that predate the Rollout's spec.restartAt.
func (c *Call) AwaitingRestart(pods []*Pod) int32 {
	var count int32
	for _, pod := range pods {
		if pod.DueForRestart(resourceplugin.Goal{RestartAt: c.Rollout.Spec.RestartAt}) {
			count++
		}
	}
	return count
}

// Groups sorts pods into one group for each revision, with the given revisions present even when empty.
// A group is named after its revision. labelOf gives the label that a new pod of a revision would have.
func Groups(pods []*Pod, history *History, labelOf func(revision string) string, always ...string) []resourceplugin.Group {
	byRevision := map[string]*resourceplugin.Group{}
	group := func(revision, hash string) *resourceplugin.Group {
		if byRevision[revision] == nil {
			byRevision[revision] = &resourceplugin.Group{
				Name: revision, Revision: revision, Template: history.Template(revision),
				Labels: map[string]string{appsv1.ControllerRevisionHashLabelKey: labelOf(hash)},
			}
		}
		return byRevision[revision]
	}
	for _, pod := range pods {
		if !pod.Leaving {
			Count(group(pod.Revision, HashOf(pod.Label)), pod)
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
}
