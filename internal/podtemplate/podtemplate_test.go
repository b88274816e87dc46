package podtemplate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestFingerprintKeepsTheValueThatClustersHaveStored(t *testing.T) {
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:v1"}}}}
	assert.Equal(t, "27qhsn4m3vyrv", Fingerprint(template))
}

func TestPodGetsTheFieldsThatOurTypesLack(t *testing.T) {
	template, newer, err := Decode([]byte(`{"$patch":"replace","metadata":{"creationTimestamp":null},"spec":{
		"future":{"count":9007199254740993},"unset":null,
		"containers":[{"name":"a","resources":{}},{"name":"b","resources":{"future":false}}],
		"volumes":[{"name":"v","futureSource":{}}],"tolerations":[{"future":1}]}}`))
	require.NoError(t, err)
	pod := &corev1.Pod{Spec: template.Spec}
	pod.Name, pod.Spec.Tolerations = "agent-x", nil

	data := newer.EncodePod(pod)

	assert.JSONEq(t, `{"metadata":{"name":"agent-x"},"status":{},"spec":{
		"future":{"count":9007199254740993},
		"containers":[{"name":"a","resources":{}},{"name":"b","resources":{"future":false}}],
		"volumes":[{"name":"v","futureSource":{}}]}}`, string(data))
	assert.Contains(t, string(data), "9007199254740993")
}
