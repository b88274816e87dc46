package faults_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// scenario is a user's story. Crashes start at its call of begin: what comes before is another scenario's subject.
type scenario struct {
	name string
	play func(*run)
	// restarts are those of a StatefulSet's pods in a clean run.
	restarts map[string]int
	// checkClean is what else a clean run must show.
	checkClean func(*run)
	// costly scenarios get only some of the runs of each fault.
	costly bool

	once  sync.Once
	clean *outcome
}

var scenarios = []*scenario{
	{name: "update", play: update, restarts: map[string]int{"app-0": 1, "app-1": 1, "app-2": 1}},
	{name: "abort", play: abortAtFullWeight, restarts: map[string]int{"app-0": 2, "app-1": 2}, checkClean: confirmsByListing},
	{name: "large", play: abortLargeSet, restarts: map[string]int{"app-49": 2, "app-50": 2}, checkClean: confirmsByStatus, costly: true},
	{name: "oneway", play: abortOneWay, restarts: map[string]int{"app-0": 1, "app-1": 1, "app-2": 2}},
	{name: "restore", play: abortBadConfig, restarts: map[string]int{"app-0": 2, "app-1": 2}},
	{name: "daemonset", play: abortDaemonSet},
	{name: "routed", play: routedCanary, restarts: map[string]int{"app-0": 1, "app-1": 1, "app-2": 1}},
	{name: "sidebyside", play: sideBySide, restarts: map[string]int{"app-0": 1, "app-1": 1}},
	{name: "zones", play: zones, restarts: map[string]int{"a-0": 3, "b-0": 3, "c-0": 1}},
	{name: "editmembers", play: editMembers, restarts: map[string]int{}},
	{name: "delete", play: deleteAtRest, restarts: map[string]int{}},
	{name: "deletepreview", play: deleteDuringPreview, restarts: map[string]int{}},
}

func (r *run) statefulSet(replicas int32, edits ...func(*appsv1.StatefulSet)) {
	r.T.Helper()
	r.workload = r.StatefulSet(name, replicas, edits...)
}

// services creates Services that must never be emptied while they have traffic.
func (r *run) services(names ...string) {
	r.T.Helper()
	for _, service := range names {
		r.Service(service, name)
	}
	r.MustServe(names...)
}

// update goes from adoption through a pause and an analysis to the end, under a disruption budget.
func update(r *run) {
	r.statefulSet(3, func(set *appsv1.StatefulSet) {
		// The partition is lowered while the evicted pod shuts down.
		set.Spec.Template.Annotations = map[string]string{kubelet.TerminationAnnotation: "1s"}
	})
	r.Apply(fmt.Sprintf(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: app}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: app}}}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: check, labels: {%s: %s}}
spec:
  metrics: [{name: ok, successCondition: result.ok, provider: {web: {url: %q, timeoutSeconds: 60}}}]
`, v1alpha1.LabelKeyControllerInstanceID, r.instanceID, metricURL))
	r.begin()
	r.adopt("", `canary: {steps: [{setWeight: 34}, {pause: {}}, {analysis: {templates: [{templateName: check}]}}]}`)
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.awaitVersions("v1 v1 v2")
	r.promote()
	r.awaitPhase(harness.Healthy)
	r.awaitVersions("v2 v2 v2")
}

func abortAtFullWeight(r *run) {
	r.statefulSet(2)
	r.adopt("", `canary: {steps: [{setWeight: 100}, {pause: {}}]}`)
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.awaitVersions("v2 v2")
	r.begin()
	r.abort()
	r.awaitVersions("v1 v1")
	r.awaitPhase(harness.Degraded)
}

// largeSet is the fewest pods that the controller does not list again before it takes one.
const largeSet = 51

func abortLargeSet(r *run) {
	r.statefulSet(largeSet, harness.Parallel)
	r.adopt("", `canary: {steps: [{setWeight: 4}, {pause: {}}]}`)
	// The pods get their labels in batches, which would otherwise be most of the writes that meet a fault.
	r.await(func() error {
		isLabelled := func(pod corev1.Pod) bool { return pod.Labels[v1alpha1.DefaultRolloutUniqueLabelKey] != "" }
		return harness.Equal("pods without our label", len(slices.DeleteFunc(r.workload.Pods(), isLabelled)), 0)
	})
	r.begin()
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.awaitVersions(strings.Repeat("v1 ", largeSet-2) + "v2 v2")
	r.abort()
	r.awaitVersions(strings.Repeat("v1 ", largeSet-1) + "v1")
	r.awaitPhase(harness.Degraded)
}

// confirmsByListing shows that the lists are counted, and so that confirmsByStatus can fail.
func confirmsByListing(r *run) {
	assert.GreaterOrEqual(r.T, r.podLists.Load(), int32(2), "lists of pods, for two that were taken")
}

func confirmsByStatus(r *run) {
	assert.Less(r.T, r.podLists.Load(), int32(2), "lists of pods, for four that were taken")
}

// abortOneWay loses a pod after the abort, which must come back updated, and then retries.
func abortOneWay(r *run) {
	r.statefulSet(3, harness.WithClaims)
	r.adopt("onAbort: hold", `canary: {steps: [{setWeight: 67}, {pause: {}}]}`)
	r.begin()
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.abort()
	r.DeletePod("app-2")
	r.awaitPhase(harness.Degraded)
	r.awaitVersions("v1 v2 v2")
	r.retry()
	r.awaitPause(1)
	r.promote()
	r.awaitPhase(harness.Healthy)
	r.awaitVersions("v2 v2 v2")
}

// abortBadConfig takes a release that edits a ConfigMap to every pod, with its images pulled first, and aborts it.
func abortBadConfig(r *run) {
	r.SetConfig("settings", "good")
	r.statefulSet(2, func(set *appsv1.StatefulSet) { harness.MountConfig(&set.Spec.Template.Spec, "settings") })
	r.begin()
	r.adopt(`prePull: true, restore: {configMaps: ["*"]}`, `canary: {steps: [{setWeight: 100}, {pause: {}}]}`)
	r.await(func() error { return harness.Equal("copies", r.Copies(), "good") })
	r.SetConfig("settings", "bad")
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.abort()
	r.await(func() error { return harness.Equal("pods", r.workload.Configs(), "v1:good v1:good") })
	r.awaitPhase(harness.Degraded)
	r.await(func() error { return harness.Equal("copies", r.Copies(), "bad good") })
}

func abortDaemonSet(r *run) {
	r.workload = r.DaemonSet(name, 2)
	r.adopt("", `canary: {steps: [{setWeight: 67}, {pause: {}}]}`)
	r.AddNodes(1)
	r.awaitRollout(func(ro *api.Rollout) error { return harness.Equal("available", ro.Status.AvailableReplicas, 3) })
	r.begin()
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.awaitVersions("v2 v2 v1")
	r.abort()
	r.awaitVersions("v1 v1 v1")
	r.awaitPhase(harness.Degraded)
}

func (r *run) adoptRouted(steps string) {
	r.T.Helper()
	r.services("stable", "canary")
	r.Record(ingresses)
	r.T.Cleanup(r.checkRoutes)
	r.Apply(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: nginx
  rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: stable, port: {number: 80}}}}]}}]
`)
	r.adopt("", `canary: {stableService: stable, canaryService: canary, trafficRouting: {nginx: {stableIngress: web}}, steps: `+steps+`}`)
}

func routedCanary(r *run) {
	r.statefulSet(3, harness.Parallel)
	r.adoptRouted(`[{setWeight: 20}, {pause: {}}]`)
	r.begin()
	r.workload.SetImage("v2")
	r.awaitPause(1)
	r.awaitVersions("v1 v1 v2")
	r.promote()
	r.awaitPhase(harness.Healthy)
	r.awaitVersions("v2 v2 v2")
}

const blueGreenStrategy = `blueGreen: {activeService: active, previewService: preview, autoPromotionEnabled: false, scaleDownDelaySeconds: 1}`

func (r *run) adoptBlueGreen(mode string) {
	r.T.Helper()
	r.services("active")
	r.Service("preview", name)
	r.adopt("blueGreen: "+mode, blueGreenStrategy)
}

func sideBySide(r *run) {
	r.statefulSet(2, harness.Parallel, harness.WithClaims)
	r.adoptBlueGreen("sideBySide")
	r.begin()
	r.workload.SetImage("v2")
	r.awaitPause(0)
	r.awaitVersions("v1 v1")
	r.promote()
	r.awaitPhase(harness.Healthy)
	r.awaitVersions("v2 v2")
	r.awaitNoPreview()
}

func (r *run) awaitNoPreview() {
	r.T.Helper()
	r.await(func() error {
		claims, err := r.Kube.CoreV1().PersistentVolumeClaims(r.Namespace).List(r.Ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		return errors.Join(harness.Equal("claims", len(claims.Items), 2), harness.Equal("pods", len(r.Pods()), 2))
	})
}

func deleteAtRest(r *run) {
	r.statefulSet(2, harness.Parallel)
	r.adoptRouted(`[{pause: {}}]`)
	r.begin()
	r.deleteRollout()
	assert.Equal(r.T, new(int32(0)), r.workload.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition)
}

func deleteDuringPreview(r *run) {
	r.statefulSet(2, harness.Parallel, harness.WithClaims)
	r.adoptBlueGreen("sideBySide")
	r.workload.SetImage("v2")
	r.awaitPause(0)
	r.begin()
	r.deleteRollout()
	r.awaitNoPreview()
	r.awaitVersions("v1 v1")
}
