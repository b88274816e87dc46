// The record is the data of a ControllerRevision, a kind that is cached already and that only controllers write. That data
// cannot be changed, so each version of the record is a new object with the next number, and the earlier ones are then
// deleted. Like a saved revision, it is owned by both the Rollout and the workload, and its labels match no selector.

package restore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// storedRecord has no object if there is no record.
type storedRecord struct {
	record
	object *appsv1.ControllerRevision
	older  []*appsv1.ControllerRevision
}

func labelsOf(key string) labels.Set { return labels.Set{api.ConfigOfLabel: key} }

func loadRecord(call *workload.Call, source watch.Source, key string) (storedRecord, error) {
	objects, err := watch.Revisions.List(call.Ctx, source, call.Rollout.Namespace, labelsOf(key).AsSelector())
	if err != nil || len(objects) == 0 {
		return storedRecord{}, err
	}
	slices.SortFunc(objects, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(b.Revision, a.Revision) })
	stored := storedRecord{object: objects[0], older: objects[1:]}
	if err := json.Unmarshal(stored.object.Data.Raw, &stored.record); err != nil {
		// It is replaced as a lost one would be.
		stored.record = record{HasCopied: true}
	}
	return stored, nil
}

func (r record) encode() []byte { return api.MustMarshal(r) }

func (s storedRecord) holds(other record) bool { return bytes.Equal(s.encode(), other.encode()) }

func (s storedRecord) isOwnedBy(uid types.UID) bool {
	return s.object != nil && slices.ContainsFunc(s.object.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == uid })
}

func (w Workload) asOwner() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "apps/v1", Kind: w.Kind, Name: w.Object.GetName(), UID: w.Object.GetUID()}
}

func (k keeper) save(stored storedRecord, next record) error {
	key, number := k.WorkloadKey(k.subject.Kind), int64(1)
	if stored.object != nil {
		number += stored.object.Revision
	}
	_, err := k.Kube.AppsV1().ControllerRevisions(k.Rollout.Namespace).Create(k.Ctx, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name:            workload.NameFor(k.Workload.Name, fmt.Sprintf("config-%s-%d", key, number)),
			Labels:          workload.UnmatchedBy(k.subject.Selector, labelsOf(key)),
			OwnerReferences: append(k.Owner(), k.subject.asOwner()),
		},
		Data: runtime.RawExtension{Raw: next.encode()}, Revision: number,
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("recording the configuration: %w", err)
	}
	return nil
}

// versions has the newest last, so that deleting them in order never makes an older one count again.
func (s storedRecord) versions() []*appsv1.ControllerRevision {
	if s.object == nil {
		return nil
	}
	return append(slices.Clip(s.older), s.object)
}

func deleteVersions(call *workload.Call, versions []*appsv1.ControllerRevision) error {
	for _, object := range versions {
		err := call.Kube.AppsV1().ControllerRevisions(object.Namespace).Delete(call.Ctx, object.Name, metav1.DeleteOptions{})
		if workload.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting ControllerRevision %s: %w", object.Name, err)
		}
	}
	return nil
}
