package conformance

// This file reads units off pods. Nothing in it comes from the plugin.

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// unit has the pods of one unit that are not shutting down, by name.
type unit struct {
	name string
	pods []*corev1.Pod
	// size is how many pods it should have.
	size int
}

// units are in the order of their names.
type units []unit

// versionOf is empty for a pod whose images do not change with the template.
func versionOf(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if _, version := splitImage(container.Image); version != "" {
			return version
		}
	}
	return ""
}

// splitImage returns no version unless the tag is one of those that the rules use.
func splitImage(image string) (name, version string) {
	for _, version := range []string{"v1", "v2", "v3", "v4"} {
		if name, found := strings.CutSuffix(image, ":"+version); found {
			return name, version
		}
	}
	return image, ""
}

func (u unit) runs(version string) bool {
	return slices.ContainsFunc(u.pods, func(pod *corev1.Pod) bool { return versionOf(pod) == version })
}

// isCalled allows for a plugin that names a unit after one of its pods.
func (u unit) isCalled(name string) bool {
	return u.name == name || slices.ContainsFunc(u.pods, func(pod *corev1.Pod) bool { return pod.Name == name })
}

func (u unit) isSelectedBy(selector labels.Selector) bool {
	return slices.ContainsFunc(u.pods, func(pod *corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) })
}

func (u unit) podMissingFrom(now units) *corev1.Pod {
	present := now.pods()
	for _, pod := range u.pods {
		if !slices.ContainsFunc(present, func(other *corev1.Pod) bool { return other.UID == pod.UID }) {
			return pod
		}
	}
	return nil
}

func (all units) pods() (pods []*corev1.Pod) {
	for _, unit := range all {
		pods = append(pods, unit.pods...)
	}
	return pods
}

// running returns the units that have any pod on a version.
func (all units) running(version string) units {
	return slices.DeleteFunc(slices.Clone(all), func(u unit) bool { return !u.runs(version) })
}

// checkReady requires the units on a version to be whole and ready.
func (all units) checkReady(version string) error {
	for _, unit := range all.running(version) {
		if len(unit.pods) < unit.size {
			return fmt.Errorf("unit %s has %d of its %d pods", unit.name, len(unit.pods), unit.size)
		}
		for _, pod := range unit.pods {
			if !podutil.IsPodReady(pod) {
				return fmt.Errorf("pod %s is not ready", pod.Name)
			}
		}
	}
	return nil
}

// takenWithout names the units that have lost a pod by now, if the permitted names do not account for them all.
// A name that is neither a unit's nor a pod's could mean any unit, and so accounts for one.
func (all units) takenWithout(permitted []string, now units) (taken []string) {
	for _, unit := range all {
		if unit.podMissingFrom(now) != nil && !slices.ContainsFunc(permitted, unit.isCalled) {
			taken = append(taken, unit.name)
		}
	}
	unknown := slices.DeleteFunc(slices.Clone(permitted), func(name string) bool {
		return slices.ContainsFunc(all, func(u unit) bool { return u.isCalled(name) })
	})
	if len(taken) <= len(unknown) {
		return nil
	}
	return taken
}

// String gives each pod's version, as in "[db-0:v1 db-1:v2(unready)]".
func (all units) String() string {
	var described []string
	for _, pod := range all.pods() {
		described = append(described, strings.TrimSuffix(pod.Name+":"+versionOf(pod), ":")+reasonIf(!podutil.IsPodReady(pod), "(unready)"))
	}
	return fmt.Sprint(described)
}
