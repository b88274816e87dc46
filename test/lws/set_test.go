package lws_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	name        = "model"
	groupLabel  = "leaderworkerset.sigs.k8s.io/group-index"
	workerLabel = "leaderworkerset.sigs.k8s.io/worker-index"
	revisionKey = "leaderworkerset.sigs.k8s.io/template-revision-hash"
	// groupSize is a leader and one worker, unless a test changes it.
	groupSize = 2
	closed    = "1073741824"
)

var leaderWorkerSets = schema.GroupVersionResource{Group: "leaderworkerset.x-k8s.io", Version: "v1", Resource: "leaderworkersets"}

// manifest labels the leaders app=<name> and the workers app=<name>-worker. Further lines are added to the spec.
func manifest(name string, groups, size int, version string, spec ...string) string {
	return fmt.Sprintf(`
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  leaderWorkerTemplate:
    size: %[3]d
    leaderTemplate: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:%[4]s"}]}}
    workerTemplate: {metadata: {labels: {app: %[1]s-worker}}, spec: {containers: [{name: app, image: "app:%[4]s"}]}}
  %[5]s
`, name, groups, size, version, strings.Join(spec, "\n  "))
}

// set is the test's LeaderWorkerSet.
type set struct{ h *harness.H }

// newSet waits until every group is ready on v1. The test then fails if the groups ever break a guarantee.
func newSet(h *harness.H, groups int) set {
	h.T.Helper()
	s := set{h}
	h.Apply(manifest(name, groups, groupSize, "v1"))
	s.waitGroups(strings.TrimSpace(strings.Repeat("v1 ", groups)))
	h.T.Cleanup(func() { checkGuarantees(h) })
	return s
}

func (s set) newRollout(strategy string, spec ...string) *harness.Rollout {
	s.h.T.Helper()
	reference := fmt.Sprintf("resourcePlugin: {name: %s, workloadRef: {apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, name: %s}}", pluginName, name)
	return s.h.NewRollout(name, append([]string{reference, "strategy: {" + strategy + "}"}, spec...)...)
}

func (s set) rollout(strategy string, spec ...string) *harness.Rollout {
	s.h.T.Helper()
	rollout := s.newRollout(strategy, spec...)
	rollout.WaitPhase(harness.Healthy)
	return rollout
}

func (s set) get() *unstructured.Unstructured {
	s.h.T.Helper()
	object, err := s.h.Resource(leaderWorkerSets).Get(s.h.Ctx, name, metav1.GetOptions{})
	require.NoError(s.h.T, err)
	return object
}

func partitionOf(object *unstructured.Unstructured) string {
	partition, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "rolloutStrategy", "rollingUpdateConfiguration", "partition")
	return fmt.Sprint(partition)
}

func (s set) patch(patch string) { s.h.T.Helper(); s.h.Patch(leaderWorkerSets, name, patch) }

func imagesPatch(leader, worker string) string {
	const template = `{spec: {containers: [{name: app, image: "app:%s"}]}}`
	return fmt.Sprintf("leaderWorkerTemplate: {leaderTemplate: "+template+", workerTemplate: "+template+"}", leader, worker)
}

// setImages changes the two templates in one write.
func (s set) setImages(leader, worker string) {
	s.h.T.Helper()
	s.patch("spec: {" + imagesPatch(leader, worker) + "}")
}

func (s set) setImage(version string) { s.h.T.Helper(); s.setImages(version, version) }

// groups has a word for each group: its version, or the leader's and the worker's as in "v1/v2". A group that lacks a
// pod or has an unready one ends in "!".
func (s set) groups() string {
	byGroup := map[int][]corev1.Pod{}
	for _, pod := range s.h.Pods() {
		if index, err := strconv.Atoi(pod.Labels[groupLabel]); err == nil {
			byGroup[index] = append(byGroup[index], pod)
		}
	}
	words := make([]string, len(byGroup))
	for index := range words {
		var versions []string
		isWhole := len(byGroup[index]) >= groupSize
		for _, pod := range byGroup[index] {
			versions, isWhole = append(versions, strings.TrimSuffix(harness.Version(pod), "!")), isWhole && isReady(&pod)
		}
		if words[index] = strings.Join(slices.Compact(versions), "/"); !isWhole {
			words[index] += "!"
		}
	}
	return strings.Join(words, " ")
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && kubelet.HasCondition(&pod.Status, corev1.PodReady)
}

func (s set) waitGroups(want string) {
	s.h.T.Helper()
	s.h.Eventually(func() error { return harness.Equal("groups", s.groups(), want) })
}

func (s set) staysGroups(want string) {
	s.h.T.Helper()
	s.h.Stays(3*time.Second, func() error { return harness.Equal("groups", s.groups(), want) })
}

// leadersMade counts the leader pods that the test has seen, the first ones included.
func (s set) leadersMade() int {
	leaders := map[string]bool{}
	for _, change := range s.h.History().Changes {
		if pod, isPod := change.Object.(*corev1.Pod); isPod && pod.Labels[workerLabel] == "0" {
			leaders[string(pod.UID)] = true
		}
	}
	return len(leaders)
}
