package builtin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podlabels"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin"
)

// BenchmarkPass times the part of a pass that grows with the workload: the report, the pods' labels and the plan.
// The update is half way, and waits for a pod to become ready, as it does in most passes.
func BenchmarkPass(b *testing.B) {
	for plugin, kind := range map[string]string{"statefulset": "StatefulSet", "daemonset": "DaemonSet"} {
		for _, size := range []int{100, 1000, 5000} {
			b.Run(fmt.Sprint(kind, "/", size), func(b *testing.B) {
				pass := newPass(b, plugin, kind, size)
				for b.ReportAllocs(); b.Loop(); {
					pass()
				}
			})
		}
	}
}

func newPass(b *testing.B, name, kind string, size int) func() {
	server := httptest.NewServer(halfUpdated(kind, size))
	b.Cleanup(server.Close)
	kube, err := kubernetes.NewForConfig(&rest.Config{Host: server.URL, QPS: -1})
	require.NoError(b, err)
	source := watch.Source{Kube: kube, Hub: watch.NewHub(b.Context(), kube, nil, "")}
	require.Eventually(b, func() bool {
		covered, err := source.Hub.Subscribe(cache.NewObjectName("prod", "db"), []resourceplugin.Watch{watch.StatefulSets.Matching(""), watch.DaemonSets.Matching(""),
			watch.Revisions.Matching(""), watch.RevisionPods.Matching(""), watch.PullPods.Matching(""), watch.Nodes.Matching(""), watch.OwnClaims.Matching(""), watch.Budgets.Matching("")}, source.Hub.Now())
		return covered && err == nil
	}, time.Minute, 10*time.Millisecond)
	plugin := builtin.Plugins(kube)[name]
	plugin.(watch.Reader).ReadFrom(source)

	rollout := &v1alpha1.Rollout{ObjectMeta: named("db"), Status: v1alpha1.RolloutStatus{StableRS: "v1", CurrentPodHash: "v2"}}
	report := resourceplugin.ResourceContext{Workload: resourceplugin.WorkloadRef{APIVersion: "apps/v1", Kind: kind, Name: "db"}}
	pursue := report
	pursue.Goal = &resourceplugin.Goal{StableRevision: "v1", NewRevision: "v2", StableUnits: int32(size / 5), NewUnits: int32(size - size/5)}
	labeller := &podlabels.Labeller{Kube: kube, Source: source}
	pass := func() (resourceplugin.ResourceResult, error) {
		reported, _ := plugin.Run(rollout, report)
		if _, err := labeller.Mark(b.Context(), &api.Rollout{Rollout: rollout}, reported.Workload, nil); err != nil {
			return reported, err
		}
		return plugin.Run(rollout, pursue)
	}
	result, err := pass()
	require.NoError(b, err)
	require.Contains(b, result.Message, fmt.Sprintf("waiting for pod db-%d to become ready", size/2))
	return func() {
		again, err := pass()
		assert.True(b, err == nil && again.Message == result.Message)
	}
}

// lists is an API server on which nothing changes. It has the list of each resource, and accepts any creation.
type lists map[string]runtime.Object

func (l lists) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	list := l[path.Base(r.URL.Path)]
	switch query := r.URL.Query(); {
	case query.Has("watch"):
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		return
	case r.Method == http.MethodPost:
		list = &appsv1.ControllerRevision{}
	case query.Get("labelSelector") == api.PrePullLabel:
		list = &corev1.PodList{}
	}
	_ = scheme.Codecs.LegacyCodec(corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, policyv1.SchemeGroupVersion).Encode(list, w)
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "prod", Name: name, UID: types.UID(name), ResourceVersion: "1"}
}

func halfUpdated(kind string, size int) lists {
	selected := map[string]string{"app": "db"}
	templateOf := func(revision string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selected}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: revision}}}}
	}
	owned := func(name, revision string) metav1.ObjectMeta {
		metadata := named(name)
		metadata.Labels = map[string]string{"app": "db", appsv1.ControllerRevisionHashLabelKey: revision}
		metadata.OwnerReferences = []metav1.OwnerReference{{UID: "db", Controller: new(true)}}
		return metadata
	}
	revisions := &appsv1.ControllerRevisionList{}
	for i, revision := range []string{"v1", "v2"} {
		data, _ := json.Marshal(appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: templateOf(revision)}})
		revisions.Items = append(revisions.Items, appsv1.ControllerRevision{ObjectMeta: owned("db-"+revision, revision), Revision: int64(i + 1), Data: runtime.RawExtension{Raw: data}})
	}
	pods, nodes := &corev1.PodList{}, &corev1.NodeList{}
	for i := range size {
		revision, ready := "v1", corev1.ConditionTrue
		if i >= size/2 {
			revision = "v2"
		}
		if i == size/2 {
			ready = corev1.ConditionFalse
		}
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i), Labels: map[string]string{corev1.LabelTopologyZone: fmt.Sprint(i % 3)}}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		pod := corev1.Pod{ObjectMeta: owned(fmt.Sprint("db-", i), revision), Spec: corev1.PodSpec{NodeName: node.Name}}
		pod.Labels[v1alpha1.DefaultRolloutUniqueLabelKey] = revision
		pod.Annotations = map[string]string{api.PodMetadataAnnotation: `{"rollout":"db","labels":{"rollouts-pod-template-hash":null}}`}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		pods.Items, nodes.Items = append(pods.Items, pod), append(nodes.Items, node)
	}

	held, selector := named("db"), &metav1.LabelSelector{MatchLabels: selected}
	held.Labels = map[string]string{api.ManagedLabel: "true"}
	held.Annotations = map[string]string{api.RolloutAnnotation: "db"}
	statefulSets, daemonSets := &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}
	if kind == "DaemonSet" {
		strategy := appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}
		daemonSets.Items = []appsv1.DaemonSet{{ObjectMeta: held, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: templateOf("v2"), UpdateStrategy: strategy}}}
	} else {
		set := appsv1.StatefulSet{ObjectMeta: held, Spec: appsv1.StatefulSetSpec{Replicas: new(int32(size)), Selector: selector, Template: templateOf("v2")}}
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(size / 2))}
		set.Annotations[api.OpenedAnnotation] = fmt.Sprintf(`{"partition":%d,"template":%q}`, size/2, podtemplate.Fingerprint(&set.Spec.Template))
		set.Status.CurrentRevision, set.Status.UpdateRevision = "db-v1", "db-v2"
		statefulSets.Items = []appsv1.StatefulSet{set}
	}
	return lists{
		"statefulsets": statefulSets, "daemonsets": daemonSets, "controllerrevisions": revisions, "pods": pods, "nodes": nodes,
		"persistentvolumeclaims": &corev1.PersistentVolumeClaimList{}, "poddisruptionbudgets": &policyv1.PodDisruptionBudgetList{},
	}
}
