package watch

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/transient"
)

// packed is how an object of a typed kind is cached: trimmed, encoded, and decoded only while it is in use. Most
// objects are seldom or never read, and trimming alone saves too little: even an empty Pod struct takes over a kilobyte.
type packed interface {
	runtime.Object
	metav1.ObjectMetaAccessor
	header() *packedHeader
	unpack() Object
}

// packedHeader is what can be had without decoding.
type packedHeader struct {
	namespace, name, resourceVersion string
	owner                            types.UID
	// encoded lacks the resourceVersion, so that two versions that differ in nothing else have the same bytes.
	encoded []byte
}

// encodable is a pointer to one of the API's structs.
type encodable[S any] interface {
	*S
	Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

type packedAs[S any, T encodable[S]] struct {
	packedHeader
	decoded transient.Value[S]
}

// pack takes the object over.
func pack[S any, T encodable[S]](object T) (packed, error) {
	header := packedHeader{namespace: object.GetNamespace(), name: object.GetName(), resourceVersion: object.GetResourceVersion(), owner: controllerOf(object)}
	object.SetResourceVersion("")
	var err error
	header.encoded, err = object.Marshal()
	object.SetResourceVersion(header.resourceVersion)
	item := &packedAs[S, T]{packedHeader: header}
	// The informer's handler is about to read it.
	item.decoded.Get(func() *S { return object })
	return item, err
}

func (p *packedAs[S, T]) unpack() Object {
	return T(p.decoded.Get(func() *S {
		object := T(new(S))
		utilruntime.Must(object.Unmarshal(p.encoded))
		object.SetResourceVersion(p.resourceVersion)
		return object
	}))
}

func (h *packedHeader) header() *packedHeader { return h }

// GetObjectMeta has what an informer needs to file the object.
func (h *packedHeader) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: h.namespace, Name: h.name, ResourceVersion: h.resourceVersion}
}

func (*packedHeader) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject need not copy what never changes.
func (p *packedAs[S, T]) DeepCopyObject() runtime.Object { return p }

// unpack returns the object that a cache's item stands for. That of a third party's kind is not packed.
func unpack[T metav1.Object](item any) T {
	if packed, isPacked := item.(packed); isPacked {
		item = packed.unpack()
	}
	return item.(T)
}
