package e2e

import (
	"fmt"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestTwoInstancesSplitAFleet(t *testing.T) {
	h := harness.New(t)
	const elects = "--leader-elect=true"
	// Neither would work beside the other if they competed for one lease.
	first := h.OwnController(cluster.ControllerOptions{Args: []string{elects, "--leader-election-lease-duration=10m"}})
	secondID := h.Namespace + "-second"
	second, err := h.Cluster.StartController(h.Ctx, cluster.ControllerOptions{Args: []string{elects, "--instance-id=" + secondID}})
	require.NoError(t, err)
	t.Cleanup(second.Kill)
	moveToSecond := fmt.Sprintf("metadata: {labels: {%s: %s}}", v1alpha1.LabelKeyControllerInstanceID, secondID)

	east, west := h.StatefulSet("east", 2), h.StatefulSet("west", 2)
	eastRollout, westRollout := east.Rollout(harness.PausingAt(50)), west.Rollout(harness.PausingAt(50))
	westRollout.Patch(moveToSecond)
	east.SetImage("v2")
	west.SetImage("v2")
	eastRollout.WaitPausedAt(1)
	westRollout.WaitPausedAt(1)

	first.Kill()
	eastRollout.Promote()
	westRollout.Promote()
	west.WaitVersions("v2 v2")
	east.StaysVersions("v1 v2", stillFor)

	// A Rollout that is moved in the middle of its update carries on from there.
	eastRollout.Patch(moveToSecond)
	east.WaitVersions("v2 v2")
	eastRollout.WaitPhase(harness.Healthy)
}
