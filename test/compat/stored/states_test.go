package stored

import (
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// state is a point at which a controller may be upgraded. Its Rollout and workload are called db.
type state struct {
	// reach gets there, under the released controller. Nothing may move until finish is called.
	reach func(*harness.H)
	// finish does what a user would do next, under today's controller.
	finish func(*harness.H)
	// starts are the only pods that finishing may start.
	starts []string
}

const (
	v1 = "db app:v1"
	v2 = "db app:v2"

	halfThenPause = `steps: [{setWeight: 50}, {pause: {}}]`
	half          = `canary: {` + halfThenPause + `}`
	twoThirds     = `canary: {steps: [{setWeight: 67}, {pause: {}}]}`
	all           = `canary: {steps: [{setWeight: 100}, {pause: {}}]}`
	blueGreen     = `blueGreen: {activeService: active, previewService: preview, autoPromotionEnabled: false, scaleDownDelaySeconds: 0}`
)

// states are named as their fixtures are. A fixture outlives its release, so a finish must suit all of that name.
var states = map[string]state{
	"at-rest": {
		reach: func(h *harness.H) {
			h.StatefulSet("db", 2, func(set *appsv1.StatefulSet) {
				set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
			}).Rollout(half)
		},
		finish: func(h *harness.H) {
			updateUntilPaused(h, statefulSet(h))
			assert.Equal(h.T, "v1 v2", statefulSet(h).Versions())
			promote(h, "v2 v2")
			h.Rollout("db").Delete()
			assert.Equal(h.T, appsv1.OnDeleteStatefulSetStrategyType, statefulSet(h).StatefulSet().Spec.UpdateStrategy.Type, "the user's own strategy")
		},
		starts: []string{v2, v2},
	},
	"paused": {
		reach: func(h *harness.H) {
			db := h.StatefulSet("db", 2, func(set *appsv1.StatefulSet) { set.Spec.Template.Labels["role"] = "member" })
			db.Rollout(`canary: {canaryMetadata: {labels: {role: canary}}, ` + halfThenPause + `}`)
			updateUntilPaused(h, db)
			waitRole(h, "db-1", "canary")
		},
		finish: func(h *harness.H) {
			waitRole(h, "db-1", "canary")
			promote(h, "v2 v2")
			waitRole(h, "db-1", "member")
		},
		starts: []string{v2},
	},
	// The set has dropped the stable revision, so an abort needs the copy that the release saved.
	"paused-at-100": {
		reach: pauseAtFullWeight,
		finish: func(h *harness.H) {
			h.Rollout("db").Abort()
			statefulSet(h).WaitVersions("v1 v1")
		},
		starts: []string{v1, v1},
	},
	"aborted": {
		reach: func(h *harness.H) {
			pauseHalfWay(h, half)
			abort(h)
		},
		finish: func(h *harness.H) { retry(h, "v1 v2") },
		starts: []string{v1, v2, v2},
	},
	"aborted-at-100": {
		reach: func(h *harness.H) {
			pauseAtFullWeight(h)
			abort(h)
		},
		finish: func(h *harness.H) { retry(h, "v2 v2") },
		starts: []string{v1, v2, v2},
	},
	// The set is switched to OnDelete to replace a broken pod below a healthy one, and that pod has not gone yet.
	"on-delete": {
		reach: func(h *harness.H) {
			db := h.StatefulSet("db", 3, harness.Parallel, func(set *appsv1.StatefulSet) { longGracePeriod(&set.Spec.Template) })
			db.Rollout(twoThirds)
			setTermination(h, "db-1", "1h")
			h.SetPodState("db-1", kubelet.Unready)
			db.SetImage("v2")
			h.Eventually(func() error {
				return errors.Join(strategyIs(db, appsv1.OnDeleteStatefulSetStrategyType), harness.Equal("db-1 is going", isGoing(*h.Pod("db-1")), true))
			})
		},
		finish: func(h *harness.H) {
			setTermination(h, "db-1", "0s")
			h.Rollout("db").WaitPausedAt(1)
			assert.Equal(h.T, "v1 v2 v2", statefulSet(h).Versions())
			h.Eventually(func() error { return strategyIs(statefulSet(h), appsv1.RollingUpdateStatefulSetStrategyType) })
			promote(h, "v2 v2 v2")
		},
		starts: []string{v2, v2, v2},
	},
	// Of three nodes on the new revision, one is back, one has a stable pod waiting for the new one to go, and one
	// has not been touched.
	"daemonset-half-aborted": {
		reach: func(h *harness.H) {
			db := h.DaemonSet("db", 3, func(set *appsv1.DaemonSet) { longGracePeriod(&set.Spec.Template) })
			db.Rollout(all)
			updateUntilPaused(h, db)
			setTermination(h, db.Pods()[1].Name, "1h")
			h.Rollout("db").Abort()
			db.WaitCount(map[string]int{"v1": 1, "v1!": 1, "v2!": 1, "v2": 1})
			h.Stays(quiet, func() error { return harness.Equal("pods", len(db.Pods()), 4) })
		},
		finish: func(h *harness.H) {
			db := h.Workload("DaemonSet", "db")
			pods := db.Pods()
			setTermination(h, pods[slices.IndexFunc(pods, isGoing)].Name, "0s")
			db.WaitVersions("v1 v1 v1")
			h.Rollout("db").WaitPhase(harness.Degraded, "RolloutAborted")
			db.SetImage("v1")
			h.Rollout("db").WaitPhase(harness.Healthy)
			assert.Equal(h.T, "v1 v1 v1", db.Versions())
		},
		starts: []string{v1, v1},
	},
	"routed-canary": {
		reach: func(h *harness.H) {
			h.Service("stable", "db")
			h.Service("canary", "db")
			h.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {ingressClassName: nginx,
  rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: stable, port: {name: http}}}}]}}]}}`)
			pauseHalfWay(h, `canary: {stableService: stable, canaryService: canary, trafficRouting: {nginx: {stableIngress: web}}, `+halfThenPause+`}`)
		},
		finish: func(h *harness.H) {
			h.MustServe("stable", "canary")
			h.WaitEndpoints("stable", "db-0")
			h.WaitEndpoints("canary", "db-1")
			require.NoError(h.T, canaryWeightIs(h, "50"))
			promote(h, "v2 v2")
			h.WaitEndpoints("stable", "db-0", "db-1")
			h.Eventually(func() error { return canaryWeightIs(h, "0") })
			deleteAndCheckSelectors(h, "stable", "canary")
		},
		starts: []string{v2},
	},
	"blue-green-in-place": {
		reach: func(h *harness.H) { pauseAtPreview(h) },
		finish: func(h *harness.H) {
			h.MustServe("active")
			h.WaitEndpoints("active", "db-0")
			h.WaitEndpoints("preview", "db-1")
			promote(h, "v2 v2")
			h.WaitEndpoints("active", "db-0", "db-1")
			deleteAndCheckSelectors(h, "active", "preview")
		},
		starts: []string{v2},
	},
	"blue-green-side-by-side": {
		reach: func(h *harness.H) { pauseAtPreview(h, `resourcePlugin: {config: {blueGreen: sideBySide}}`) },
		finish: func(h *harness.H) {
			h.MustServe("active")
			h.WaitEndpoints("active", "db-0", "db-1")
			h.WaitEndpoints("preview", "db-preview-0", "db-preview-1")
			promote(h, "v2 v2")
			h.WaitEndpoints("active", "db-0", "db-1")
			h.Eventually(func() error {
				left := h.Kubectl("get", "statefulsets,persistentvolumeclaims", "-o=jsonpath={.items[*].metadata.name}")
				return harness.Equal("sets and claims", left, "db data-db-0 data-db-1")
			})
		},
		starts: []string{v2, v2},
	},
	"from-template": {
		reach: func(h *harness.H) {
			rollout := h.NewRollout("db", `{replicas: 2, resourcePlugin: {name: statefulset}, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: "app:v1"}]}}, strategy: {`+half+`}}`)
			rollout.WaitPhase(harness.Healthy)
			rollout.SetImage("v2")
			rollout.WaitPausedAt(1)
		},
		finish: func(h *harness.H) { promote(h, "v2 v2") },
		starts: []string{v2},
	},
	"rolloutplugin": {
		reach: func(h *harness.H) {
			db := h.StatefulSet("db", 2)
			h.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: RolloutPlugin, metadata: {name: db},
  spec: {workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, plugin: {name: statefulset-plugin}, strategy: {` + half + `}}}`)
			waitRolloutPlugin(h, "Successful")
			updateUntilPaused(h, db)
			waitRolloutPlugin(h, "Paused")
		},
		finish: func(h *harness.H) {
			promote(h, "v2 v2")
			waitRolloutPlugin(h, "Successful")
		},
		starts: []string{v2},
	},
}

func statefulSet(h *harness.H) *harness.Workload { return h.Workload("StatefulSet", "db") }

func updateUntilPaused(h *harness.H, db *harness.Workload) {
	db.SetImage("v2")
	h.Rollout("db").WaitPausedAt(1)
}

func pauseHalfWay(h *harness.H, strategy string) {
	db := h.StatefulSet("db", 2)
	db.Rollout(strategy)
	updateUntilPaused(h, db)
}

func pauseAtFullWeight(h *harness.H) {
	db := h.StatefulSet("db", 2, func(set *appsv1.StatefulSet) { set.Spec.RevisionHistoryLimit = new(int32) })
	db.Rollout(all)
	updateUntilPaused(h, db)
	h.Eventually(func() error {
		own, err := h.Kube.AppsV1().ControllerRevisions(h.Namespace).List(h.Ctx, metav1.ListOptions{LabelSelector: "app=db"})
		require.NoError(h.T, err)
		return harness.Equal("revisions that the set has kept", len(own.Items), 1)
	})
}

func pauseAtPreview(h *harness.H, spec ...string) {
	h.Service("active", "db")
	h.Service("preview", "db")
	db := h.StatefulSet("db", 2, harness.Parallel, harness.WithClaims)
	rollout := db.Rollout(blueGreen, spec...)
	db.SetImage("v2")
	rollout.WaitPhase(harness.Paused, string(v1alpha1.PauseReasonBlueGreenPause))
}

func abort(h *harness.H) {
	h.Rollout("db").Abort()
	statefulSet(h).WaitVersions("v1 v1")
	h.Rollout("db").WaitPhase(harness.Degraded, "RolloutAborted")
}

// retry first checks that the abort still stands: a deleted pod comes back on the stable revision.
func retry(h *harness.H, atPause string) {
	db, deleted := statefulSet(h), h.Pod("db-1").UID
	h.DeletePod("db-1")
	h.Eventually(func() error {
		isDeleted := func(pod corev1.Pod) bool { return pod.UID == deleted }
		return errors.Join(harness.Equal("db-1 has gone", slices.ContainsFunc(db.Pods(), isDeleted), false), harness.Equal("pods", db.Versions(), "v1 v1"))
	})
	h.Rollout("db").WaitPhase(harness.Degraded, "RolloutAborted")
	h.Rollout("db").Retry()
	h.Rollout("db").WaitPausedAt(1)
	assert.Equal(h.T, atPause, db.Versions())
	promote(h, "v2 v2")
}

func promote(h *harness.H, versions string) {
	h.Rollout("db").Promote()
	h.Rollout("db").WaitPhase(harness.Healthy)
	statefulSet(h).WaitVersions(versions)
}

func deleteAndCheckSelectors(h *harness.H, services ...string) {
	h.Rollout("db").Delete()
	for _, name := range services {
		service, err := h.Kube.CoreV1().Services(h.Namespace).Get(h.Ctx, name, metav1.GetOptions{})
		require.NoError(h.T, err)
		assert.Equal(h.T, map[string]string{"app": "db"}, service.Spec.Selector, "the user's own selector of %s", name)
	}
}

// longGracePeriod lets setTermination keep a deleted pod running.
func longGracePeriod(template *corev1.PodTemplateSpec) {
	template.Spec.TerminationGracePeriodSeconds = new(int64(3600))
}

func setTermination(h *harness.H, pod, duration string) {
	h.Patch(pods, pod, fmt.Sprintf("metadata: {annotations: {%s: %s}}", kubelet.TerminationAnnotation, duration))
}

func isGoing(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func strategyIs(db *harness.Workload, want appsv1.StatefulSetUpdateStrategyType) error {
	return harness.Equal("update strategy", db.StatefulSet().Spec.UpdateStrategy.Type, want)
}

func canaryWeightIs(h *harness.H, want string) error {
	ingress, err := h.Kube.NetworkingV1().Ingresses(h.Namespace).Get(h.Ctx, "db-web-canary", metav1.GetOptions{})
	require.NoError(h.T, err)
	return harness.Equal("canary weight", ingress.Annotations["nginx.ingress.kubernetes.io/canary-weight"], want)
}

func waitRole(h *harness.H, pod, want string) {
	h.Eventually(func() error { return harness.Equal("role of "+pod, h.Pod(pod).Labels["role"], want) })
}

func waitRolloutPlugin(h *harness.H, phase string) {
	h.Eventually(func() error {
		return harness.Equal("phase of the RolloutPlugin", h.Kubectl("get", "rolloutplugin/db", "-o=jsonpath={.status.phase}"), phase)
	})
}
