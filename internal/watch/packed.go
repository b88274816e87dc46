package watch

import (
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// packedPod is how a pod is cached: trimmed, and encoded until it is first read. Most pods of a cluster are never read,
// and trimming alone saves too little, because even an empty Pod struct takes over a kilobyte.
type packedPod struct {
	// ObjectMeta has only the name, namespace and resourceVersion. The resourceVersion is left out of encoded, so
	// that two versions that differ in nothing else have the same bytes.
	metav1.ObjectMeta
	owner   types.UID
	encoded []byte
	decoded atomic.Pointer[corev1.Pod]
}

// pack leaves anything but a pod as it is.
func pack(object Object) (metav1.Object, error) {
	pod, isPod := object.(*corev1.Pod)
	if !isPod {
		return object, nil
	}
	packed := &packedPod{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace, ResourceVersion: pod.ResourceVersion}}
	packed.owner = controllerOf(pod)
	unversioned := *pod
	unversioned.ResourceVersion = ""
	var err error
	packed.encoded, err = unversioned.Marshal()
	return packed, err
}

// peek returns the pod without keeping it decoded.
func (p *packedPod) peek() *corev1.Pod {
	if pod := p.decoded.Load(); pod != nil {
		return pod
	}
	pod := &corev1.Pod{}
	utilruntime.Must(pod.Unmarshal(p.encoded))
	pod.ResourceVersion = p.ResourceVersion
	return pod
}

// unpack returns the object that a cache's item stands for.
func unpack[T Object](item any) T {
	if packed, isPacked := item.(*packedPod); isPacked {
		pod := packed.decoded.Load()
		if pod == nil {
			pod = packed.peek()
			packed.decoded.Store(pod)
		}
		item = pod
	}
	return item.(T)
}
