package application

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// block reads the fields of a block, in YAML's flow style.
func block(t *testing.T, fields string) *pluginapi.Application {
	t.Helper()
	parsed := &pluginapi.Application{}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), parsed), fields)
	return parsed
}

// withSamplePreset keeps the tests of overriding apart from what the shipped presets say.
func withSamplePreset(t *testing.T) {
	presets["sample"] = block(t, `connection: {port: 80},
		leader: {http: {path: /role, headers: {A: a}}, condition: result.leads},
		checks: [{name: lag, http: {path: /lag}, condition: result < 5, for: 3s, pods: followers, timeout: 1m}],
		handover: {http: {path: /switch, json: {from: "{{pod.name}}"}}, onTimeout: proceed},
		before: [{name: drain, tcp: {send: DRAIN}}], after: [{name: fill, tcp: {send: FILL}}]`)
	t.Cleanup(func() { delete(presets, "sample") })
}

func TestEachPresetIsCompleteByItself(t *testing.T) {
	for name, port := range map[string]int32{"etcd": 2379, "patroni": 8008, "redis": 6379} {
		assert.Contains(t, PresetNames(), name)
		spec := Resolve(block(t, "preset: "+name))
		for _, field := range Calls(spec) {
			assert.Equal(t, intstr.FromInt32(port), *Port(field.Call, spec.Connection), field.Path)
		}
	}
	for _, name := range PresetNames() {
		given := block(t, "preset: "+name)
		require.NoError(t, Validate(given), name)
		spec := Resolve(given)
		assert.Empty(t, spec.Leader.MatchLabels, "%s must need no role label", name)
		assert.NotEmpty(t, spec.Checks, name)
		assert.NotNil(t, spec.Handover, name)
	}
}

func TestGivenFieldsOverrideThePreset(t *testing.T) {
	withSamplePreset(t)
	const lag = "{name: lag, http: {path: /lag}, condition: result < 5, for: 3s, pods: followers, timeout: 1m}"
	// Each case gives the fields that end up unlike the preset's.
	for given, changed := range map[string]string{
		"":                                        "",
		"connection: {port: admin}":               "connection: {port: admin}",
		"connection: {secretName: db}":            "connection: {port: 80, secretName: db}",
		"leader: {condition: result.primary}":     "leader: {http: {path: /role, headers: {A: a}}, condition: result.primary}",
		"leader: {http: {port: 81}}":              "leader: {http: {port: 81, path: /role, headers: {A: a}}, condition: result.leads}",
		"leader: {http: {headers: {B: b}}}":       "leader: {http: {path: /role, headers: {A: a, B: b}}, condition: result.leads}",
		"leader: {matchLabels: {role: primary}}":  "leader: {matchLabels: {role: primary}}",
		"checks: [{name: lag, for: 9s}]":          "checks: [{name: lag, http: {path: /lag}, condition: result < 5, for: 9s, pods: followers, timeout: 1m}]",
		"checks: [{name: lag, tcp: {send: a}}]":   "checks: [{name: lag, tcp: {send: a}, for: 3s, pods: followers, timeout: 1m}]",
		"checks: [{name: disk, http: {}}]":        "checks: [" + lag + ", {name: disk, http: {}}]",
		"handover: {timeout: 9s}":                 `handover: {http: {path: /switch, json: {from: "{{pod.name}}"}}, timeout: 9s, onTimeout: proceed}`,
		"handover: {http: {json: {to: b}}}":       `handover: {http: {path: /switch, json: {from: "{{pod.name}}", to: b}}, onTimeout: proceed}`,
		"handover: {onTimeout: abort, tcp: {}}":   "handover: {tcp: {}, onTimeout: abort}",
		"before: [{name: drain, tcp: {port: 9}}]": "before: [{name: drain, tcp: {port: 9, send: DRAIN}}]",
		"after: [{name: log, http: {}}]":          "after: [{name: fill, tcp: {send: FILL}}, {name: log, http: {}}]",
	} {
		untouched := presets["sample"].DeepCopy()
		want := fieldsOf(t, untouched)
		want["preset"] = "sample"
		for name, value := range fieldsOf(t, block(t, changed)) {
			want[name] = value
		}
		assert.Equal(t, want, fieldsOf(t, Resolve(block(t, "preset: sample, "+given))), given)
		require.Equal(t, untouched, presets["sample"], "%s changed the preset for every other Rollout", given)
	}
}

func fieldsOf(t *testing.T, spec *pluginapi.Application) map[string]any {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	require.NoError(t, err)
	return fields
}

// The block is copied, and stored in the status, before it is resolved.
func TestAnEmptyListRemovesThePresetsAlsoOnceStored(t *testing.T) {
	withSamplePreset(t)
	stored := &pluginapi.Application{}
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fieldsOf(t, block(t, "preset: sample, checks: [], after: []").DeepCopy()), stored))
	spec := Resolve(stored)
	assert.Empty(t, spec.Checks)
	assert.Empty(t, spec.After)
	assert.Len(t, spec.Before, 1)
}

func TestNoBlockResolvesToNone(t *testing.T) {
	assert.Nil(t, Resolve(nil))
	assert.NoError(t, Validate(nil))
}

func TestACallsTimeout(t *testing.T) {
	assert.Equal(t, 5*time.Minute, Timeout(pluginapi.Call{}))
	assert.Equal(t, 90*time.Second, Timeout(pluginapi.Call{Timeout: "1m30s"}))
}

func TestOnlyADeclaredTCPPortIsFound(t *testing.T) {
	pod := &corev1.PodSpec{
		InitContainers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "sidecar", ContainerPort: 9000}}}},
		Containers: []corev1.Container{{Ports: []corev1.ContainerPort{
			{Name: "gossip", ContainerPort: 53, Protocol: corev1.ProtocolUDP},
			{Name: "admin", ContainerPort: 8008, HostPort: 18008, Protocol: corev1.ProtocolTCP},
			{ContainerPort: 5432},
		}}},
	}
	for wanted, number := range map[string]int32{"8008": 8008, "admin": 8008, "5432": 5432, "sidecar": 9000} {
		found, err := DeclaredPort(pod, intstr.Parse(wanted))
		assert.NoError(t, err, wanted)
		assert.Equal(t, number, found)
	}
	for _, wanted := range []string{"53", "gossip", "18008", "22", "Admin"} {
		_, err := DeclaredPort(pod, intstr.Parse(wanted))
		assert.EqualError(t, err, "no container declares TCP port "+wanted)
	}
}

func TestSecretKeysAreFoundInEveryTemplate(t *testing.T) {
	assert.Equal(t, []string{"body", "password", "token", "word"}, SecretKeys(block(t, `
		connection: {basicAuth: {password: "{{secret.password}}"}, headers: {A: "{{ secret.token }} {{secret.password}}"}},
		before: [{name: a, http: {path: "/{{pod.name}}", json: {list: [{deep: "{{secret.body}}"}]}}}, {name: b, tcp: {send: "{{secret.word}}"}}]`)))
}
