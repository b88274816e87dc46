package podlabels

import (
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestLaterMarksReplaceEarlierOnesAndAllComeOff(t *testing.T) {
	template := v1alpha1.PodTemplateMetadata{Labels: map[string]string{"role": "db"}, Annotations: map[string]string{"team": "data"}}
	pod := &corev1.Pod{}
	set := func(metadata v1alpha1.PodTemplateMetadata) {
		pod.Labels, pod.Annotations = metadata.Labels, metadata.Annotations
	}
	set(template)

	set(marked(pod, "db", v1alpha1.PodTemplateMetadata{Labels: map[string]string{"role": "canary"}, Annotations: map[string]string{"note": "new"}}))
	assert.Equal(t, "canary", pod.Labels["role"])
	assert.Equal(t, "new", pod.Annotations["note"])

	set(marked(pod, "db", v1alpha1.PodTemplateMetadata{Labels: map[string]string{"track": "stable"}}))
	assert.Equal(t, map[string]string{"role": "db", "track": "stable"}, pod.Labels)
	assert.NotContains(t, pod.Annotations, "note")
	assert.Equal(t, template, unmarked(pod))
}
