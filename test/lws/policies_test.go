package lws_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// installPolicies binds the guard and the hold policy only to the namespaces that are labelled with their name.
func installPolicies(ctx context.Context, c *cluster.Cluster) error {
	var all manifests.Objects
	for label, objects := range map[string]manifests.Objects{"guard": c.Manifests.Guard, "hold-policy": c.HoldPolicy()} {
		for _, object := range objects {
			if object = object.DeepCopy(); strings.HasSuffix(object.GetKind(), "Binding") {
				if err := unstructured.SetNestedField(object.Object, "true", "spec", "matchResources", "namespaceSelector", "matchLabels", label); err != nil {
					return err
				}
			}
			all = append(all, object)
		}
	}
	return c.Apply(ctx, "", all)
}

func turnOn(h *harness.H, policies ...string) {
	for _, policy := range policies {
		_, err := h.Kube.CoreV1().Namespaces().Patch(h.Ctx, h.Namespace, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, policy), metav1.PatchOptions{})
		require.NoError(h.T, err)
	}
}

func declaring(partition int) string {
	return fmt.Sprintf("rolloutStrategy: {type: RollingUpdate, rollingUpdateConfiguration: {partition: %d}}", partition)
}

func TestTheHoldPolicyKeepsAPluginsHold(t *testing.T) {
	for way, write := range map[string]struct {
		args []string
		spec string
		// original is what a release is to put back.
		original string
	}{
		"server-side": {[]string{"apply", "--server-side", "--field-manager=sync"}, declaring(1), "1"},
		"client-side": {[]string{"apply"}, declaring(1), "1"},
		"replace":     {[]string{"replace"}, "", "0"},
	} {
		t.Run(way, func(t *testing.T) {
			h := harness.New(t)
			turnOn(h, "hold-policy", "guard")
			send := func(args []string, version, spec string) {
				h.Kubectl(slices.Concat(args, []string{"--filename", harness.FileOf(t, manifest(name, 3, groupSize, version, spec))})...)
			}
			s := set{h}
			send([]string{"apply", "--server-side", "--field-manager=sync"}, "v1", "")
			s.waitGroups("v1 v1 v1")
			t.Cleanup(func() { checkGuarantees(h) })
			r := s.rollout(harness.PausingAt(34))

			send(write.args, "v2", write.spec)
			hold, _ := resourceplugin.HoldOf(s.get())
			assert.Equal(t, write.original, hold.Original)
			r.WaitPausedAt(1)
			send(write.args, "v2", write.spec)
			s.staysGroups("v1 v1 v2")
			assert.Empty(t, h.Events("reason=HoldUndone"), "the plugin never had to set the hold again")

			r.Promote()
			s.waitGroups("v2 v2 v2")
			r.WaitPhase(harness.Healthy)
			r.Delete()
			assert.Equal(t, write.original, partitionOf(s.get()))
		})
	}
}

func TestTheGuardRefusesWhatWouldUndoAPluginsHold(t *testing.T) {
	h := harness.New(t)
	turnOn(h, "guard")
	s := newSet(h, 2)
	r := s.rollout(harness.PausingAt(50))

	_, err := h.TryApply(manifest(name, 2, groupSize, "v2", declaring(0)))
	require.ErrorContains(t, err, "LeaderWorkerSet model is held by Rollout model, and this write would change its template without the hold: "+
		"drop spec.rolloutStrategy.rollingUpdateConfiguration.partition")

	// At rest the plugin only has to set the hold again.
	s.patch("spec: {" + declaring(0) + "}")
	r.WaitEvent("HoldUndone", "partition")
	assert.Equal(t, closed, partitionOf(s.get()))

	s.setImage("v2")
	r.WaitPausedAt(1)
	_, err = h.TryApply(manifest(name, 2, groupSize, "v2", declaring(0)))
	require.ErrorContains(t, err, "would undo the hold while an update is pending")
	s.patch("spec: {replicas: 3}")
	s.waitGroups("v1 v2 v1")
}
