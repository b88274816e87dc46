// Every plugin marks its workload with the Rollout's name and checkpoint. These rules say which workload it may mark.

package workload

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// ErrNoLongerNamed keeps a workload from being taken on. The controller has a better message of its own.
var ErrNoLongerNamed = Invalidf("the Rollout no longer names its workload")

// CheckReference refuses any other kind than the plugin's, since the user's rights were checked for the one that is named.
// pluginDrives begins the sentence that names that kind.
func CheckReference(ref resourceplugin.WorkloadRef, apiVersion, kind, pluginDrives string) error {
	switch {
	case len(validation.IsDNS1123Subdomain(ref.Name)) > 0:
		return fmt.Errorf("workloadRef.name is %.80q, which no %s can be called: give its name alone, without a kind or namespace", ref.Name, kind)
	case ref.Kind != kind || ref.APIVersion != apiVersion:
		return fmt.Errorf("workloadRef names a %.80q of %.80q, but %s %s %s: correct the reference or use another plugin",
			ref.Kind, ref.APIVersion, pluginDrives, apiVersion, kind)
	}
	return nil
}

// HasMarked reports whether the workload is marked as this Rollout's.
func (c *Call) HasMarked(object metav1.Object) bool {
	return object.GetAnnotations()[api.RolloutAnnotation] == c.Rollout.Name
}

// HoldsDespiteMistakes is true of a workload that an invalid Rollout must still hold: one with its marks, one that it
// had adopted and that has been created again, or one whose update the user wants it to abort.
func (c *Call) HoldsDespiteMistakes(object metav1.Object) bool {
	// The controller gives a checkpoint only for a workload that the Rollout has adopted.
	wasAdopted, isToAbort := c.Checkpoint != nil, c.Rollout.Status.Abort && !c.NoLongerNamed
	return c.HasMarked(object) || ((wasAdopted || isToAbort) && CheckOwner(c, c.Workload.Kind, object) == nil)
}

// CheckpointFor returns the checkpoint that a held workload should have, and whether it has another.
func (c *Call) CheckpointFor(object metav1.Object) (checkpoint string, changed bool) {
	kept := object.GetAnnotations()[api.CheckpointAnnotation]
	checkpoint = ptr.Deref(c.Checkpoint, kept)
	return checkpoint, checkpoint != kept
}

// CheckpointToLeave is what a released workload keeps, for a Rollout that is created again. The CLI's release gives no
// checkpoint, and so ends the update.
func (c *Call) CheckpointToLeave() string { return ptr.Deref(c.Checkpoint, "") }

// CheckOwner refuses a workload that another Rollout holds, or that something else controls.
func CheckOwner(call *Call, kind string, object metav1.Object) error {
	name := object.GetName()
	if holder := object.GetAnnotations()[api.RolloutAnnotation]; holder != "" && holder != call.Rollout.Name {
		return Invalidf("%s %q is already managed by Rollout %q: delete one of the two Rollouts, or, if that one is gone, remove the %s's annotation %s",
			kind, name, holder, kind, api.RolloutAnnotation)
	}
	owner := metav1.GetControllerOfNoCopy(object)
	switch {
	case owner != nil && owner.UID == call.Rollout.UID:
		// The Rollout made it.
	case call.Workload.FromTemplate:
		return Invalidf("%s %q already exists and does not belong to this Rollout: name it in spec.resourcePlugin.workloadRef instead of giving a template, or rename the Rollout", kind, name)
	case owner != nil && !call.Settings.AllowOwned:
		return Invalidf("%s %q is controlled by %s %q, which may undo the hold: set spec.resourcePlugin.config.allowOwned to true if it leaves updateStrategy alone",
			kind, name, owner.Kind, owner.Name)
	}
	return nil
}
