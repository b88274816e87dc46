// Package members_test is about Rollouts that list several workloads. `make test-members` runs it. In every test, the
// guarantee watcher checks that two members are never down together.
package members_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{Setup: registerSample}) }

// registerSample installs a third party's plugin, which knows nothing of lists, permits or checkpoints.
func registerSample(ctx context.Context, c *cluster.Cluster) error {
	sample, err := cluster.Build(ctx, "./test/cmd/resource-plugin-sample")
	if err != nil {
		return err
	}
	objects, err := manifests.Parse(fmt.Appendf(nil, `
{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {resourcePlugins: %q}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: settings-plugin}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, deletecollection]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: settings-plugin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: settings-plugin}
subjects: [{kind: ServiceAccount, name: argo-rollouts, namespace: %s}]`,
		cluster.ConfigMap, fmt.Sprintf("[{name: example/settings, location: %q}]", "file://"+sample), cluster.Namespace))
	if err != nil {
		return err
	}
	return c.Apply(ctx, cluster.Namespace, objects)
}

const (
	// quiet is how long a test watches for something that must not happen. pastSettling is that, after a template change.
	quiet        = 1500 * time.Millisecond
	pastSettling = 2*time.Second + quiet

	wholeZones = "resourcePlugin: {config: {maxUnavailable: 100%}}"
	noSteps    = "canary: {}"
)

var abc = []string{"a", "b", "c"}

func list(members ...*harness.Workload) string {
	return "spec: {resourcePlugin: {workloadRef: null, workloadRefs: " + harness.Members(members).Refs() + "}}"
}

// story notes in which order the members lose pods.
type story struct {
	h    *harness.H
	told int
}

// since returns the members that have lost pods since it was last called, as in "a b a".
func (s *story) since() string {
	var members []string
	gone := map[string]bool{}
	changes := s.h.History().Changes
	for i, change := range changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && (pod.DeletionTimestamp != nil || change.Deleted) && !gone[string(pod.UID)] {
			if gone[string(pod.UID)] = true; i >= s.told {
				members = append(members, metav1.GetControllerOf(pod).Name)
			}
		}
	}
	s.told = len(changes)
	return strings.Join(slices.Compact(members), " ")
}

func waitMembers(rollout *harness.Rollout, want string) *api.Rollout {
	return rollout.Wait(func(r *api.Rollout) error {
		var names []string
		for _, member := range r.PluginStatus.Members {
			names = append(names, member.Name)
		}
		return harness.Equal("members", strings.Join(names, " "), want)
	})
}

func isHeld(set *appsv1.StatefulSet) bool {
	return set.Labels[api.ManagedLabel] == "true" && *set.Spec.UpdateStrategy.RollingUpdate.Partition > 0
}

func waitHeld(h *harness.H, member *harness.Workload, want bool) {
	h.T.Helper()
	h.Eventually(func() error { return harness.Equal(member.Name+" is held", isHeld(member.StatefulSet()), want) })
}
