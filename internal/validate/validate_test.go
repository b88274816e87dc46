package validate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/validate"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

const (
	ref   = "{apiVersion: apps/v1, kind: StatefulSet, name: db}"
	block = "resourcePlugin: {name: statefulset, workloadRef: " + ref + "}"
	plain = "strategy: {canary: {}}"
)

func parse(t *testing.T, spec string) *api.Rollout {
	var object unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte("{kind: Rollout, metadata: {name: db, namespace: shop}, spec: {"+spec+"}}"), &object.Object))
	rollout, err := api.FromUnstructured(&object)
	require.NoError(t, err)
	return rollout
}

func withCanary(fields string) string { return block + ", strategy: {canary: {" + fields + "}}" }

func TestAcceptedRollouts(t *testing.T) {
	for name, spec := range map[string]string{
		"the reference in the block": block + ", " + plain,
		"spec.workloadRef":           "resourcePlugin: {name: statefulset-plugin}, workloadRef: " + ref + ", " + plain,
		"a count without a router":   withCanary("steps: [{setCanaryScale: {replicas: 1}}, {analysis: {templates: [{templateName: a}]}}]"),
		"fields without an effect":   withCanary("maxSurge: 1, dynamicStableScale: true, scaleDownDelaySeconds: 5"),
		"a third party's config":     "resourcePlugin: {name: acme/db, config: {anything: 1}, workloadRef: " + ref + "}, " + plain,
		"a mounted claim template": `resourcePlugin: {name: statefulset, config: {volumeClaimTemplates: [{metadata: {name: data}}]}}, selector: {matchLabels: {app: db}},
			template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db, volumeMounts: [{name: data, mountPath: /data}]}]}}, ` + plain,
	} {
		assert.NoError(t, validate.Rollout(parse(t, spec), builtin.Plugins(nil)), name)
	}
}

func TestRefusedRollouts(t *testing.T) {
	for want, spec := range map[string]string{
		"spec.resourcePlugin is missing": plain,
		"no workload is named":           "resourcePlugin: {name: statefulset}, " + plain,
		"named more than once":           block + ", workloadRef: " + ref + ", " + plain,
		"is incomplete":                  "resourcePlugin: {name: statefulset, workloadRef: {name: db}}, " + plain,
		`namespace is "other"`:           "resourcePlugin: {name: statefulset, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db, namespace: other}}, " + plain,
		`names a "StatefulSet"`:          "resourcePlugin: {name: daemonset, workloadRef: " + ref + "}, " + plain,
		`did you mean "onAbort"`:         "resourcePlugin: {name: statefulset, config: {onabort: hold}, workloadRef: " + ref + "}, " + plain,
		"scaleDown":                      "resourcePlugin: {name: statefulset}, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db, scaleDown: onsuccess}, " + plain,
		"antiAffinity":                   withCanary("antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}"),
		"replicaProgressThreshold":       withCanary("replicaProgressThreshold: {type: Pods, value: 1}"),
		`"maxUnavailable" is "some"`:     withCanary("maxUnavailable: some"),
		"more than one thing":            withCanary("steps: [{setWeight: 10, pause: {}}]"),
		"needs replicas or weight":       withCanary("steps: [{setCanaryScale: {}}]"),
		"could never pass":               withCanary("steps: [{analysis: {templates: [{templateName: a}]}}]"),
		"steps[0].setWeight":             withCanary("steps: [{setWeight: 101}]"),
	} {
		assert.ErrorContains(t, validate.Rollout(parse(t, spec), builtin.Plugins(nil)), want)
	}
}

func TestIgnoredFieldsShareOneWarning(t *testing.T) {
	assert.Empty(t, validate.Warnings(parse(t, withCanary("maxUnavailable: 1"))))
	warnings := validate.Warnings(parse(t, withCanary("maxSurge: 1, dynamicStableScale: true")))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "dynamicStableScale, maxSurge")
}

func TestStrategiesThatDoNotFitTheWorkload(t *testing.T) {
	mounting := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "data"}}}}}}
	workload := resourceplugin.WorkloadState{
		Total: 1, Revision: "a", UnitsArePods: true, ProtectedServices: []string{"db-peers"},
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		Groups:   []resourceplugin.Group{{Name: "a", Revision: "a", Template: mounting}},
	}
	assert.NoError(t, validate.Workload(parse(t, withCanary("stableService: db, canaryMetadata: {labels: {role: canary}}")), workload))
	assert.NoError(t, validate.Workload(parse(t, block+", strategy: {blueGreen: {activeService: db}}"), workload), "the number of replicas is no mistake")
	for want, spec := range map[string]string{
		`Service "db-peers", which governs`: withCanary("stableService: db-peers"),
		`the label "app"`:                   withCanary("canaryMetadata: {labels: {app: canary}}"),
		`the volume claim "data"`:           withCanary("steps: [{experiment: {templates: [{name: a, specRef: canary}]}}]"),
	} {
		assert.ErrorContains(t, validate.Workload(parse(t, spec), workload), want)
	}
}
