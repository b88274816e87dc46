package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestNamespacedInstall(t *testing.T) {
	h := harness.New(t)
	h.Apply(yamlOf(t, h.Cluster.Manifests.NamespaceInstall))
	controller := h.OwnController(cluster.ControllerOptions{Namespace: h.Namespace, Args: []string{"--namespaced"}})
	h.Service("db-stable", "db")
	h.Service("db-canary", "db")
	db := h.StatefulSet("db", 2, harness.WithClaims)
	rollout := db.Rollout("canary: {stableService: db-stable, canaryService: db-canary, steps: [{setWeight: 100}, {pause: {}}]}")

	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	rollout.Abort()
	db.WaitVersions("v1 v1")
	rollout.Delete()
	for line := range strings.Lines(logOf(h, controller)) {
		assert.NotContains(t, line, "forbidden")
	}

	agent := h.DaemonSet("agent", 1).NewRollout("canary: {}")
	agent.WaitInvalid("list and watch nodes")
	h.Kubectl("create", "clusterrole", h.Namespace, "--verb=list,watch", "--resource=nodes")
	h.Kubectl("create", "clusterrolebinding", h.Namespace, "--clusterrole="+h.Namespace, "--serviceaccount="+h.Namespace+":argo-rollouts")
	agent.WaitPhase(harness.Healthy)
}

// These rights come from the role of Argo Rollouts, which a later release of it may narrow.
func TestBothInstallsCanMakeTheCallsOfAnApplication(t *testing.T) {
	h := harness.New(t)
	h.Apply(yamlOf(t, h.Cluster.Manifests.NamespaceInstall))
	for _, namespace := range []string{cluster.Namespace, h.Namespace} {
		for _, right := range []string{"get secrets", "get analysistemplates", "create analysisruns", "watch analysisruns", "delete analysisruns"} {
			h.Eventually(func() error {
				_, err := h.TryKubectl(append([]string{"auth", "can-i", "--as=system:serviceaccount:" + namespace + ":argo-rollouts"}, strings.Fields(right)...)...)
				return err
			})
		}
	}
}
