package statefulset

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// leavingPrefix replaces the set's name in the revision label of the first pod to go back from 100%. While
// every pod has the update revision's label, the StatefulSet controller makes that the current revision
// again at each sync, and deleted pods would come back on it.
func leavingPrefix(setName string) string {
	if setName == "leaving" {
		return "leaving-pod-"
	}
	return "leaving-"
}

func isMarked(pod *workload.Pod, setName string) bool {
	return pod.Label == leavingPrefix(setName)+workload.HashOf(pod.Label)
}

func relabel(call *workload.Call, pod *workload.Pod, prefix string) error {
	patch := fmt.Sprintf(`{"metadata":{"uid":%q,"labels":{%q:%q}}}`, pod.UID, appsv1.ControllerRevisionHashLabelKey, prefix+workload.HashOf(pod.Label))
	_, err := call.Kube.CoreV1().Pods(pod.Namespace).Patch(call.Ctx, pod.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return workload.IgnoreNotFound(err)
}
