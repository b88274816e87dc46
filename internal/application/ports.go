package application

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// DeclaredPort returns the number of a TCP port that one of the pod's containers declares. No call goes to any other.
func DeclaredPort(pod *corev1.PodSpec, wanted intstr.IntOrString) (int32, error) {
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		for _, port := range container.Ports {
			isWanted := wanted == intstr.FromInt32(port.ContainerPort) || wanted == intstr.FromString(port.Name)
			if isWanted && (port.Protocol == "" || port.Protocol == corev1.ProtocolTCP) {
				return port.ContainerPort, nil
			}
		}
	}
	return 0, fmt.Errorf("no container declares TCP port %s", wanted.String())
}
