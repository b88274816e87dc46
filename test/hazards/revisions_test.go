package hazards

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

func revisionsMatching(h *harness.H, selector string) []appsv1.ControllerRevision {
	list, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: selector})
	require.NoError(h.T, err)
	return list.Items
}

func TestSavedRevisionOutlivesItsRolloutOnlyDuringAnUpdate(t *testing.T) {
	h := harness.New(t)
	waitOwners := func(want string) {
		t.Helper()
		h.Eventually(func() error {
			var owners []string
			for _, saved := range revisionsMatching(h, api.OwnerLabel) {
				owners = append(owners, "copy")
				for _, owner := range saved.OwnerReferences {
					owners = append(owners, owner.Kind)
				}
			}
			return harness.Equal("saved revisions and their owners", strings.Join(owners, " "), want)
		})
	}
	agent, db := h.DaemonSet("agent", 1), h.StatefulSet("db", 1)
	rollout := harness.PausedCanary(agent, 100)
	rollout.Promote()
	rollout.WaitPhase(harness.Healthy)
	waitOwners("copy Rollout DaemonSet")
	rollout.Delete()
	waitOwners("")

	harness.PausedCanary(db, 100).Delete()
	waitOwners("copy StatefulSet")
	h.Kubectl("delete", "statefulset", "db")
	waitOwners("")

	rollout = agent.Rollout(harness.PausingAt(100))
	agent.SetImage("v3")
	rollout.WaitPausedAt(1)
	h.Kubectl("delete", "daemonset", "agent", "--cascade=orphan")
	rollout.Delete()
	waitOwners("copy")
}

// giveRevisionOfKubernetes133 moves a workload's pods to a revision "old" of the same template, stored the old way.
func giveRevisionOfKubernetes133(h *harness.H, workload *harness.Workload) {
	old := revisionsMatching(h, "app="+workload.Name)[0]
	old.Name, old.ResourceVersion, old.Revision = workload.Name+"-old", "", 0
	old.Data.Raw = bytes.Replace(old.Data.Raw, []byte(`"metadata":{`), []byte(`"metadata":{"creationTimestamp":null,`), 1)
	label := old.Name
	if workload.Kind == "DaemonSet" {
		label, old.Labels[appsv1.ControllerRevisionHashLabelKey] = "old", "old"
	}
	_, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).Create(h.Ctx, &old, metav1.CreateOptions{})
	require.NoError(h.T, err)
	for _, pod := range workload.Pods() {
		h.Patch(corev1.SchemeGroupVersion.WithResource("pods"), pod.Name, fmt.Sprintf("metadata: {labels: {%s: %s}}", appsv1.ControllerRevisionHashLabelKey, label))
	}
}

func TestServiceKeepsEveryPodOfATemplateThatHasTwoRevisions(t *testing.T) {
	for _, kind := range []string{"DaemonSet", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			h := harness.New(t)
			var workload *harness.Workload
			if kind == "DaemonSet" {
				workload = h.DaemonSet("app", 3, func(set *appsv1.DaemonSet) { set.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType })
			} else {
				workload = h.StatefulSet("app", 3, harness.Parallel, func(set *appsv1.StatefulSet) { set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType })
			}
			giveRevisionOfKubernetes133(h, workload)
			h.Record(corev1.SchemeGroupVersion.WithResource("services"))
			h.Service("stable", "app")
			rollout := workload.Rollout("canary: {stableService: stable, steps: [{setWeight: 34}, {pause: {}}]}")
			stable := rollout.Get().Status.StableRS

			h.DeletePod(workload.Pods()[0].Name)
			workload.WaitVersions("v1 v1 v1")
			// In the end the Service again selects on a label that Kubernetes sets.
			h.Eventually(func() error {
				selected := h.Kubectl("get", "service", "stable", "--output=jsonpath={.spec.selector.controller-revision-hash}")
				for _, pod := range workload.Pods() {
					if err := harness.Equal("hash of "+pod.Name, pod.Labels[appsv1.ControllerRevisionHashLabelKey], selected); err != nil {
						return err
					}
				}
				return nil
			})
			h.DeletePod(workload.Pods()[1].Name)
			workload.WaitVersions("v1 v1 v1")

			assert.Equal(t, stable, rollout.WaitPhase(harness.Healthy).Status.CurrentPodHash)
			assert.Len(t, workload.Restarts(), 2)
			requireNoReadyPodLosesItsService(h)
		})
	}
}

// requireNoReadyPodLosesItsService also requires that every ready pod has the Service in the end.
func requireNoReadyPodLosesItsService(h *harness.H) {
	selector := labels.Nothing()
	ready, selected := map[types.UID]*corev1.Pod{}, map[types.UID]bool{}
	for _, change := range h.History().Changes {
		switch object := change.Object.(type) {
		case *unstructured.Unstructured:
			if set, found, _ := unstructured.NestedStringMap(object.Object, "spec", "selector"); found && object.GetKind() == "Service" {
				selector = labels.SelectorFromSet(set)
			}
		case *corev1.Pod:
			if ready[object.UID] = object; object.DeletionTimestamp != nil || !kubelet.HasCondition(&object.Status, corev1.PodReady) {
				delete(ready, object.UID)
			}
		}
		for uid, pod := range ready {
			matches := selector.Matches(labels.Set(pod.Labels))
			require.False(h.T, selected[uid] && !matches, "pod %s with %v dropped out of %s", pod.Name, pod.Labels, selector)
			selected[uid] = matches
		}
	}
	for uid, pod := range ready {
		require.True(h.T, selected[uid], pod.Name)
	}
}
