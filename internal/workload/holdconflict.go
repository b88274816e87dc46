// A manifest that declares an update strategy undoes the hold each time it is applied, and if the template
// changes in the same write, pods roll before any step allows it. Only the hold policy can prevent that, so
// without it we warn with the condition HoldContested.
//
// A declared strategy shows in kubectl's last-applied annotation, or in the managed fields of a server-side
// applier. Helm 3 and kubectl replace leave neither. For those we note in api.HoldUndoneAnnotation that the hold
// was found undone, and warn until the template next changes with the hold left on.

package workload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
)

// rollsEverything is what a manifest declares when it spells out the default.
var rollsEverything = Strategy{Type: "RollingUpdate", RollingUpdate: &RollingUpdate{Partition: new(int32)}}

func (h *Held[T]) warnOfConflict(facts Facts) error {
	undone, field := h.Object.GetAnnotations()[api.HoldUndoneAnnotation], DeclaredConflict(h.Object, facts)
	if undone == "" && field == "" {
		return nil
	}
	if err := h.RecheckHoldPolicy(); err != nil {
		return err
	}
	// An annotation that is for an earlier template would bring the warning back when the template is reverted.
	if undone != "" && (HasHoldPolicy(h.Object) || undone != podtemplate.Fingerprint(facts.Template)) {
		if err := h.Annotate(api.HoldUndoneAnnotation, "", nil); err != nil && !apierrors.IsConflict(err) {
			return err
		}
		undone = ""
	}
	if HasHoldPolicy(h.Object) {
		return nil
	}

	const remedy = InstallHoldPolicy + ", or remove that field from the manifest, in a change of its own while no update is pending"
	subject := fmt.Sprintf("%s %q", h.plugin.driver.Kind().Name(), h.Object.GetName())
	if field != "" {
		h.call.WarnLasting("HoldContested", fmt.Sprintf("the manifest of %s declares %s, so applying it fights the hold: %s", subject, field, remedy))
	} else if undone != "" {
		original, _ := OriginalStrategy(h.Object)
		h.call.WarnLasting("HoldContested", fmt.Sprintf("another writer set %s of %s, which undoes the hold: %s, and apply rather than replace. "+
			"This clears with the next template change that leaves the hold on",
			cmp.Or(facts.ConflictingField(original), facts.ConflictingField(rollsEverything)), subject, remedy))
	}
	return nil
}

// undoneByManifest reports whether a missing hold is worth a warning. Our write will take the field from
// a server-side applier, so this is the last chance to see one.
func (h *Held[T]) undoneByManifest(facts Facts) (bool, error) {
	if appliedField(h.Object, facts) != "" {
		return true, nil
	}
	stable := h.call.Rollout.Status.StableRS
	// A workload that has just been created again never had the hold.
	if stable == "" || h.Object.GetGeneration() == 1 {
		return false, nil
	}
	history, err := h.call.LoadHistory(h.Object, facts)
	if err != nil || history.Template(stable) == nil {
		return false, err
	}
	// Dropping the field resets it once, which is harmless at rest. Only a manifest that we can read shows that this
	// is what happened: Helm 3 and a replace leave none, and will undo the hold again with the next template.
	return !history.Matches(stable, facts.Template) || !HasReadableManifest(h.Object), nil
}

// DeclaredConflict returns the field of the object's manifest that would undo the hold, or "" if none shows.
func DeclaredConflict(object metav1.Object, facts Facts) string {
	return cmp.Or(facts.ConflictingField(lastAppliedStrategy(object)), appliedField(object, facts))
}

// HasReadableManifest reports whether the object shows which fields its manifest declares.
func HasReadableManifest(object metav1.Object) bool {
	return object.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != "" ||
		slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Operation == metav1.ManagedFieldsOperationApply
		})
}

func lastAppliedStrategy(object metav1.Object) Strategy {
	var manifest struct {
		Spec struct {
			UpdateStrategy Strategy `json:"updateStrategy"`
		} `json:"spec"`
	}
	if text := object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; strings.Contains(text, `"updateStrategy"`) {
		// An annotation that cannot be read declares nothing.
		_ = json.Unmarshal([]byte(text), &manifest)
	}
	return manifest.Spec.UpdateStrategy
}

// AppliesMaxUnavailable reports whether a server-side applier owns the update strategy's maxUnavailable.
func AppliesMaxUnavailable(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return applies(entry, "maxUnavailable") })
}

// applies reports whether the entry is a server-side applier's, and has a field of this name.
func applies(entry metav1.ManagedFieldsEntry, field string) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(`"f:`+field+`"`))
}

// appliedField returns the field that a server-side applier owns and that would undo the hold, or "".
func appliedField(object metav1.Object, facts Facts) string {
	for _, entry := range object.GetManagedFields() {
		if !applies(entry, "updateStrategy") {
			continue
		}
		var owned map[string]any
		if json.Unmarshal(entry.FieldsV1.Raw, &owned) != nil {
			continue
		}
		// A manager owns a field only while it has the value that it declared.
		var declared Strategy
		if _, owns, _ := unstructured.NestedMap(owned, "f:spec", "f:updateStrategy", "f:type"); owns {
			declared.Type = facts.Strategy.Type
		}
		if _, owns, _ := unstructured.NestedMap(owned, "f:spec", "f:updateStrategy", "f:rollingUpdate", "f:partition"); owns {
			declared.RollingUpdate = facts.Strategy.RollingUpdate
		}
		if field := facts.ConflictingField(declared); field != "" {
			return field
		}
	}
	return ""
}
