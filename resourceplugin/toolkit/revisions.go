package toolkit

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// revisions are the ControllerRevisions of a workload and of its lead pods' owner. A kind need not have any.
type revisions struct {
	kind   Kind
	object *unstructured.Unstructured
	// present are the ones that exist, and lost those of which only our copy is left.
	present, lost []*appsv1.ControllerRevision
	copies        workload.Copies
}

func (s *session) loadRevisions(source watch.Source, seen *observation) (r revisions, err error) {
	r.kind, r.object = s.kind, s.object
	if r.present, err = watch.Revisions.List(s.Ctx, source, s.Rollout.Namespace, seen.selector); err != nil {
		return r, err
	}
	isAnothers := func(stored *appsv1.ControllerRevision) bool {
		owner := metav1.GetControllerOfNoCopy(stored)
		return owner == nil || (owner.UID != s.object.GetUID() && owner.UID != seen.LeadOwner)
	}
	r.present = slices.DeleteFunc(r.present, isAnothers)
	r.copies, err = s.LoadCopies(source, metav1.OwnerReference{APIVersion: s.kind.APIVersion, Kind: s.kind.Kind, Name: s.object.GetName(), UID: s.object.GetUID()})
	r.lost = slices.DeleteFunc(r.copies.Originals(), func(original *appsv1.ControllerRevision) bool {
		return isAnothers(original) || r.named(original.Name) != nil
	})
	return r, err
}

func (r revisions) named(name string) *appsv1.ControllerRevision {
	if i := slices.IndexFunc(r.present, func(stored *appsv1.ControllerRevision) bool { return stored.Name == name }); i >= 0 {
		return r.present[i]
	}
	return nil
}

// resolve turns the name of a ControllerRevision into its revision, and leaves a revision as it is.
func (r revisions) resolve(name string) string {
	if stored := r.named(name); stored != nil {
		return layout.RevisionOf(stored, r.kind.RevisionLabel)
	}
	return name
}

// of returns those of the list that stand for a revision.
func (r revisions) of(list []*appsv1.ControllerRevision, revision string) []*appsv1.ControllerRevision {
	return slices.DeleteFunc(slices.Clone(list), func(stored *appsv1.ControllerRevision) bool {
		return layout.RevisionOf(stored, r.kind.RevisionLabel) != revision
	})
}

// areKept reports whether the workload has ControllerRevisions of its own.
func (r revisions) areKept() bool {
	return slices.ContainsFunc(r.present, func(stored *appsv1.ControllerRevision) bool { return metav1.IsControlledBy(stored, r.object) })
}

// data is the part of the workload that made a revision, or nil if that is not known.
func (r revisions) data(revision string) (data map[string]any) {
	stored := layout.Stored(slices.Concat(r.present, r.lost), r.object, r.kind.RevisionLabel, revision)
	if stored == nil || json.Unmarshal(stored.Data.Raw, &data) != nil {
		return nil
	}
	return data
}

// templateAt returns nil if there is no pod template at the pointer.
func templateAt(object map[string]any, pointer string) (template *corev1.PodTemplateSpec) {
	if json.Unmarshal([]byte(valueAt(object, pointer)), &template) != nil {
		return nil
	}
	return template
}

// templateOfUnit is what an Experiment would run. There is none for a unit of several pods.
func (r revisions) templateOfUnit(revision string) *corev1.PodTemplateSpec {
	if r.kind.UnitLabel != "" {
		return nil
	}
	return templateAt(r.data(revision), r.kind.Templates[0])
}

// mayBeTemplates is false if the revision is known not to be the one of the workload's templates, as it is when the
// workload's controller has yet to see an edit.
func (r revisions) mayBeTemplates(revision string) bool {
	data := r.data(revision)
	if data == nil {
		return !r.areKept()
	}
	if hasAnotherShape := valueAt(data, r.kind.covered()) == missing; hasAnotherShape {
		return true
	}
	return !slices.ContainsFunc(r.kind.Templates, func(pointer string) bool {
		stored, live := templateAt(data, pointer), templateAt(r.object.Object, pointer)
		if stored == nil || live == nil {
			return stored != live
		}
		return podtemplate.Fingerprint(stored) != podtemplate.Fingerprint(live)
	})
}

// changedUnheldField returns one of Kind.Unheld that has another value than it had in the revision, or "".
func (r revisions) changedUnheldField(revision string) string {
	data := r.data(revision)
	for _, pointer := range r.kind.Unheld {
		if then, now := valueAt(data, pointer), valueAt(r.object.Object, pointer); then != now && then != missing && now != missing {
			return pointer
		}
	}
	return ""
}

// keepStable saves the stable revision during an update, and puts back what the kind's controller has deleted of it.
// A lost unit needs it as much as an abort does.
func (seen *observation) keepStable(stable string) error {
	r := seen.revisions
	for _, original := range r.of(r.lost, stable) {
		if err := r.copies.Restore(original); err != nil {
			return err
		}
	}
	return r.copies.Keep(stable, r.of(r.present, stable), seen.selector)
}

// pruneRevisions deletes the workload's oldest ControllerRevisions beyond Facts.KeepRevisions. Call it only while every
// unit is on the template.
func (seen *observation) pruneRevisions() error {
	r, call := seen.revisions, seen.call
	own := slices.DeleteFunc(slices.Clone(r.present), func(stored *appsv1.ControllerRevision) bool { return !metav1.IsControlledBy(stored, r.object) })
	if seen.KeepRevisions <= 0 || len(own) <= seen.KeepRevisions {
		return nil
	}
	slices.SortFunc(own, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(b.Revision, a.Revision) })
	inUse := layout.Stored(own, r.object, r.kind.RevisionLabel, seen.Revision)
	for _, stored := range own[seen.KeepRevisions:] {
		if stored == inUse {
			continue
		}
		err := call.Kube.AppsV1().ControllerRevisions(stored.Namespace).Delete(call.Ctx, stored.Name, metav1.DeleteOptions{})
		if workload.IgnoreNotFound(err) != nil && !workload.IsRefusal(err) {
			return err
		}
	}
	return nil
}
