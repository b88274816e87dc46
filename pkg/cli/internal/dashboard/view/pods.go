package view

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/podutils"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// tiles are by member, and within one by name.
func (f Facts) tiles() (tiles []Pod) {
	turns := map[string]string{}
	for _, turn := range f.Rollout.ApplicationStatus().Turns {
		turns[turn.Pod] = describeTurn(turn)
	}
	for _, pod := range f.Pods {
		tile := Pod{Name: pod.Name, Member: pod.Member, Node: pod.Spec.NodeName, Zone: f.Zones[pod.Spec.NodeName], Revision: pod.Revision, Side: pod.Side,
			Role: pod.Role, Turn: turns[pod.Name], Preview: pod.Preview, Images: imagesOf(pod.Spec), Created: pod.CreationTimestamp.Time}
		if pod.Unit != pod.Name {
			tile.Unit = pod.Unit
		}
		tile.Health, tile.Status = healthOf(pod.Pod)
		for _, container := range pod.Status.ContainerStatuses {
			tile.Restarts += container.RestartCount
		}
		tiles = append(tiles, tile)
	}
	order := map[string]int{}
	for i, member := range f.Members {
		order[member.Name] = i
	}
	slices.SortFunc(tiles, func(a, b Pod) int {
		// Shorter first, so that db-2 comes before db-10.
		return cmp.Or(cmp.Compare(order[a.Member], order[b.Member]), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return tiles
}

func imagesOf(spec corev1.PodSpec) (images []string) {
	for _, container := range spec.Containers {
		images = append(images, container.Image)
	}
	return images
}

func describeTurn(turn pluginapi.Turn) string {
	switch turn.Stage {
	case pluginapi.TurnHandover:
		return "handing over to " + cmp.Or(turn.Successor, "a successor")
	case pluginapi.TurnTaking:
		return "being replaced"
	}
	return strings.TrimSuffix(strings.ToLower(string(turn.Stage))+": "+turn.Action, ": ")
}

// healthOf also returns the reason, in Kubernetes' word where it has one.
func healthOf(pod *corev1.Pod) (Health, string) {
	switch {
	case pod.DeletionTimestamp != nil:
		return Stopping, "Terminating"
	case podutils.IsPodReady(pod):
		return Ready, "Ready"
	case pod.Status.Phase == corev1.PodFailed:
		return Failing, cmp.Or(pod.Status.Reason, "Failed")
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting, ended := container.State.Waiting, container.State.Terminated
		if waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason) {
			return Failing, waiting.Reason
		}
		if ended != nil && ended.ExitCode != 0 {
			return Failing, cmp.Or(ended.Reason, "Error")
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return Failing, condition.Reason
		}
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonSchedulingGated {
			return Unready, condition.Reason
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return Unready, "Not ready"
	}
	return Unready, "Starting"
}

func isFailing(pod *corev1.Pod) bool {
	health, _ := healthOf(pod)
	return health == Failing
}
