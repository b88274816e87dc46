package watch

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Object is any typed Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a kind that is cached as T. What is read through it is trimmed to the fields that we use.
type Kind[T Object] struct{ *kind }

type kind struct {
	apiVersion, name, resource string
	clusterScoped              bool
	// label, if set, limits the cache to objects that have it.
	label   string
	client  func(kubernetes.Interface) rest.Interface
	newItem func() Object
	// trim returns a smaller object. It must be harmless to repeat.
	trim func(Object) Object
}

// The cached kinds. RevisionPods spares us the pods of Deployments and Jobs.
var (
	StatefulSets = define(kind{apiVersion: "apps/v1", name: "StatefulSet", resource: "statefulsets", client: apps}, keepAppliedFields[*appsv1.StatefulSet])
	DaemonSets   = define(kind{apiVersion: "apps/v1", name: "DaemonSet", resource: "daemonsets", client: apps}, keepAppliedFields[*appsv1.DaemonSet])
	Revisions    = define(kind{apiVersion: "apps/v1", name: "ControllerRevision", resource: "controllerrevisions", client: apps}, dropManagedFields[*appsv1.ControllerRevision])
	RevisionPods = define(kind{apiVersion: "v1", name: "Pod", resource: "pods", client: core, label: appsv1.ControllerRevisionHashLabelKey}, trimPod)
	AllPods      = define(kind{apiVersion: "v1", name: "Pod", resource: "pods", client: core}, trimPod)
	Nodes        = define(kind{apiVersion: "v1", name: "Node", resource: "nodes", client: core, clusterScoped: true}, trimNode)
	OwnClaims    = define(kind{apiVersion: "v1", name: "PersistentVolumeClaim", resource: "persistentvolumeclaims", client: core, label: api.OwnerLabel}, dropManagedFields[*corev1.PersistentVolumeClaim])
	Budgets      = define(kind{apiVersion: "policy/v1", name: "PodDisruptionBudget", resource: "poddisruptionbudgets", client: policy}, dropManagedFields[*policyv1.PodDisruptionBudget])

	// typedKinds is searched in order, so a narrow cache comes before a wide one.
	typedKinds = []*kind{StatefulSets.kind, DaemonSets.kind, Revisions.kind, RevisionPods.kind, AllPods.kind, Nodes.kind, OwnClaims.kind, Budgets.kind}
)

func apps(kube kubernetes.Interface) rest.Interface   { return kube.AppsV1().RESTClient() }
func core(kube kubernetes.Interface) rest.Interface   { return kube.CoreV1().RESTClient() }
func policy(kube kubernetes.Interface) rest.Interface { return kube.PolicyV1().RESTClient() }

func define[S any, T interface {
	*S
	Object
}](k kind, trim func(T) T) Kind[T] {
	k.newItem = func() Object { return T(new(S)) }
	k.trim = func(object Object) Object { return trim(object.(T)) }
	return Kind[T]{&k}
}

// Name is the kind's name, such as StatefulSet.
func (k Kind[T]) Name() string { return k.name }

// Named is the watch for one object.
func (k Kind[T]) Named(name string) resourceplugin.Watch {
	return resourceplugin.Watch{APIVersion: k.apiVersion, Kind: k.name, Name: name}
}

// Matching is the watch for the objects that a label selector matches.
func (k Kind[T]) Matching(selector string) resourceplugin.Watch {
	return resourceplugin.Watch{APIVersion: k.apiVersion, Kind: k.name, Selector: k.narrow(selector)}
}

func (k *kind) narrow(selector string) string {
	if k.label == "" || selector == "" {
		return k.label + selector
	}
	return k.label + "," + selector
}

func dropManagedFields[T Object](object T) T {
	object.SetManagedFields(nil)
	return object
}

// keepAppliedFields keeps the entries that show what a manifest declares.
func keepAppliedFields[T Object](object T) T {
	object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation != metav1.ManagedFieldsOperationApply
	}))
	return object
}

// trimPod also moves the reason a container is waiting into status.reason.
func trimPod(pod *corev1.Pod) *corev1.Pod {
	trimmed := &corev1.Pod{
		ObjectMeta: dropManagedFields(pod).ObjectMeta,
		Spec: corev1.PodSpec{
			NodeName:                      pod.Spec.NodeName,
			SchedulingGates:               pod.Spec.SchedulingGates,
			TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds,
		},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, Reason: pod.Status.Reason},
	}
	if pod.Spec.NodeName == "" {
		// An unbound daemon pod names its node here.
		trimmed.Spec.Affinity = pod.Spec.Affinity
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady:
			trimmed.Status.Conditions = []corev1.PodCondition{{Type: condition.Type, Status: condition.Status, LastTransitionTime: condition.LastTransitionTime}}
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse && pod.Spec.NodeName == "":
			// The scheduler can also report a failure for a pod that it has already bound.
			trimmed.Status.Reason = condition.Reason
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && trimmed.Status.Reason == "" {
			trimmed.Status.Reason = waiting.Reason
		}
	}
	return trimmed
}

func trimNode(node *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion,
			Labels: node.Labels, CreationTimestamp: node.CreationTimestamp,
		},
		Spec: corev1.NodeSpec{Taints: node.Spec.Taints},
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			trimmed.Status.Conditions = []corev1.NodeCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	return trimmed
}
