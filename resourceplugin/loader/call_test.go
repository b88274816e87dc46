package loader_test

import (
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	log "github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/loader"
)

// inAndOutOfProcess runs a test on a built-in plugin and on a plugin process.
func inAndOutOfProcess(t *testing.T, test func(t *testing.T, name string, plugin resourceplugin.ResourcePlugin)) {
	t.Helper()
	registry := load(t, loader.Options{}, puppetEntry(t, "test/puppet"))
	for _, name := range []string{"statefulset", "test/puppet"} {
		plugin, _ := working(t, registry, name)
		t.Run(name, func(t *testing.T) { test(t, name, plugin) })
	}
}

func TestValuesSurviveACall(t *testing.T) {
	rollout := &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Replicas: new(int32(0))}}
	rollout.Spec.Template.Spec = corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(0)),
		AutomountServiceAccountToken:  new(false),
		Containers: []corev1.Container{{Name: "db", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: resource.MustParse("3Gi"),
		}}}},
	}
	values := map[string]any{
		"do": "echo", "large": int64(math.MaxInt64), "ratio": 0.25, "text": "<é>\x00\n",
		"nested": map[string]any{"list": []any{int64(1<<53 + 1), nil, false, map[string]any{}}},
	}
	inAndOutOfProcess(t, func(t *testing.T, _ string, plugin resourceplugin.ResourcePlugin) {
		result, err := plugin.Run(rollout, resourceplugin.ResourceContext{
			Config: values, Status: values, Goal: &resourceplugin.Goal{StableRevision: "a", NewRevision: "b", StableUnits: 3},
		})
		require.NoError(t, err)
		assert.Equal(t, map[string]any{
			"config": values, "status": values, "replicas": int64(0),
			"goal": map[string]any{"stableRevision": "a", "newRevision": "b", "stableUnits": int64(3), "newUnits": int64(0)},
		}, result.Status)
		assert.Equal(t, rollout.Spec.Template, *result.Workload.Groups[0].Template)
		assert.Equal(t, 1500*time.Millisecond, result.RequeueAfter)
	})
}

func TestPermitsAndProposalsSurviveACall(t *testing.T) {
	inAndOutOfProcess(t, func(t *testing.T, _ string, plugin resourceplugin.ResourcePlugin) {
		run := func(action string, permit resourceplugin.Permit) resourceplugin.ResourceResult {
			result, err := plugin.Run(&v1alpha1.Rollout{}, resourceplugin.ResourceContext{
				Config: map[string]any{"do": action}, Goal: &resourceplugin.Goal{NewRevision: "b", Permit: &permit},
			})
			require.NoError(t, err)
			return result
		}
		result := run("propose", resourceplugin.Permit{First: []string{"db-0"}, Take: []string{"db-1"}, Last: []string{"db-2"}})
		assert.True(t, result.Workload.ObeysPermit)
		assert.Equal(t, []resourceplugin.Proposal{{Unit: "db-0", Revision: "b"}, {Unit: "db-1", Revision: "b"}, {Unit: "db-2", Revision: "b"}}, result.Proposed)
		assert.Contains(t, run("echo", resourceplugin.Permit{}).Status["goal"], "permit", "an empty permit allows no unit, and a missing one allows all")
	})
}

func TestEachMethodReachesItsOwn(t *testing.T) {
	inAndOutOfProcess(t, func(t *testing.T, _ string, plugin resourceplugin.ResourcePlugin) {
		for name, method := range map[string]func(*v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error){
			"Run": plugin.Run, "Abort": plugin.Abort, "Terminate": plugin.Terminate,
		} {
			result, err := method(&v1alpha1.Rollout{}, resourceplugin.ResourceContext{})
			require.NoError(t, err)
			assert.Equal(t, name, result.Message)
		}
	})
}

func TestCallsRunConcurrently(t *testing.T) {
	inAndOutOfProcess(t, func(t *testing.T, _ string, plugin resourceplugin.ResourcePlugin) {
		var calls sync.WaitGroup
		for range meetingSize {
			calls.Go(func() {
				_, err := do(plugin, "meet")
				assert.NoError(t, err)
			})
		}
		calls.Wait()
	})
}

func TestFaultyCallsBecomeCountedErrors(t *testing.T) {
	faults := [][2]string{
		{"fail", "100%d out of luck"},
		{"invent a phase", `to Run was refused: its Phase "Done"`},
		{"hoard", "over the limit of 64 KiB"},
		{"return NaN", "cannot be written as JSON"},
		{"panic", "panicked in Run: out of wits"},
	}
	inAndOutOfProcess(t, func(t *testing.T, name string, plugin resourceplugin.ResourcePlugin) {
		callsBefore, errorsBefore := runMetrics(t, name)
		_, err := do(plugin, "nothing")
		require.NoError(t, err)
		for _, fault := range faults {
			result, err := do(plugin, fault[0])
			require.ErrorContains(t, err, fault[1])
			assert.NotEqual(t, resourceplugin.PhaseSuccessful, result.Phase)
		}
		calls, errors := runMetrics(t, name)
		assert.Equal(t, len(faults)+1, calls-callsBefore)
		assert.Equal(t, len(faults), errors-errorsBefore)
	})
}

func runMetrics(t *testing.T, plugin string) (calls, errors int) {
	t.Helper()
	families, err := legacyregistry.DefaultGatherer.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if labels := metric.GetLabel(); len(labels) != 2 || labels[0].GetValue() != "Run" || labels[1].GetValue() != plugin {
				continue
			}
			switch family.GetName() {
			case "rollout_resource_plugin_call_duration_seconds":
				calls = int(metric.GetHistogram().GetSampleCount())
			case "rollout_resource_plugin_call_errors_total":
				errors = int(metric.GetCounter().GetValue())
			}
		}
	}
	return calls, errors
}

func TestOutputJoinsTheControllersLog(t *testing.T) {
	plugin, _ := working(t, load(t, loader.Options{}, puppetEntry(t, "test/talker")), "test/talker")
	_, err := do(plugin, "print")
	require.NoError(t, err)
	requireLogged(t, log.InfoLevel, "test/talker", "100%s on stdout")
	requireLogged(t, log.InfoLevel, "test/talker", "on stderr")
	requireLogged(t, log.WarnLevel, "test/talker", "through logrus")
}

func TestAPluginGetsTheControllersConnection(t *testing.T) {
	t.Setenv("KUBECONFIG", "/some/other/cluster")
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte("rotated"), 0o600))
	registry := load(t, loader.Options{RESTConfig: &rest.Config{
		Host: "https://127.0.0.1:6443", BearerToken: "expired", BearerTokenFile: tokenFile,
		TLSClientConfig: rest.TLSClientConfig{CAData: []byte("authority")},
		Impersonate:     rest.ImpersonationConfig{UserName: "rollouts"},
	}}, puppetEntry(t, "test/client"))
	plugin, _ := working(t, registry, "test/client")

	result, err := do(plugin, "connect")
	require.NoError(t, err)
	assert.Subset(t, result.Status, map[string]any{
		"host": "https://127.0.0.1:6443", "token": "rotated", "tokenFile": tokenFile, "ca": "authority", "as": "rollouts",
	})
	kubeconfig, _ := result.Status["kubeconfig"].(string)
	require.FileExists(t, kubeconfig)
	registry.Close()
	assert.NoFileExists(t, kubeconfig)
}

func BenchmarkBuiltInCall(b *testing.B) {
	registry := loader.Load(b.Context(), loader.Options{
		Kube: clusterWith(nil), BuiltIn: map[string]resourceplugin.ResourcePlugin{"statefulset": &puppet{}},
	})
	for b.Loop() {
		plugin, err := registry.Get("statefulset")
		require.NoError(b, err)
		_, err = do(plugin, "identify")
		require.NoError(b, err)
	}
}
