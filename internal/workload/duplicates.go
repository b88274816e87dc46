// An upgrade of Kubernetes can make it record an unchanged template as a second revision. That is no update (see
// History.Canonical), but pods are then created with another controller-revision-hash than the running ones have,
// and a Service can select only one value.
//
// While a revision's pods differ in that label, its group is selected by rollouts-pod-template-hash, which we set and
// which is the same for all of them. That must not last, since a pod created while we are down would lack it. So at
// rest, once no Service selects on the old hash, the pods are relabelled with the one that a new pod would get.

package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/services"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	hashLabel = appsv1.ControllerRevisionHashLabelKey
	// relabelsPerCall keeps a call short on a large workload.
	relabelsPerCall = 20
)

// mergeDuplicates corrects the labels of each reported group whose revision has a duplicate. goalMet says that
// this call has found nothing to move.
func (h *Held[T]) mergeDuplicates(history *History, goalMet bool) error {
	groups := h.call.Result.Workload.Groups
	for i := range groups {
		if !groups[i].Temporary && history.hasDuplicate(groups[i].Revision) {
			if err := h.mergeGroup(&groups[i], history, goalMet); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Held[T]) mergeGroup(group *resourceplugin.Group, history *History, goalMet bool) error {
	call, facts := h.call, h.plugin.driver.Describe(h.Object)
	pods, err := call.LoadPods(call.Source, h.Object, facts, 0)
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod *Pod) bool { return pod.Terminating || history.Canonical(pod.Revision) != group.Revision })
	prefix := strings.TrimSuffix(group.Labels[hashLabel], HashOf(group.Labels[hashLabel]))
	atRest := group.Revision == call.Result.Workload.Revision && !call.ReportsUpdate()

	wanted := HashOf(group.Labels[hashLabel])
	if atRest {
		wanted = hashOfNextPod(history, facts, group.Revision)
	}
	others := slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool { return pod.Revision == wanted })
	if len(others) == 0 {
		group.Labels = labels.Set{hashLabel: prefix + wanted}
		return nil
	}
	group.Labels = selectingMost(pods, group.Revision, prefix)
	if err := call.markUnselected(pods, *group); err != nil {
		return err
	}
	// Under an open partition, Kubernetes would replace a pod for its new label.
	if holdIsClosed := encode(facts.Strategy) == encode(facts.Hold); !atRest || !goalMet || !holdIsClosed {
		return nil
	}
	// Kubernetes may drop the revision that the Rollout has named once no pod carries its hash.
	if err := h.saveStable(history, group.Revision); err != nil {
		return err
	}
	return call.relabel(others, prefix+wanted)
}

// hashOfNextPod is the hash that Kubernetes would give a pod of the template's revision that it created now.
func hashOfNextPod(history *History, facts Facts, revision string) string {
	if history.Canonical(facts.CurrentRevision) == revision {
		return facts.CurrentRevision
	}
	return history.RevisionOf(facts.Template)
}

// selectingMost returns the label that most ready pods have. That is ours, unless we have yet to set it.
func selectingMost(pods []*Pod, revision, prefix string) labels.Set {
	marked, byHash, commonest := 0, map[string]int{}, ""
	for _, pod := range pods {
		if !pod.Ready {
			continue
		}
		if pod.Labels[v1alpha1.DefaultRolloutUniqueLabelKey] == revision {
			marked++
		}
		byHash[pod.Revision]++
		if lead := byHash[pod.Revision] - byHash[commonest]; lead > 0 || (lead == 0 && pod.Revision < commonest) {
			commonest = pod.Revision
		}
	}
	if marked < byHash[commonest] {
		return labels.Set{hashLabel: prefix + commonest}
	}
	return labels.Set{v1alpha1.DefaultRolloutUniqueLabelKey: revision}
}

// markUnselected sets our label on the pods that the reconciler would pass over, for lacking their group's labels.
func (c *Call) markUnselected(pods []*Pod, group resourceplugin.Group) error {
	selector := labels.SelectorFromValidatedSet(group.Labels)
	unmarked := slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool {
		return selector.Matches(labels.Set(pod.Labels)) || pod.Labels[v1alpha1.DefaultRolloutUniqueLabelKey] == group.Revision
	})
	for _, pod := range unmarked[:min(len(unmarked), relabelsPerCall)] {
		err := c.Once("mark/"+string(pod.UID), func() error { return podlabels.MarkRevision(c.Ctx, c.Kube, pod.Pod, c.Rollout.Name, group.Revision) })
		if err != nil {
			return err
		}
	}
	return nil
}

// relabel sets the pods' controller-revision-hash, unless that would take them out of a Service.
func (c *Call) relabel(pods []*Pod, value string) error {
	list, err := c.Kube.CoreV1().Services(c.Rollout.Namespace).List(c.Ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Services: %w", err)
	}
	selectsOtherHash := func(service corev1.Service) bool {
		selected, narrowed := service.Spec.Selector[hashLabel]
		return services.NarrowedBy(&service) == c.Rollout.Name && narrowed && selected != value
	}
	if slices.ContainsFunc(list.Items, selectsOtherHash) {
		c.LookAgainIn(5 * time.Second)
		return nil
	}
	for _, pod := range pods[:min(len(pods), relabelsPerCall)] {
		if err := c.Once("relabel/"+string(pod.UID), func() error { return c.SetRevisionLabel(pod, value) }); err != nil {
			return fmt.Errorf("relabelling pod %s: %w", pod.Name, err)
		}
	}
	return nil
}
