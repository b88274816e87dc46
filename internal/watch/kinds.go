package watch

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Object is any typed Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a kind that is cached as T. What is read through it is trimmed, and lacks any field that is newer than our
// API types, so change it with a patch: an Update would erase those fields. Only a ControllerRevision's Data is whole.
type Kind[T Object] struct{ *kind }

// kindID tells one cache from another.
type kindID struct {
	apiVersion, name string
	// label, if set, limits the cache to objects that have it.
	label string
	// scope, if set, limits it to one namespace, and with a name to one object. See scope.go and single.go.
	scope cache.ObjectName
}

type kind struct {
	kindID
	resource      string
	clusterScoped bool
	// ignoresTrimmed says that a change to nothing but what is trimmed away wakes no one.
	ignoresTrimmed bool
	// indexedLabel, if set, is one by whose value the objects are often listed.
	indexedLabel string
	// client, newItem and pack are nil for a third party's kind, of which only the metadata is watched.
	client  func(kubernetes.Interface) rest.Interface
	newItem func() Object
	pack    func(Object) (packed, error)
	// trim returns a smaller object. It must be harmless to repeat.
	trim func(Object) Object
}

// The cached kinds. RevisionPods leaves out the pods of Deployments and Jobs.
var (
	StatefulSets = define(kind{kindID: kindID{apiVersion: "apps/v1", name: "StatefulSet"}, resource: "statefulsets", client: apps}, keepAppliedFields[*appsv1.StatefulSet])
	DaemonSets   = define(kind{kindID: kindID{apiVersion: "apps/v1", name: "DaemonSet"}, resource: "daemonsets", client: apps}, keepAppliedFields[*appsv1.DaemonSet])
	Revisions    = define(kind{kindID: kindID{apiVersion: "apps/v1", name: "ControllerRevision"}, resource: "controllerrevisions", indexedLabel: api.ConfigOfLabel, client: apps}, dropManagedFields[*appsv1.ControllerRevision])
	RevisionPods = define(kind{kindID: kindID{apiVersion: "v1", name: "Pod", label: appsv1.ControllerRevisionHashLabelKey}, resource: "pods", ignoresTrimmed: true, client: core}, trimPod)
	PullPods     = define(kind{kindID: kindID{apiVersion: "v1", name: "Pod", label: api.PrePullLabel}, resource: "pods", client: core}, dropManagedFields[*corev1.Pod])
	AllPods      = define(kind{kindID: kindID{apiVersion: "v1", name: "Pod"}, resource: "pods", ignoresTrimmed: true, client: core}, trimPod)
	Nodes        = define(kind{kindID: kindID{apiVersion: "v1", name: "Node"}, resource: "nodes", ignoresTrimmed: true, client: core, clusterScoped: true}, trimNode)
	OwnClaims    = define(kind{kindID: kindID{apiVersion: "v1", name: "PersistentVolumeClaim", label: api.OwnerLabel}, resource: "persistentvolumeclaims", indexedLabel: api.OwnerLabel, client: core}, dropManagedFields[*corev1.PersistentVolumeClaim])
	Budgets      = define(kind{kindID: kindID{apiVersion: "policy/v1", name: "PodDisruptionBudget"}, resource: "poddisruptionbudgets", client: policy}, dropManagedFields[*policyv1.PodDisruptionBudget])

	// typedKinds is searched in order, so a narrow cache comes before a wide one.
	typedKinds = []*kind{StatefulSets.kind, DaemonSets.kind, Revisions.kind, RevisionPods.kind, PullPods.kind, AllPods.kind, Nodes.kind, OwnClaims.kind, Budgets.kind}
)

func apps(kube kubernetes.Interface) rest.Interface   { return kube.AppsV1().RESTClient() }
func core(kube kubernetes.Interface) rest.Interface   { return kube.CoreV1().RESTClient() }
func policy(kube kubernetes.Interface) rest.Interface { return kube.PolicyV1().RESTClient() }

func define[S any, T encodable[S]](k kind, trim func(T) T) Kind[T] {
	k.newItem = func() Object { return T(new(S)) }
	k.pack = func(object Object) (packed, error) { return pack(object.(T)) }
	k.trim = func(object Object) Object { return trim(object.(T)) }
	return Kind[T]{&k}
}

// forCache returns the item that a cache keeps for an object. It is harmless to repeat.
func (k *kind) forCache(item runtime.Object) (runtime.Object, error) {
	switch object, isUnpacked := item.(Object); {
	case !isUnpacked:
		return item, nil
	case k.pack == nil:
		return k.trim(object), nil
	default:
		return k.pack(k.trim(object))
	}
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

func trimMetadata(object Object) Object {
	object.SetAnnotations(nil)
	return dropManagedFields(object)
}

// keepAppliedFields keeps the entries that show what a manifest declares.
func keepAppliedFields[T Object](object T) T {
	object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation != metav1.ManagedFieldsOperationApply
	}))
	return object
}

// trimPod keeps the fields listed here and no others. It also moves the reason for which the pod or one of its
// containers is waiting into status.reason.
func trimPod(pod *corev1.Pod) *corev1.Pod {
	trimmed := &corev1.Pod{
		ObjectMeta: dropManagedFields(pod).ObjectMeta,
		Spec: corev1.PodSpec{
			NodeName:                      pod.Spec.NodeName,
			NodeSelector:                  pod.Spec.NodeSelector,
			Containers:                    declaredPorts(pod),
			SchedulingGates:               pod.Spec.SchedulingGates,
			TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds,
		},
		Status: corev1.PodStatus{
			Phase:                 pod.Status.Phase,
			Reason:                pod.Status.Reason,
			PodIP:                 pod.Status.PodIP,
			InitContainerStatuses: trimEnded(withoutCompleted(pod.Status.InitContainerStatuses)),
			ContainerStatuses:     trimEnded(pod.Status.ContainerStatuses),
		},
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
		trimmed.Status.Reason = cmp.Or(trimmed.Status.Reason, reasonNotRunning(container.State))
	}
	return trimmed
}

// declaredPorts returns one container that has the ports of all, and nothing else.
func declaredPorts(pod *corev1.Pod) []corev1.Container {
	var ports []corev1.ContainerPort
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		ports = append(ports, container.Ports...)
	}
	if len(ports) == 0 {
		return nil
	}
	return []corev1.Container{{Ports: ports}}
}

// reasonNotRunning includes a crash, since a kubelet shows CrashLoopBackOff only some seconds after each one.
func reasonNotRunning(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil && state.Terminated.ExitCode != 0:
		return state.Terminated.Reason
	}
	return ""
}

// trimEnded keeps only the containers that have ended at least once, with the times of their last run and this one.
func trimEnded(containers []corev1.ContainerStatus) []corev1.ContainerStatus {
	var ended []corev1.ContainerStatus
	for _, container := range containers {
		kept := corev1.ContainerStatus{Name: container.Name, RestartCount: container.RestartCount}
		kept.State.Running, kept.State.Terminated = container.State.Running, trimRun(container.State.Terminated)
		kept.LastTerminationState.Terminated = trimRun(container.LastTerminationState.Terminated)
		if kept.RestartCount > 0 || kept.State.Terminated != nil || kept.LastTerminationState.Terminated != nil {
			ended = append(ended, kept)
		}
	}
	return ended
}

func trimRun(run *corev1.ContainerStateTerminated) *corev1.ContainerStateTerminated {
	if run == nil {
		return nil
	}
	return &corev1.ContainerStateTerminated{ExitCode: run.ExitCode, StartedAt: run.StartedAt, FinishedAt: run.FinishedAt}
}

// withoutCompleted leaves out the init containers that have done their work, however many tries that took.
func withoutCompleted(containers []corev1.ContainerStatus) []corev1.ContainerStatus {
	return slices.DeleteFunc(slices.Clone(containers), func(container corev1.ContainerStatus) bool {
		return container.State.Terminated != nil && container.State.Terminated.ExitCode == 0
	})
}

// trimNode keeps what decides whether a daemon pod can run on the node.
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
