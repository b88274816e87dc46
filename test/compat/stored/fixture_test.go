package stored

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// fixture is a namespace at one moment, with the nodes that only it uses.
type fixture struct {
	RecordedAt metav1.Time `json:"recordedAt"`
	// Objects are in an order in which each follows those that its metadata refers to.
	Objects []*unstructured.Unstructured `json:"objects"`
}

var (
	pods        = corev1.SchemeGroupVersion.WithResource("pods")
	ownersFirst = []schema.GroupVersionResource{
		v1alpha1.SchemeGroupVersion.WithResource("rolloutplugins"),
		v1alpha1.RolloutGVR,
		corev1.SchemeGroupVersion.WithResource("services"),
		networkingv1.SchemeGroupVersion.WithResource("ingresses"),
		appsv1.SchemeGroupVersion.WithResource("statefulsets"),
		appsv1.SchemeGroupVersion.WithResource("daemonsets"),
		appsv1.SchemeGroupVersion.WithResource("controllerrevisions"),
		corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"),
		pods,
	}
)

// capture waits until two readings a second apart agree, so that the fixture is a state that really existed.
func capture(h *harness.H) fixture {
	var objects []*unstructured.Unstructured
	h.Eventually(func() error {
		before := readObjects(h)
		time.Sleep(time.Second)
		objects = readObjects(h)
		return harness.Equal("the objects are still", assert.ObjectsAreEqual(before, objects), true)
	})
	for _, object := range objects {
		object.SetManagedFields(nil)
	}
	return fixture{RecordedAt: metav1.Now(), Objects: objects}
}

func readObjects(h *harness.H) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, name := range h.Nodes() {
		node, err := h.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).Get(h.Ctx, name, metav1.GetOptions{})
		require.NoError(h.T, err)
		objects = append(objects, node)
	}
	for _, resource := range ownersFirst {
		list, err := h.Resource(resource).List(h.Ctx, metav1.ListOptions{})
		require.NoError(h.T, err)
		// A pod that is going may have a successor that is named after it.
		for _, going := range []bool{true, false} {
			for _, object := range list.Items {
				if (object.GetDeletionTimestamp() != nil) == going {
					objects = append(objects, &object)
				}
			}
		}
	}
	return objects
}

// restorer puts a fixture into a test's namespace. Nothing that reconciles may be running.
type restorer struct {
	*harness.H
	// age is added to every time, so that no deadline has passed merely because the fixture is old.
	age time.Duration
	// renames are pairs of a recorded text and the one that takes its place.
	renames []string
}

// shortUID is how much of its predecessor's UID is in the name of a daemon pod that the controller made.
const shortUID = 8

func restore(h *harness.H, f fixture) {
	r := &restorer{H: h, age: time.Since(f.RecordedAt.Time).Truncate(time.Second)}
	created := make([]*unstructured.Unstructured, len(f.Objects))
	for i, recorded := range f.Objects {
		created[i] = r.create(r.translate(recorded))
		from, to := string(recorded.GetUID()), string(created[i].GetUID())
		r.renames = append(r.renames, from, to, from[:shortUID], to[:shortUID])
	}
	// A status may refer to any object, so statuses are written once all have their UIDs.
	for i, recorded := range f.Objects {
		wanted := r.translate(recorded)
		labels := created[i].GetLabels()
		if wanted.GetKind() == "Pod" {
			// From 1.35 on, the API server copies this from the pod's node.
			delete(labels, corev1.LabelTopologyZone)
		}
		assert.Equal(h.T, wanted.GetLabels(), labels, "labels of %s", wanted.GetName())
		assert.Equal(h.T, wanted.GetAnnotations(), created[i].GetAnnotations(), "annotations of %s", wanted.GetName())
		r.restoreStatus(wanted)
		if wanted.GetDeletionTimestamp() != nil {
			h.Removing(created[i])
			require.NoError(h.T, r.client(wanted).Delete(h.Ctx, wanted.GetName(), metav1.DeleteOptions{}))
		}
	}
}

var timeToTheSecond = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// translate returns the object as it would be had it been written in this cluster, just now.
func (r *restorer) translate(recorded *unstructured.Unstructured) *unstructured.Unstructured {
	const layout = "2006-01-02T15:04:05"
	encoded, err := recorded.MarshalJSON()
	require.NoError(r.T, err)
	text := timeToTheSecond.ReplaceAllStringFunc(strings.NewReplacer(r.renames...).Replace(string(encoded)), func(stamp string) string {
		then, err := time.Parse(layout, stamp)
		require.NoError(r.T, err)
		return then.Add(r.age).Format(layout)
	})
	object := &unstructured.Unstructured{}
	require.NoError(r.T, object.UnmarshalJSON([]byte(text)))
	object.SetNamespace("")
	object.SetResourceVersion("")

	// Addresses and volumes belong to the cluster of the recording, and this one hands out its own.
	switch object.GetKind() {
	case "Service":
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
	case "PersistentVolumeClaim":
		unstructured.RemoveNestedField(object.Object, "spec", "volumeName")
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "pv.kubernetes.io/bind-completed")
		unstructured.RemoveNestedField(object.Object, "status")
		if len(object.GetAnnotations()) == 0 {
			object.SetAnnotations(nil)
		}
	}
	return object
}

func (r *restorer) client(object *unstructured.Unstructured) dynamic.ResourceInterface {
	client, err := r.Cluster.Resource(object.GroupVersionKind(), r.Namespace)
	require.NoError(r.T, err)
	return client
}

// countsGenerations lists the kinds whose generation a status is compared with. All have spec.minReadySeconds.
var countsGenerations = []string{"RolloutPlugin", "Rollout", "StatefulSet", "DaemonSet"}

// create also restores the generation. No client can set that, so the object starts with too high a
// minReadySeconds, which is then lowered once for each generation.
func (r *restorer) create(object *unstructured.Unstructured) *unstructured.Unstructured {
	var edits int64
	if slices.Contains(countsGenerations, object.GetKind()) {
		edits = object.GetGeneration() - 1
	}
	seconds, isSet, err := unstructured.NestedInt64(object.Object, "spec", "minReadySeconds")
	require.NoError(r.T, err)
	first := object.DeepCopy()
	if edits > 0 {
		require.NoError(r.T, unstructured.SetNestedField(first.Object, seconds+edits, "spec", "minReadySeconds"))
	}
	client := r.client(object)
	created, err := client.Create(r.Ctx, first, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	require.NoError(r.T, err)
	if object.GetKind() == "Node" {
		r.T.Cleanup(func() { r.RemoveNode(object.GetName()) })
	}
	for left := edits - 1; left >= 0; left-- {
		value := fmt.Sprint(seconds + left)
		if left == 0 && !isSet {
			value = "null"
		}
		created, err = client.Patch(r.Ctx, object.GetName(), types.MergePatchType, fmt.Appendf(nil, `{"spec":{"minReadySeconds":%s}}`, value), metav1.PatchOptions{})
		require.NoError(r.T, err)
	}
	if edits > 0 {
		require.Equal(r.T, object.GetGeneration(), created.GetGeneration(), "generation of %s %s", object.GetKind(), object.GetName())
	}
	return created
}

// restoreStatus is strict, so it fails if today's CRDs refuse or would prune anything that a release stored.
func (r *restorer) restoreStatus(object *unstructured.Unstructured) {
	status, hasStatus := object.Object["status"]
	if !hasStatus {
		return
	}
	patch, err := json.Marshal(map[string]any{"status": status})
	require.NoError(r.T, err)
	options := metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}
	_, err = r.client(object).Patch(r.Ctx, object.GetName(), types.MergePatchType, patch, options, "status")
	require.NoError(r.T, err, "status of %s %s", object.GetKind(), object.GetName())
}
