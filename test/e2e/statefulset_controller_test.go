package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const ordinaryRolloutSpec = `{replicas: 2, selector: {matchLabels: {app: web}}, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:v1"}]}}}`

func TestStatefulSetIsHeldWhileTheControllerIsDown(t *testing.T) {
	h := harness.New(t)
	controller := h.OwnController(cluster.ControllerOptions{})
	db := h.StatefulSet("db", 2)
	rollout := db.Rollout(withoutSteps)
	db.SetImage("v2")
	rollout.WaitPhase(harness.Healthy)
	rollout.Patch("spec: {strategy: {" + harness.PausingAt(34) + "}}")

	controller.Kill()
	db.SetImage("v3")
	db.StaysVersions("v2 v2", stillFor)
	db.Scale(3)
	recreatePod(h, "db-1", "v2")
	db.WaitVersions("v2 v2 v2")

	require.NoError(t, controller.Restart())
	rollout.WaitPausedAt(1)
	assert.Equal(t, "v2 v2 v3", db.Versions())
}

func TestStatefulSetIsDrivenOnlyByTheLeader(t *testing.T) {
	h := harness.New(t)
	options := cluster.ControllerOptions{Args: []string{
		"--leader-elect=true", "--leader-election-lease-duration=10m", "--leader-election-renew-deadline=5m", "--leader-election-retry-period=500ms",
	}}
	leader := h.OwnController(options)
	db := h.StatefulSet("db", 1)
	rollout := db.Rollout(withoutSteps)
	standby := h.OwnController(options)
	h.Eventually(func() error {
		log, err := os.ReadFile(standby.LogFile)
		require.NoError(t, err)
		return harness.Contains("the standby's log", string(log), "New leader elected")
	})

	leader.Kill()
	db.SetImage("v2")
	db.StaysVersions("v1", 2*stillFor)

	leases := h.Kube.CoordinationV1().Leases(cluster.Namespace)
	list, err := leases.List(h.Ctx, metav1.ListOptions{})
	require.NoError(t, err)
	for _, lease := range list.Items {
		if strings.Contains(lease.Name, h.Namespace) {
			require.NoError(t, leases.Delete(h.Ctx, lease.Name, metav1.DeleteOptions{}))
		}
	}
	rollout.WaitPhase(harness.Healthy)
	assert.Equal(t, "v2", db.Versions())
}

func TestOnlyAnOrdinaryRolloutGetsReplicaSets(t *testing.T) {
	h := harness.New(t)
	web := h.NewRollout("web", ordinaryRolloutSpec)
	db := h.StatefulSet("db", 2, harness.Parallel)
	web.WaitPhase(harness.Healthy)
	web.SetImage("v2")
	for _, rollout := range []*harness.Rollout{harness.PausedCanary(db, 50), web} {
		rollout.WaitPausedAt(1)
		rollout.Promote()
		rollout.WaitPhase(harness.Healthy)
	}

	replicaSets, err := h.Kube.AppsV1().ReplicaSets(h.Namespace).List(h.Ctx, metav1.ListOptions{})
	require.NoError(t, err)
	var owners []string
	for _, replicaSet := range replicaSets.Items {
		owners = append(owners, replicaSet.OwnerReferences[0].Name)
	}
	assert.Equal(t, []string{"web", "web"}, owners)
	assert.Empty(t, web.Get().Finalizers)
	assert.Zero(t, web.Get().PluginStatus)
}
