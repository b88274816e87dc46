package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// RestoresConfigMaps is a fragment of a Rollout's spec.
const RestoresConfigMaps = `resourcePlugin: {config: {restore: {configMaps: ["*"]}}}`

// SetConfig applies a ConfigMap whose key "value" has the given text.
func (h *H) SetConfig(name, value string) {
	h.T.Helper()
	h.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %q}}", name, value))
}

// MountConfig has the pod's first container mount a ConfigMap, as its first volume.
func MountConfig(spec *corev1.PodSpec, name string) {
	volume := corev1.Volume{Name: "config"}
	volume.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
	spec.Volumes = append([]corev1.Volume{volume}, spec.Volumes...)
	spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "config", MountPath: "/config"})
}

// ConfigValue returns the key "value" of a ConfigMap, or "-" if there is no such ConfigMap.
func (h *H) ConfigValue(name string) string {
	h.T.Helper()
	configMap, err := h.Kube.CoreV1().ConfigMaps(h.Namespace).Get(h.Ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "-"
	}
	require.NoError(h.T, err)
	return configMap.Data["value"]
}

// Configs lists each pod's Version and the ConfigValue that MountConfig gives it, as in "v1:good v2:bad".
func (w *Workload) Configs() string {
	w.h.T.Helper()
	var pods []string
	for _, pod := range w.Pods() {
		pods = append(pods, Version(pod)+":"+w.h.ConfigValue(pod.Spec.Volumes[0].ConfigMap.Name))
	}
	return strings.Join(pods, " ")
}

// WaitConfigs waits until Configs gives this.
func (w *Workload) WaitConfigs(want string) {
	w.h.T.Helper()
	w.h.Eventually(func() error { return Equal("pods of "+w.Name, w.Configs(), want) })
}

// Copies lists the key "value" of each copy of a ConfigMap that config.restore keeps, in order.
func (h *H) Copies() string {
	h.T.Helper()
	list, err := h.Kube.CoreV1().ConfigMaps(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: api.ConfigOfLabel})
	require.NoError(h.T, err)
	var values []string
	for _, configMap := range list.Items {
		values = append(values, configMap.Data["value"])
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

// WaitCopies waits until Copies gives this.
func (h *H) WaitCopies(want string) {
	h.T.Helper()
	h.Eventually(func() error { return Equal("copies", h.Copies(), want) })
}
