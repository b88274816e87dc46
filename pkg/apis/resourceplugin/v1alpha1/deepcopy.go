package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// controller-gen cannot copy a value of type any, so the two types that hold one are copied here.

// DeepCopyInto copies the object, which must hold only what decoding JSON gives.
func (in Object) DeepCopyInto(out *Object) { *out = runtime.DeepCopyJSON(in) }

// DeepCopyInto copies the entry, whose Status must hold only what decoding JSON gives.
func (in *ResourceStatus) DeepCopyInto(out *ResourceStatus) {
	*out = *in
	out.StartedAt, out.FinishedAt = in.StartedAt.DeepCopy(), in.FinishedAt.DeepCopy()
	out.Status = runtime.DeepCopyJSON(in.Status)
}
