// Package kubelet simulates the kubelets of a cluster. It runs no container: it writes the statuses that real
// kubelets would, going by a pod's spec, images and annotations.
package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
)

const (
	workers    = 8
	byNode     = "node"
	retryDelay = 50 * time.Millisecond
)

// Options set how long pods take, unless their annotations say otherwise.
type Options struct {
	// Startup defaults to 200 ms, and Termination to 100 ms.
	Startup, Termination time.Duration
}

// Kubelet acts for every node of a cluster.
type Kubelet struct {
	client  kubernetes.Interface
	options Options
	pods    cache.Indexer
	nodes   corelisters.NodeLister
	claims  corelisters.PersistentVolumeClaimLister
	queue   workqueue.TypedRateLimitingInterface[task]
	// Stop ends the simulation.
	Stop func()

	mutex     sync.Mutex
	sandboxes map[types.UID]*sandbox
	hostPorts map[hostPort]types.UID
	lastIP    netip.Addr
	// programs are by namespace. Their pods' addresses come from loopback, which is reserved along with the first.
	programs map[string]Program
	loopback *loopbackRange
}

// task names a pod or a claim to look at.
type task struct {
	cache.ObjectName
	claim bool
}

// sandbox is what a kubelet remembers about a pod.
type sandbox struct {
	ip       string
	admitted time.Time
	stopping time.Time
	rejected bool
	ports    []hostPort
	// toldToCrash is when the pod was first seen with CrashAfterAnnotation.
	toldToCrash time.Time
	// program is what runs in the pod, if anything does.
	program Program
}

type hostPort struct {
	node     string
	protocol corev1.Protocol
	port     int32
}

// Start begins the simulation. The context covers only the start.
func Start(ctx context.Context, client kubernetes.Interface, options Options) (*Kubelet, error) {
	options.Startup = cmp.Or(options.Startup, 200*time.Millisecond)
	options.Termination = cmp.Or(options.Termination, 100*time.Millisecond)
	factory := informers.NewSharedInformerFactory(client, 0)
	pods, nodes, claims := factory.Core().V1().Pods().Informer(), factory.Core().V1().Nodes(), factory.Core().V1().PersistentVolumeClaims()
	k := &Kubelet{
		client: client, options: options, pods: pods.GetIndexer(), nodes: nodes.Lister(), claims: claims.Lister(),
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[task](retryDelay, 5*time.Second)),
		sandboxes: map[types.UID]*sandbox{},
		hostPorts: map[hostPort]types.UID{},
		programs:  map[string]Program{},
		lastIP:    firstMadeUpAddress,
	}
	indexErr := pods.AddIndexers(cache.Indexers{byNode: func(object any) ([]string, error) {
		return []string{object.(*corev1.Pod).Spec.NodeName}, nil
	}})
	_, podErr := pods.AddEventHandler(handler(k.podChanged, k.podGone))
	_, nodeErr := nodes.Informer().AddEventHandler(handler(k.nodeChanged, k.nodeChanged))
	_, claimErr := claims.Informer().AddEventHandler(handler(k.claimChanged, func(*corev1.PersistentVolumeClaim) {}))
	if err := errors.Join(indexErr, podErr, nodeErr, claimErr); err != nil {
		return nil, err
	}

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	k.Stop = func() {
		cancel()
		k.queue.ShutDown()
		group.Wait()
		factory.Shutdown()
		k.loopback.release()
	}
	factory.Start(running.Done())
	factory.WaitForCacheSync(ctx.Done())
	if err := ctx.Err(); err != nil {
		k.Stop()
		return nil, err
	}
	for range workers {
		group.Go(func() { k.work(running) })
	}
	return k, nil
}

func handler[T any](changed, gone func(T)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(object.(T)) },
		UpdateFunc: func(_, object any) { changed(object.(T)) },
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			gone(object.(T))
		},
	}
}

func (k *Kubelet) podChanged(pod *corev1.Pod) {
	if pod.Spec.NodeName != "" {
		k.queue.Add(task{ObjectName: cache.MetaObjectToName(pod)})
	}
}

func (k *Kubelet) podGone(pod *corev1.Pod) {
	k.releasePorts(pod.UID)
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.sandboxes[pod.UID].stopProgram(pod.UID)
	delete(k.sandboxes, pod.UID)
}

func (k *Kubelet) nodeChanged(node *corev1.Node) {
	pods, _ := k.pods.ByIndex(byNode, node.Name) // Fails only for an unknown index.
	for _, pod := range pods {
		k.podChanged(pod.(*corev1.Pod))
	}
}

func (k *Kubelet) work(ctx context.Context) {
	for {
		next, shutDown := k.queue.Get()
		if shutDown {
			return
		}
		handle := k.syncPod
		if next.claim {
			handle = k.syncClaim
		}
		if err := handle(ctx, next); err != nil && !apierrors.IsNotFound(err) {
			k.queue.AddRateLimited(next)
		} else {
			k.queue.Forget(next)
		}
		k.queue.Done(next)
	}
}

func (k *Kubelet) syncPod(ctx context.Context, t task) error {
	object, exists, err := k.pods.GetByKey(t.String())
	if err != nil || !exists {
		return err
	}
	pod := object.(*corev1.Pod)
	if pod.Spec.NodeName == "" {
		return nil
	}
	node, err := k.nodes.Get(pod.Spec.NodeName)
	if err != nil {
		return k.collectOrphan(ctx, pod)
	}
	now := time.Now()
	status, due := pod.Status.DeepCopy(), time.Duration(0)
	unreachable := NodeReadiness(node) == corev1.ConditionUnknown
	switch {
	case unreachable:
		// The node lifecycle controller's doing: the kubelet itself is not heard from.
		setCondition(status, corev1.PodReady, false, now)
	case !finished(status):
		due = advance(pod, status, k.admit(pod, now), k.options, now)
	}
	if due > 0 {
		k.queue.AddAfter(t, due)
	}
	if finished(status) {
		k.releasePorts(pod.UID)
	}
	if !equality.Semantic.DeepEqual(status, &pod.Status) {
		updated := *pod
		updated.Status, updated.ManagedFields = *status, nil
		if _, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &updated, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if finished(status) && !unreachable && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0 {
		return k.remove(ctx, pod)
	}
	return nil
}

// collectOrphan removes the pod of a deleted node, as the pod garbage collector would a minute later.
func (k *Kubelet) collectOrphan(ctx context.Context, pod *corev1.Pod) error {
	_, err := k.client.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return k.remove(ctx, pod)
	}
	return err
}

func (k *Kubelet) remove(ctx context.Context, pod *corev1.Pod) error {
	return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: ptr.To[int64](0),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

// admit returns the pod's sandbox. The first call gives it an address and its host ports, or rejects it.
func (k *Kubelet) admit(pod *corev1.Pod, now time.Time) sandbox {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	box := k.sandboxes[pod.UID]
	if box == nil {
		box = &sandbox{admitted: now, ports: hostPorts(pod), program: k.programs[pod.Namespace]}
		box.ip = k.nextAddress(box).String()
		k.sandboxes[pod.UID] = box
		for _, port := range box.ports {
			box.rejected = box.rejected || k.hostPorts[port] != ""
		}
		if box.rejected {
			box.ports = nil
		}
		for _, port := range box.ports {
			k.hostPorts[port] = pod.UID
		}
		if box.program != nil && !box.rejected && pod.DeletionTimestamp == nil {
			box.program.Start(pod, box.ip)
		}
	}
	if pod.DeletionTimestamp != nil || PodState(pod.Annotations[StateAnnotation]) == Failed {
		box.stopProgram(pod.UID)
	}
	if pod.DeletionTimestamp != nil && box.stopping.IsZero() {
		box.stopping = now
	}
	if pod.Annotations[CrashAfterAnnotation] != "" && box.toldToCrash.IsZero() {
		box.toldToCrash = now
	}
	return *box
}

func (k *Kubelet) releasePorts(pod types.UID) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if box := k.sandboxes[pod]; box != nil {
		for _, port := range box.ports {
			delete(k.hostPorts, port)
		}
		box.ports = nil
	}
}

func hostPorts(pod *corev1.Pod) []hostPort {
	var ports []hostPort
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, hostPort{pod.Spec.NodeName, port.Protocol, port.HostPort})
			}
		}
	}
	return ports
}

// SetPodState asks for a pod to turn Unready or Failed, or to be Healthy again.
func (k *Kubelet) SetPodState(ctx context.Context, namespace, name string, state PodState) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, StateAnnotation, state)
	_, err := k.client.CoreV1().Pods(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
