// A third party's revision may be several ControllerRevisions with different owners, so these copies keep the original's
// owner too. saved.go makes and reads them.

package workload

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// Copies are the saved ControllerRevisions of a third party's workload, which owns them.
type Copies struct {
	call  *Call
	owner metav1.OwnerReference
	saved []*appsv1.ControllerRevision
}

// LoadCopies reads them.
func (c *Call) LoadCopies(source watch.Source, owner metav1.OwnerReference) (Copies, error) {
	all, err := watch.Revisions.List(c.Ctx, source, c.Rollout.Namespace, madeByAnyRollout)
	isAnothers := func(saved *appsv1.ControllerRevision) bool { return !slices.Contains(saved.OwnerReferences, owner) }
	return Copies{c, owner, slices.DeleteFunc(all, isAnothers)}, err
}

// Originals returns the ControllerRevisions that were copied, as they would be created again.
func (c Copies) Originals() (originals []*appsv1.ControllerRevision) {
	for _, saved := range c.saved {
		if original, readable := originalOf(saved); readable {
			originals = append(originals, original)
		}
	}
	return originals
}

// Keep makes sure that the ControllerRevisions of the stable revision have copies, and that no other revision has.
// selector is the one by which the workload finds its own.
func (c Copies) Keep(stable string, originals []*appsv1.ControllerRevision, selector labels.Selector) error {
	outdated := slices.DeleteFunc(slices.Clone(c.saved), func(saved *appsv1.ControllerRevision) bool {
		return saved.Annotations[api.RevisionAnnotation] == stable
	})
	for _, original := range originals {
		name := fmt.Sprintf("%.230s-saved-%s", original.Name, api.Digest([]byte(original.Name+string(c.owner.UID))))
		if slices.ContainsFunc(c.saved, func(saved *appsv1.ControllerRevision) bool { return saved.Name == name }) {
			continue
		}
		restoreTo := slices.Clone(original.OwnerReferences)
		for i := range restoreTo {
			// To set this can need a right on the owner's finalizers.
			restoreTo[i].BlockOwnerDeletion = nil
		}
		err := c.call.save(saving{
			name: name, revision: stable, original: original, restoreTo: restoreTo, owners: []metav1.OwnerReference{c.owner}, selector: selector, earlier: outdated,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Restore creates one of the Originals again.
func (c Copies) Restore(original *appsv1.ControllerRevision) error {
	return c.call.Once("restore/"+original.Name, func() error { return c.call.CreateRevision(original) })
}

// Delete removes them all.
func (c Copies) Delete() error {
	return c.call.warnIfRefused(savedNotUpdated, c.call.deleteSaved(c.saved, ""))
}
