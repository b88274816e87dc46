// Package prepull has a node pull the new revision's images before its pod is taken, which is what config.prePull asks for.
//
// A helper pod on the node does the pull (helper.go). It stays until the node's pod is taken, as the record that the
// images are there. Memory only saves making it again if it is deleted earlier, as by a pause.
package prepull

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

const (
	// nodesAhead is how many nodes pull beyond those whose pods may be taken now, and mostHelpers bounds both.
	nodesAhead  = 3
	mostHelpers = 25
	// trustedFor is how long a node is taken to keep an image that no pod uses yet.
	trustedFor = 10 * time.Minute
	// retryAfter is how soon a helper that was refused, or that its node has rejected, is made again.
	retryAfter = 10 * time.Second
)

// Update is what a plugin knows of the pods that are to go forward.
type Update struct {
	Kind     string
	Selector labels.Selector
	History  *workload.History
	Budgets  workload.Budgets
	// Upcoming are the pods that the goal moves to the new revision, the next first. It may repeat one.
	Upcoming []*workload.Pod
	// AtOnce is how many of them may be down together.
	AtOnce int
}

// Pulls is where the pulls stand. The zero value keeps no pod.
type Pulls struct {
	// ReasonToPause is set while no node has the images, so that not even a broken pod is given up for them.
	ReasonToPause string
	// awaited has the reason to keep each pod whose node lacks them, by the pod's name.
	awaited map[string]string
}

// ReasonToKeep says what a pod that is to go forward waits for, or returns "".
func (p Pulls) ReasonToKeep(pod *workload.Pod) string { return p.awaited[pod.Name] }

// IsWanted reports whether Follow has a use for Update.Upcoming.
func IsWanted(call *workload.Call) bool {
	return call.Settings.PrePull && !call.Aborting && api.MovesForward(call.Goal)
}

// Watch has a helper's progress bring another call.
func Watch(call *workload.Call, kind string) {
	if call.Settings.PrePull {
		call.Watch(watch.PullPods.Matching(labelsOf(call, kind).String()))
	}
}

// Follow starts the helpers that the next pods need, and deletes all others.
func Follow(call *workload.Call, update Update) (Pulls, error) {
	// Helpers that are left when the setting is turned off are found only in a cache, which costs no request.
	if !call.Settings.PrePull && !call.ReadsFromCache() {
		return Pulls{}, nil
	}
	helpers, err := listHelpers(call, update.Kind)
	if err != nil {
		return Pulls{}, err
	}
	var pulls Pulls
	var inUse []string
	if IsWanted(call) {
		pulls, inUse = follow(call, update, helpers)
	}
	unused := slices.DeleteFunc(helpers, func(helper *corev1.Pod) bool { return slices.Contains(inUse, helper.Name) })
	// A helper that cannot be deleted must not hold up an abort.
	if err := deleteHelpers(call, unused); err != nil {
		call.Warn("PrePullPodNotRemoved", err.Error())
		call.LookAgainIn(retryAfter)
	}
	return pulls, nil
}

// follow also returns the names of the helpers that are still needed.
func follow(call *workload.Call, update Update, helpers []*corev1.Pod) (pulls Pulls, inUse []string) {
	revision := call.Goal.NewRevision
	template := update.History.Template(revision)
	pulls.awaited = map[string]string{}
	var first string
	for place, pod := range withoutRepeats(update.Upcoming) {
		node, images := pod.Spec.NodeName, newImages(template, update.History.Template(pod.Revision))
		if node == "" || len(images) == 0 {
			continue
		}
		isNext := place < min(update.AtOnce+nodesAhead, mostHelpers)
		var state pullState
		if _, state.pulled = call.Recall(pulledKey(revision, node)); isNext && !state.pulled {
			state = advance(call, newHelper(call, update, template, node, images), template, helpers)
			if state.pulled {
				call.Remember(pulledKey(revision, node), "", trustedFor)
				call.Remember(pulledKey(revision, ""), "", trustedFor)
			}
		}
		if isDueAgain := state.rejected && call.Now.Sub(state.created) >= retryAfter; isNext && !isDueAgain {
			inUse = append(inUse, helperName(call, update, node, images))
		}
		if state.pulled {
			continue
		}
		if state.rejected {
			call.LookAgainIn(retryAfter)
		}
		reason := fmt.Sprintf("waiting for node %s to pull %s before pod %s is taken", node, images[0], pod.Name)
		if state.problem != "" {
			reason = fmt.Sprintf("pod %s is kept, because node %s %s", pod.Name, node, state.problem)
		}
		pulls.awaited[pod.Name], first = reason, cmp.Or(first, reason)
	}
	if _, pulledAnywhere := call.Recall(pulledKey(revision, "")); !pulledAnywhere && call.Result.Workload.Group(revision).Ready == 0 {
		pulls.ReasonToPause = first
	}
	return pulls, inUse
}

// pulledKey is for any node if none is named.
func pulledKey(revision, node string) string { return "pulled/" + revision + "/" + node }

func withoutRepeats(pods []*workload.Pod) []*workload.Pod {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(pods), func(pod *workload.Pod) bool {
		isRepeat := seen[pod.Name]
		seen[pod.Name] = true
		return isRepeat
	})
}

// advance creates the helper if it does not exist, and says how far it has got.
func advance(call *workload.Call, wanted *corev1.Pod, template *corev1.PodTemplateSpec, helpers []*corev1.Pod) pullState {
	if i := slices.IndexFunc(helpers, func(helper *corev1.Pod) bool { return helper.Name == wanted.Name }); i >= 0 {
		return stateOf(helpers[i], wanted)
	}
	refusal, wasRefused := call.Recall("refused/" + wanted.Name)
	if !wasRefused {
		err := call.Once("pull/"+wanted.Name, func() error { return create(call, wanted, template) })
		if err == nil {
			return pullState{}
		}
		refusal = fmt.Sprintf("could not be given a pod to pull its images: %.400v. Correct that, or turn config.prePull off", err)
		if workload.IsRefusal(err) {
			call.Remember("refused/"+wanted.Name, refusal, retryAfter/2)
		}
	}
	call.LookAgainIn(retryAfter / 2)
	return pullState{problem: refusal}
}

// Remove deletes every helper of the call's workload.
func Remove(call *workload.Call, kind string) error {
	helpers, err := listHelpers(call, kind)
	if err != nil {
		return err
	}
	return deleteHelpers(call, helpers)
}

func labelsOf(call *workload.Call, kind string) labels.Set {
	return labels.Set{api.PrePullLabel: call.WorkloadKey(kind)}
}

func listHelpers(call *workload.Call, kind string) ([]*corev1.Pod, error) {
	selector := labelsOf(call, kind).AsSelector()
	helpers, err := watch.PullPods.ListOwned(call.Ctx, call.Source, call.Rollout.Namespace, call.Rollout.UID, selector)
	return slices.DeleteFunc(helpers, func(helper *corev1.Pod) bool { return !selector.Matches(labels.Set(helper.Labels)) }), err
}

func deleteHelpers(call *workload.Call, helpers []*corev1.Pod) error {
	for _, helper := range helpers {
		if helper.DeletionTimestamp != nil {
			continue
		}
		if err := call.DeleteOnce(helper, call.Kube.CoreV1().Pods(helper.Namespace).Delete, metav1.DeleteOptions{}); err != nil {
			return fmt.Errorf("deleting pod %s: %w", helper.Name, err)
		}
	}
	return nil
}
