package podconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func templateOf(t *testing.T) *corev1.PodTemplateSpec {
	var template corev1.PodTemplateSpec
	require.NoError(t, yaml.Unmarshal([]byte(`
initContainers:
  - {name: setup, volumeMounts: [{name: once}]}
  - {name: sidecar, restartPolicy: Always, volumeMounts: [{name: live}]}
containers:
  - name: app
    envFrom: [{configMapRef: {name: env, optional: true}}]
    env: [{name: A, value: a}, {name: B, valueFrom: {secretKeyRef: {name: live, key: b}}}]
    volumeMounts: [{name: file, subPath: a}]
volumes:
  - {name: once, secret: {secretName: once}}
  - {name: live, configMap: {name: live}}
  - {name: file, projected: {sources: [{configMap: {name: file, items: [{key: a}]}}]}}
  - {name: unmounted, configMap: {name: unmounted}}`), &template.Spec))
	return &template
}

func TestReferencesSayHowEachObjectIsRead(t *testing.T) {
	references := References(&templateOf(t).Spec)
	for i := range references {
		references[i].name = nil
	}
	assert.Equal(t, []Reference{
		{Object: "Secret/once", ReadAtStart: true},
		{Object: "ConfigMap/live"},
		{Object: "ConfigMap/file", Keys: []string{"a"}, ReadAtStart: true},
		{Object: "ConfigMap/env", Optional: true, ReadAtStart: true},
		{Object: "Secret/live", Keys: []string{"b"}, ReadAtStart: true},
	}, references)
}

func TestCopiesAreAppliedByKindAndLeaveTheTemplateAlone(t *testing.T) {
	template, copies := templateOf(t), Copies{"ConfigMap/live": "live-1", "ConfigMap/env": "env-1", "Secret/once": "once-1"}
	applied := copies.Apply(template)
	assert.Equal(t, []string{"env-1", "file", "live-1"}, Names(&applied.Spec, ConfigMap))
	assert.Equal(t, []string{"live", "once-1"}, Names(&applied.Spec, Secret))
	assert.Equal(t, copies, CopiesOf(applied))
	assert.Equal(t, templateOf(t), template)
}

func TestDigestIsStoredAndSoNeverChanges(t *testing.T) {
	assert.Equal(t, "aaa34418fd86793fed17a7b91fae79a6", digestOf(&corev1.ConfigMap{Data: map[string]string{"a": "b"}}))
	assert.Equal(t, digestOf(&corev1.ConfigMap{}), digestOf(&corev1.ConfigMap{Data: map[string]string{}}))
}
