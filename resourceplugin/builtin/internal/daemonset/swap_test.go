package daemonset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
)

func TestStablePodHasAValidNameWhateverTheSetIsCalled(t *testing.T) {
	for _, name := range []string{"agent", strings.Repeat("a", 253), strings.Repeat("a", 53) + ".b", strings.Repeat("a", 53) + "-b"} {
		n := nodesOf("v2")[0]
		n.pod.UID = "ffffffff-0000"
		set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
		pod := stablePod(set, &corev1.PodTemplateSpec{}, "v1", n)
		assert.Empty(t, validation.IsDNS1123Subdomain(pod.Name), pod.Name)
		assert.LessOrEqual(t, len(pod.Name), validation.DNS1123LabelMaxLength)
		assert.Greater(t, twinPod(set, &corev1.PodTemplateSpec{}, n.pod, "a").GenerateName, pod.Name, "the twin must be the one that is deleted")
	}
}

func TestStablePodLeavesTheSharedTemplateAlone(t *testing.T) {
	template := &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "agent"}}}
	template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}
	before, n := template.DeepCopy(), nodesOf("v2")[0]

	pod := stablePod(&appsv1.DaemonSet{}, template, "v1", n)

	assert.Equal(t, before, template)
	assert.Equal(t, map[string]string{"app": "agent", appsv1.DefaultDaemonSetUniqueLabelKey: "v1"}, pod.Labels)
	node, err := daemonutil.GetTargetNodeName(pod)
	require.NoError(t, err)
	assert.Equal(t, "a", node)
}
