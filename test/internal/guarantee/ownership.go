package guarantee

// These rules are about what is done to a workload itself, and not to its pods.

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// checkHeldOnRequest checks the controller's half of NoNewRights. Admission judges the workloads that a Rollout
// names, which protects nothing if the controller can be led to hold any other.
func (r *replay) checkHeldOnRequest(before, after metav1.Object) {
	newlyHeld := before.GetUID() == after.GetUID() && before.GetLabels()[api.ManagedLabel] == "" && after.GetLabels()[api.ManagedLabel] != ""
	if newlyHeld && !r.everNamed.Has(after.GetName()) {
		r.violate(NoNewRights, "workload %s was put on hold, but no Rollout in its namespace has named it", after.GetName())
	}
}

// checkTemplateIsTheUsers goes by the API server's record of who wrote each field.
func (r *replay) checkTemplateIsTheUsers(w *workload) {
	isOurs := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == api.FieldManager && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:template"`)
	}
	if w.rollout == nil || !w.rollout.Status.Abort || !slices.ContainsFunc(w.GetManagedFields(), isOurs) {
		return
	}
	if ref, _ := w.rollout.Workload(); !ref.FromTemplate {
		r.violate(Reversible, "the abort edited the template of %s", w.GetName())
	}
}

// checkDeletion lets a workload go along with its Rollout, or once that names another workload that it can have.
func (r *replay) checkDeletion(w *workload) {
	rollout := r.rollouts[w.lastAdopter]
	if rollout == nil || rollout.DeletionTimestamp != nil || r.DeletedByTest.Has(w.GetUID()) {
		return
	}
	ref, err := rollout.Workload()
	next := r.named[ref.Kind+"/"+ref.Name]
	isJudged := ref.APIVersion == "apps/v1" && next != w
	switch {
	case err != nil || (w.isInvalid() && metav1.IsControlledBy(w, rollout)):
		r.violate(Harmless, "workload %s was deleted while its Rollout was invalid", w.GetName())
	case isJudged && (next == nil || next.gone || (next.rollout != nil && next.rollout.UID != rollout.UID)):
		r.violate(Harmless, "workload %s was deleted for the sake of %s, which its Rollout cannot have", w.GetName(), ref.Name)
	}
}
