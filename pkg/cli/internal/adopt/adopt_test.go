package adopt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/lint"
)

// sound is a live StatefulSet with nothing to warn of, with the defaults that the API server fills in.
const sound = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: prod}
spec:
  replicas: 3
  minReadySeconds: 10
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - {name: db, image: "app:1", ports: [{containerPort: 6379}], readinessProbe: {tcpSocket: {port: 6379}}}
`

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), object), text)
	return object
}

// propose adopts the sound set after replacing each old text with the new one that follows it.
func propose(t *testing.T, around Surroundings, oldAndNew ...string) (Proposal, error) {
	t.Helper()
	w, err := Read(parse(t, strings.NewReplacer(oldAndNew...).Replace(sound)))
	require.NoError(t, err)
	return Propose([]Workload{w}, around)
}

func TestEveryStageMovesMorePodsAndLeavesSome(t *testing.T) {
	assert.Equal(t, []stage{{}}, stagesFor(1))
	assert.Equal(t, []stage{{34, 1, 3, ""}}, stagesFor(3))
	assert.Equal(t, []stage{{1, 50, 5000, ""}, {10, 500, 5000, "10m"}, {50, 2500, 5000, "10m"}}, stagesFor(5000))
	for total := 2; total <= 5000; total++ {
		stages, moved := stagesFor(total), 0
		require.Equal(t, max(1, total/100), stages[0].Pods, "the first stage of %d", total)
		for _, next := range stages {
			require.True(t, moved < next.Pods && next.Pods < total, "%+v", stages)
			moved = next.Pods
		}
	}
}

func TestPresetOf(t *testing.T) {
	for image, want := range map[string]string{
		"redis":                             "redis",
		"registry.example.com:5000/redis:7": "redis",
		"example.com/redis-stack-server@sha256:0": "redis",
		"example.com/coreos/etcd:v3.6.3":          "etcd",
		"example.com/zalando/spilo-17:4.0":        "patroni",
		"example.com/postgres_patroni":            "patroni",
		"example.com/redis_exporter:1":            "",
		"example.com/redis-cluster:7":             "",
		"example.com/etcd/web:redis":              "",
		"rediscover":                              "",
		"postgres:17":                             "",
	} {
		assert.Equal(t, want, presetOf(image), image)
	}
	for _, preset := range application.PresetNames() {
		assert.Equal(t, preset, presetOf(preset), "every preset can be suggested")
	}
}

func TestEachRiskIsOneWarning(t *testing.T) {
	const metadata, fromHelm = "namespace: prod", "namespace: prod, annotations: {meta.helm.sh/release-name: shop}"
	applied := func(strategy string) string {
		return fmt.Sprintf(`namespace: prod, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"updateStrategy": %s}}'}`, strategy)
	}
	for want, change := range map[string][]string{
		"no readiness probe":          {"readinessProbe", "livenessProbe"},
		"no minReadySeconds":          {"minReadySeconds: 10", ""},
		"has volume claims":           {"replicas: 3", "volumeClaimTemplates: [{metadata: {name: data}}]"},
		"reads ConfigMaps (settings)": {"name: db, image", "envFrom: [{configMapRef: {name: settings}}], name: db, image"},
		"has no pod":                  {"replicas: 3", "replicas: 0"},
		`controlled by Cluster "pg"`:  {metadata, metadata + ", ownerReferences: [{kind: Cluster, name: pg, controller: true}]"},
		"helm get manifest shop":      {metadata, fromHelm},
		"type: OnDelete, so applying": {metadata, fromHelm, "RollingUpdate, rollingUpdate: {partition: 0}", "OnDelete"},
		"partition, so applying":      {"partition: 0", "partition: 2"},
		"rollingUpdate.partition, so": {metadata, applied(`{"rollingUpdate": {"partition": 0}}`)},
		`preset "redis"`:              {"app:1", "redis:7"},
		"declares TCP port 2379":      {"app:1", "etcd:3"},
	} {
		proposal, err := propose(t, Surroundings{}, change...)
		require.NoError(t, err)
		require.Len(t, proposal.Warnings, 1, want)
		assert.Contains(t, proposal.Warnings[0], want)
	}
	for _, change := range [][]string{nil, {metadata, applied(`{"type": "RollingUpdate"}`)}} {
		proposal, err := propose(t, Surroundings{}, change...)
		require.NoError(t, err)
		assert.Empty(t, proposal.Warnings)
	}
}

func TestTheRolloutPassesLintAlsoWithItsCommentsTakenUp(t *testing.T) {
	for _, size := range []string{"1", "3", "300"} {
		proposal, err := propose(t, Surroundings{}, "name: db, namespace: prod", `name: "no", namespace: "123"`, "app:1", "redis:7",
			"replicas: 3", "replicas: "+size+"\n  volumeClaimTemplates: [{metadata: {name: data}}]")
		require.NoError(t, err)
		takenUp := strings.NewReplacer("# config:", "config:", "# application:", "application:").Replace(proposal.Manifest)
		assert.Contains(t, takenUp, "\n    config: {onAbort: rollback}\n")
		assert.Contains(t, takenUp, "\n    application: {preset: redis}\n")
		for _, manifest := range []string{proposal.Manifest, takenUp} {
			rollout := parse(t, manifest)
			assert.Equal(t, "123/no", rollout.GetNamespace()+"/"+rollout.GetName())
			assert.Empty(t, lint.Check([]*unstructured.Unstructured{rollout}, ""), manifest)
		}
	}
}

func TestOneRolloutForSeveralWorkloads(t *testing.T) {
	zone := func(name string, oldAndNew ...string) *unstructured.Unstructured {
		return parse(t, strings.NewReplacer(append(oldAndNew, "name: db, namespace", "name: "+name+", namespace")...).Replace(sound))
	}
	proposeFor := func(objects ...*unstructured.Unstructured) (Proposal, error) {
		var members []Workload
		for _, object := range objects {
			w, err := Read(object)
			require.NoError(t, err)
			members = append(members, w)
		}
		return Propose(members, Surroundings{})
	}
	a := zone("db-zone-a", "replicas: 3", "replicas: 3\n  volumeClaimTemplates: [{metadata: {name: data}}]")
	b := zone("db-zone-b", "name: db, image", "envFrom: [{configMapRef: {name: settings}}], name: db, image")
	for config, members := range map[string][]*unstructured.Unstructured{
		`{onAbort: rollback, restore: {configMaps: ["*"]}}`: {a, b},
		`{restore: {configMaps: ["*"]}}`:                    {zone("db-zone-c"), b},
	} {
		proposal, err := proposeFor(members...)
		require.NoError(t, err)
		assert.Contains(t, proposal.Manifest, "# config: "+config+"\n")
		assert.Contains(t, proposal.Manifest, "setWeight: 50 # 3 of 6 pods")
		assert.Contains(t, proposal.Warnings[len(proposal.Warnings)-1], `"db-zone-b" reads ConfigMaps`)

		takenUp := parse(t, strings.Replace(proposal.Manifest, "# config:", "config:", 1))
		assert.Equal(t, "db", takenUp.GetName())
		for _, member := range members {
			unstructured.RemoveNestedField(member.Object, "spec", "updateStrategy")
		}
		assert.Empty(t, lint.Check(append(members, takenUp), ""), "the suggestion answers every warning")
	}

	_, err := proposeFor(a, a)
	assert.ErrorContains(t, err, "given twice")
	_, err = proposeFor(a, zone("agent", "StatefulSet", "DaemonSet"))
	assert.ErrorContains(t, err, "cannot share a Rollout")
}

func TestNoRolloutIsOverwrittenOrDoubled(t *testing.T) {
	rollout := func(name, spec string) Surroundings {
		return Surroundings{Rollouts: []*unstructured.Unstructured{
			parse(t, fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: %s}, spec: {%s}}", name, spec)),
		}}
	}
	proposal, err := propose(t, rollout("db", "workloadRef: {apiVersion: apps/v1, kind: Deployment, name: db}"))
	require.NoError(t, err)
	assert.Equal(t, "db-statefulset", parse(t, proposal.Manifest).GetName())

	_, err = propose(t, rollout("first", "resourcePlugin: {name: statefulset, workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}"))
	assert.ErrorContains(t, err, `already belongs to Rollout "first"`)
	_, err = propose(t, Surroundings{}, "namespace: prod", "annotations: {resourceplugin.argoproj.io/rollout: gone}")
	assert.ErrorContains(t, err, `"release gone"`)
}
