// Kubernetes drops a revision that no pod runs once revisionHistoryLimit is passed, and an abort still needs the
// stable one. So before an update moves anything, that revision is copied.
//
// The copy has two owners, the Rollout and the workload, and the garbage collector keeps it while either exists.
// It is found by the name and labels of its original, never by a UID. So it is found again when either owner has
// been created anew or restored from a backup, and it is then copied once more, for its new owners.
//
// When the Rollout is deleted, the copy also gets its checkpoint, in case the workload is then created again too.
//
// The workload's controller never sees the copy: the workload is not its controller, and its labels do not match.

package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ratelimit"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// madeByAnyRollout cannot fail to parse, since a bare key is a valid selector.
var madeByAnyRollout, _ = labels.Parse(api.OwnerLabel)

// savedNotUpdated is the reason of the warning that a copy could not be made or deleted.
const savedNotUpdated = "SavedRevisionNotUpdated"

// originalMetadata is what a copy records of its original. A built-in kind's has no owners, since it is restored to the workload.
type originalMetadata struct {
	Name   string                  `json:"name"`
	Labels map[string]string       `json:"labels"`
	Owners []metav1.OwnerReference `json:"ownerReferences,omitempty"`
}

// originalOf returns the ControllerRevision that was copied, as it would be created again, and whether that can be read.
func originalOf(saved *appsv1.ControllerRevision) (*appsv1.ControllerRevision, bool) {
	var kept originalMetadata
	err := json.Unmarshal([]byte(saved.Annotations[api.OriginalMetadataAnnotation]), &kept)
	metadata := metav1.ObjectMeta{Name: kept.Name, Labels: kept.Labels, OwnerReferences: kept.Owners}
	return &appsv1.ControllerRevision{ObjectMeta: metadata, Data: saved.Data, Revision: saved.Revision}, err == nil
}

// saving is a copy that is to be made.
type saving struct {
	name, revision string
	original       *appsv1.ControllerRevision
	// restoreTo are the owners that the original is to have again, and owners those of the copy.
	restoreTo, owners []metav1.OwnerReference
	// selector is the one by which the workload finds its own revisions.
	selector    labels.Selector
	annotations map[string]string
	// earlier are the copies that it replaces. If one is of the same revision, isSavedAlready is true.
	earlier        []*appsv1.ControllerRevision
	isSavedAlready bool
}

// save makes a copy. Only an update that has none yet needs to wait for that.
func (c *Call) save(s saving) error {
	kept := encode(originalMetadata{s.original.Name, s.original.Labels, s.restoreTo})
	err := c.replaceSaved(s.earlier, s.original, metav1.ObjectMeta{
		Name: s.name, Labels: UnmatchedBy(s.selector, c.OwnLabels()), OwnerReferences: s.owners,
		Annotations: labels.Merge(s.annotations, labels.Set{api.RevisionAnnotation: s.revision, api.OriginalMetadataAnnotation: kept}),
	})
	if c.Aborting || s.isSavedAlready {
		return c.warnIfRefused(savedNotUpdated, err)
	}
	return err
}

// listSaved returns the copies that any Rollout has made of revisions of the named workload.
func (c *Call) listSaved(name string, facts Facts) ([]*appsv1.ControllerRevision, error) {
	all, err := watch.ListSaved(c.Ctx, c.Source, c.Rollout.Namespace, name, madeByAnyRollout)
	return slices.DeleteFunc(all, func(saved *appsv1.ControllerRevision) bool { return !isSavedFrom(saved, name, facts) }), err
}

func isSavedFrom(saved *appsv1.ControllerRevision, name string, facts Facts) bool {
	if !strings.HasPrefix(saved.Name, name+"-"+saved.Annotations[api.RevisionAnnotation]+"-saved-") {
		return false
	}
	original, readable := originalOf(saved)
	// A StatefulSet and a DaemonSet may share a name, and only a DaemonSet gives its revisions this label.
	_, fromDaemonSet := original.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	return readable && fromDaemonSet == facts.PodPerNode && facts.PodSelector().Matches(labels.Set(original.Labels))
}

// saveStable makes sure that the stable revision has a copy with the present owners, in place of any earlier copy.
func (h *Held[T]) saveStable(history *History, stable string) error {
	source, workload := history.Stored(stable), h.Object
	if source == nil {
		return nil
	}
	checkpoint := h.call.partingCheckpoint()
	name := fmt.Sprintf("%s-%s-saved-%s", workload.GetName(), stable, api.Digest([]byte(string(h.call.Rollout.UID+workload.GetUID())+checkpoint[api.CheckpointAnnotation])))
	if len(history.copies) == 1 && history.copies[0].Name == name {
		return nil
	}
	if history.Own(stable) == nil {
		source, _ = originalOf(source)
	}
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: h.plugin.driver.Kind().Name(), Name: workload.GetName(), UID: workload.GetUID()}
	return h.call.save(saving{
		name: name, revision: stable, original: source, owners: append(h.call.Owner(), owner), selector: h.plugin.driver.Describe(workload).PodSelector(),
		annotations: checkpoint, earlier: history.copies, isSavedAlready: history.IsSaved(stable),
	})
}

// partingCheckpoint is the annotation that a deleted Rollout leaves on the copy, or nil.
func (c *Call) partingCheckpoint() map[string]string {
	if c.Rollout.DeletionTimestamp == nil || c.Checkpoint == nil || *c.Checkpoint == "" {
		return nil
	}
	return map[string]string{api.CheckpointAnnotation: *c.Checkpoint}
}

// keptCheckpoint is the workload's own or, for a Rollout that has yet to adopt it, one that was left on a copy.
func (h *Held[T]) keptCheckpoint(history *History) string {
	checkpoint := h.Object.GetAnnotations()[api.CheckpointAnnotation]
	for _, saved := range history.copies {
		if checkpoint == "" && h.call.Rollout.Status.StableRS == "" {
			checkpoint = saved.Annotations[api.CheckpointAnnotation]
		}
	}
	return checkpoint
}

// UnmatchedBy adds a label if the selector would match these, as one does that only excludes.
func UnmatchedBy(selector labels.Selector, own labels.Set) labels.Set {
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 || !selector.Matches(own) {
		return own
	}
	first, excluded := requirements[0], ""
	if first.Operator() == selection.NotIn {
		excluded = first.ValuesUnsorted()[0]
	}
	return labels.Merge(own, labels.Set{first.Key(): excluded})
}

// replaceSaved copies the source under the given metadata, and then deletes the earlier copies.
func (c *Call) replaceSaved(earlier []*appsv1.ControllerRevision, source *appsv1.ControllerRevision, metadata metav1.ObjectMeta) error {
	return c.Once("save/"+metadata.Name, func() error {
		if err := c.CreateRevision(&appsv1.ControllerRevision{ObjectMeta: metadata, Data: source.Data, Revision: source.Revision}); err != nil {
			return fmt.Errorf("saving revision %s: %w", metadata.Annotations[api.RevisionAnnotation], err)
		}
		return c.deleteSaved(earlier, metadata.Name)
	})
}

// CreateRevision succeeds if a revision of that name exists already, since a name follows from the content.
func (c *Call) CreateRevision(revision *appsv1.ControllerRevision) error {
	// The typed client would send protobuf, for which upstream's request counter logs an error.
	request := c.Kube.AppsV1().RESTClient().Post().Namespace(c.Rollout.Namespace).Resource("controllerrevisions").Body(revision)
	return utilerrors.FilterOut(request.Do(ratelimit.ForSavedRevision(c.Ctx)).Error(), apierrors.IsAlreadyExists)
}

func (c *Call) deleteSaved(copies []*appsv1.ControllerRevision, except string) error {
	ctx := ratelimit.ForSavedRevision(c.Ctx)
	for _, saved := range copies {
		if saved.Name == except {
			continue
		}
		if err := c.Kube.AppsV1().ControllerRevisions(saved.Namespace).Delete(ctx, saved.Name, metav1.DeleteOptions{}); IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting saved revision %s: %w", saved.Name, err)
		}
	}
	return nil
}

// warnIfRefused is for upkeep that must stop neither an abort nor a release. It may be refused by a quota or a
// webhook, in a namespace that is being deleted, and to users of the CLI.
func (c *Call) warnIfRefused(reason string, err error) error {
	if !IsRefusal(err) {
		return err
	}
	if !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		c.Warn(reason, err.Error())
	}
	return nil
}

// releaseSaved is part of releasing the workload. During an update it leaves a copy of the stable revision that
// outlives the Rollout. At rest it leaves none.
func (h *Held[T]) releaseSaved(history *History) error {
	stable := h.call.Rollout.Status.StableRS
	if stable == "" {
		// The Rollout never learned of the workload, so any copy is an earlier Rollout's.
		return nil
	}
	if atRest := history.Matches(stable, h.plugin.driver.Describe(h.Object).Template); atRest {
		return h.call.deleteSaved(history.copies, "")
	}
	return h.saveStable(history, stable)
}

// keepSavedForOrphans handles a workload that was deleted during an update with --cascade=orphan, and so is likely
// to be created again. Its revisions have no owner until then, and the copy gets none either.
func (h *Held[T]) keepSavedForOrphans() error {
	call, stable := h.call, h.call.Rollout.Status.StableRS
	if stable == "" || stable == call.Rollout.Status.CurrentPodHash {
		return nil
	}
	revisions, err := watch.Revisions.List(call.Ctx, call.Source, call.Rollout.Namespace, labels.Everything())
	if err != nil {
		return err
	}
	isOrphan := func(revision *appsv1.ControllerRevision) bool {
		return len(revision.OwnerReferences) == 0 && revision.Name == call.Workload.Name+"-"+HashOf(revision.Name)
	}
	index := slices.IndexFunc(revisions, func(revision *appsv1.ControllerRevision) bool {
		return metav1.IsControlledBy(revision, call.Rollout) && revision.Annotations[api.RevisionAnnotation] == stable &&
			strings.HasPrefix(revision.Name, call.Workload.Name+"-"+stable+"-saved-")
	})
	if index < 0 || !slices.ContainsFunc(revisions, isOrphan) {
		return nil
	}
	saved := revisions[index]
	unowned := metav1.ObjectMeta{Name: saved.Name + "0", Labels: saved.Labels, Annotations: labels.Merge(saved.Annotations, call.partingCheckpoint())}
	return call.replaceSaved([]*appsv1.ControllerRevision{saved}, saved, unowned)
}

// Restore makes sure that the workload has the revision, from our copy if need be, and returns its name.
func (c *Call) Restore(history *History, hash string, owner metav1.OwnerReference) (string, error) {
	if own := history.Own(hash); own != nil {
		return own.Name, nil
	}
	saved := history.Stored(hash)
	if saved == nil {
		return "", fmt.Errorf("revision %s is gone and no copy of it can be read", hash)
	}
	// A copy whose original cannot be read is never loaded.
	original, _ := originalOf(saved)
	original.OwnerReferences = []metav1.OwnerReference{owner}
	if err := c.CreateRevision(original); err != nil {
		return "", fmt.Errorf("restoring revision %s: %w", hash, err)
	}
	return original.Name, nil
}
