package workload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// holdContested is the condition that says a manifest fights the hold.
const holdContested = "HoldContested"

func (h *Held[T]) warnOfContest(facts Facts) {
	kind, name := h.plugin.driver.Kind().Name(), h.Object.GetName()
	var message string
	if field := facts.Contested(lastAppliedStrategy(h.Object)); field != "" {
		message = fmt.Sprintf("the manifest of %s %q declares %s, so applying it fights the hold: remove that field, in a change that leaves the template alone", kind, name, field)
	} else if field := appliedField(h.Object, facts); field != "" {
		message = fmt.Sprintf("a server-side apply of %s %q declares %s, which fights the hold: remove that field from the manifest", kind, name, field)
	} else if undone := h.Object.GetAnnotations()[api.HoldUndoneAnnotation]; undone != "" && undone == Fingerprint(facts.Template) {
		message = fmt.Sprintf("another writer set %s of %s %q, which undoes the hold: remove that field from the manifest, and apply rather than replace. "+
			"This clears once a template change arrives with the hold intact", facts.Contested(Strategy{Type: "RollingUpdate", RollingUpdate: &RollingUpdate{Partition: new(int32)}}), kind, name)
	} else {
		return
	}
	h.call.Result.Warnings = append(h.call.Result.Warnings, resourceplugin.Warning{Reason: holdContested, Message: message, Lasting: true})
}

// undoneByManifest reports whether a missing hold is worth a warning. Our write will take the field from
// a server-side applier, so this is the last chance to see one. A hold undone with no update pending is how
// dropping the field looks, and did no harm.
func (h *Held[T]) undoneByManifest(facts Facts) (bool, error) {
	if appliedField(h.Object, facts) != "" {
		return true, nil
	}
	stable := h.call.Rollout.Status.StableRS
	if stable == "" {
		return false, nil
	}
	history, err := h.call.LoadHistory(h.Object, facts)
	if err != nil {
		return false, err
	}
	return history.Template(stable) != nil && !history.Matches(stable, facts.Template), nil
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

// appliedField returns the field that a server-side applier owns and that fights the hold, or "".
func appliedField(object metav1.Object, facts Facts) string {
	for _, entry := range object.GetManagedFields() {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil || !bytes.Contains(entry.FieldsV1.Raw, []byte("f:updateStrategy")) {
			continue
		}
		var owned struct {
			Spec struct {
				Strategy struct {
					Type          *struct{} `json:"f:type"`
					RollingUpdate struct {
						Partition *struct{} `json:"f:partition"`
					} `json:"f:rollingUpdate"`
				} `json:"f:updateStrategy"`
			} `json:"f:spec"`
		}
		if json.Unmarshal(entry.FieldsV1.Raw, &owned) != nil {
			continue
		}
		// A manager owns a field only while it has the value that it declared.
		var declared Strategy
		if owned.Spec.Strategy.Type != nil {
			declared.Type = facts.Strategy.Type
		}
		if owned.Spec.Strategy.RollingUpdate.Partition != nil {
			declared.RollingUpdate = facts.Strategy.RollingUpdate
		}
		if field := facts.Contested(declared); field != "" {
			return field
		}
	}
	return ""
}
