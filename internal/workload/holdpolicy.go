// The hold policy (manifests/hold-policy.yaml) is optional, so we have to find out whether it covers a workload. It adds
// api.HoldPolicyAnnotation in every write. We remove that annotation in ours, and see whether it is still there.

package workload

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// InstallHoldPolicy is the remedy that messages give.
const InstallHoldPolicy = "apply dist/hold-policy.yaml (Kubernetes 1.36 or later; before that, turn on the feature gate " +
	"MutatingAdmissionPolicy and apply dist/hold-policy-v1beta1.yaml)"

// holdPolicyRecheck is how long the answer of a write is believed.
const holdPolicyRecheck = 30 * time.Second

// HasHoldPolicy reports whether the hold policy covered the workload when that was last checked.
func HasHoldPolicy(object metav1.Object) bool {
	return object.GetAnnotations()[api.HoldPolicyAnnotation] != ""
}

// RecheckHoldPolicy brings HasHoldPolicy up to date. Its write changes nothing unless the policy has come or gone.
func (h *Held[T]) RecheckHoldPolicy() error {
	key := string(h.Object.GetUID()) + "/hold-policy"
	if _, recent := h.call.done.Get(key); !recent {
		switch err := h.mergePatch(metadataPatch{}, nil); {
		case err == nil:
			h.call.done.Set(key, true, holdPolicyRecheck)
		case !apierrors.IsConflict(err):
			return err
		}
	}
	if !HasHoldPolicy(h.Object) {
		// Nothing that we watch changes when the policy is installed.
		h.call.LookAgainIn(holdPolicyRecheck)
	}
	return nil
}
