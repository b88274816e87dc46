package members_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestALeaderGoesLastWithinItsMember(t *testing.T) {
	h := harness.New(t)
	db := h.Database()
	zones := h.Zones(abc[:2], 2, harness.WithDatabase)
	db.SetLeaders("a-1")
	rollout := zones.Rollout("db", harness.PausingAt(100), harness.Application(harness.ByRole, harness.CaughtUp, harness.Switchover))
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, []string{"stop a-0:v1", "POST /switchover a-1:v1", "lead a-0:v2", "stop a-1:v1", "stop b-1:v1", "stop b-0:v1"}, db.Story())

	db.Forget()
	rollout.Abort()
	zones.WaitVersions("v1 v1 | v1 v1")
	assert.Equal(t, []string{"stop b-1:v2", "stop b-0:v2", "stop a-1:v2", "POST /switchover a-0:v2", "lead a-1:v1", "stop a-0:v2"}, db.Story())
}

func TestALoneLeaderHandsOverToAnotherMemberAndChecksCoverAll(t *testing.T) {
	h := harness.New(t)
	db := h.Database()
	zones := h.Zones(abc[:2], 1, harness.WithDatabase)
	db.SetLeaders("a-0")
	rollout := zones.Rollout("db", noSteps, harness.Application(harness.ByRole, harness.CaughtUp, harness.Switchover))
	catchUp := db.Lag("b-0")
	zones[0].SetImage("v2")
	rollout.WaitMessage("check caught-up on pod b-0")
	zones.StaysVersions("v1 | v1", quiet)

	catchUp()
	zones.WaitVersions("v2 | v1")
	assert.Equal(t, []string{"POST /switchover a-0:v1", "lead b-0:v1", "stop a-0:v1"}, db.Story())
}

func TestABudgetOverAllMembersIsKept(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 2, harness.Parallel)
	budget := "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {minAvailable: %d, selector: {}}}"
	h.Apply(fmt.Sprintf(budget, 4))
	rollout := zones.Rollout("db", noSteps, wholeZones)
	zones.SetImage("v2")
	rollout.WaitMessage("a: ", "PodDisruptionBudget")
	zones.StaysVersions("v1 v1 | v1 v1", quiet)
	h.Apply(fmt.Sprintf(budget, 3))
	zones.WaitVersions("v2 v2 | v2 v2")
}

func TestAOneWayAbortStopsEveryMemberInPlace(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc, 2)
	rollout := zones.Rollout("db", harness.PausingAt(50), "resourcePlugin: {config: {onAbort: hold}}")
	zones.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Abort()
	rollout.WaitPhase(harness.Degraded, "aborted")
	for _, pod := range []string{"a-0", "b-0", "b-1", "c-1"} {
		h.DeletePod(pod)
	}
	zones.WaitVersions("v2 v2 | v1 v2 | v1 v1")
	zones.StaysVersions("v2 v2 | v1 v2 | v1 v1", quiet)

	rollout.Retry()
	rollout.WaitPausedAt(1)
	rollout.Promote()
	zones.WaitVersions("v2 v2 | v2 v2 | v2 v2")
}

func TestDaemonSetsAreMembersToo(t *testing.T) {
	h := harness.New(t)
	pools, lost := harness.Members{h.DaemonSet("a", 2), h.DaemonSet("b", 2)}, story{h: h}
	rollout := pools.Rollout("agent", harness.PausingAt(75))
	pools.SetImage("v2")
	rollout.WaitPausedAt(1)
	assert.Equal(t, []map[string]int{{"v2": 2}, {"v1": 1, "v2": 1}}, []map[string]int{pools[0].Count(), pools[1].Count()})
	rollout.Abort()
	pools.WaitVersions("v1 v1 | v1 v1")
	assert.Equal(t, "a b a", lost.since())
}

func TestARolloutPluginTakesAList(t *testing.T) {
	h := harness.New(t)
	zones := h.Zones(abc[:2], 1)
	const manifest = "{apiVersion: argoproj.io/v1alpha1, kind: RolloutPlugin, metadata: {name: db}, spec: {plugin: {name: statefulset, settle: 3s}, strategy: {%s}, %s}}"
	_, err := h.TryApply(fmt.Sprintf(manifest, noSteps, ""))
	require.ErrorContains(t, err, "give either workloadRef or workloadRefs")

	h.Apply(fmt.Sprintf(manifest, harness.PausingAt(50), "workloadRefs: "+zones.Refs()))
	h.Kubectl("wait", "rolloutplugin/db", "--for=jsonpath={.status.phase}=Successful", "--timeout=100s")
	zones.SetImage("v2")
	h.Rollout("db").WaitPausedAt(1)
	zones.WaitVersions("v2 | v1")
}

func TestAThirdPartysPluginGetsMembersUnchanged(t *testing.T) {
	h := harness.New(t)
	configMaps := corev1.SchemeGroupVersion.WithResource("configmaps")
	for _, name := range abc[:2] {
		h.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}, data: {version: v1}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s-0, labels: {example.com/follows: %[1]s}}, data: {version: v1}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s-1, labels: {example.com/follows: %[1]s}}, data: {version: v1}}`, name))
	}
	waitUnits := func(want string) {
		h.Eventually(func() error {
			units, err := h.Kube.CoreV1().ConfigMaps(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: "example.com/follows"})
			require.NoError(t, err)
			var versions []string
			for _, unit := range units.Items {
				versions = append(versions, unit.Data["version"])
			}
			return harness.Equal("units", strings.Join(versions, " "), want)
		})
	}
	rollout := h.NewRollout("settings", "strategy: {"+harness.PausingAt(75)+"}", `resourcePlugin: {name: example/settings, settle: 2s,
		workloadRefs: [{apiVersion: v1, kind: ConfigMap, name: a}, {apiVersion: v1, kind: ConfigMap, name: b}]}`)
	rollout.WaitPhase(harness.Healthy)
	h.Patch(configMaps, "b", "data: {version: v2}")
	h.Patch(configMaps, "a", "data: {version: v2}")
	rollout.WaitPausedAt(1)
	waitUnits("v2 v2 v2 v1")

	// A backup has the annotations, and no status.
	rollout.Wait(func(r *api.Rollout) error {
		return harness.Contains("the checkpoint", r.Annotations[api.CheckpointAnnotation], "CanaryPauseStep")
	})
	h.Kubectl("patch", "rollout", "settings", "--subresource=status", "--type=merge", "--patch", `{"status":null}`)
	rollout.WaitPausedAt(1)
	rollout.Abort()
	waitUnits("v1 v1 v1 v1")
	rollout.Delete()
}
