package toolkit

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// PinStatefulSet is Kind.BringBack for the many kinds whose lead pods belong to a StatefulSet, given its name. It writes the
// revision to the set's status.currentRevision, on which a pod below the partition comes back.
//
// Kubernetes overwrites that field while every pod has the template's revision label. So the first unit to go back from
// 100% has that label changed before it is removed, and gets it back if it turns out to stay.
func (w *Workload) PinStatefulSet(name, revision, unit string) error {
	if w.seen == nil {
		return errors.New("PinStatefulSet is for BringBack, since Read must change nothing")
	}
	sets := w.Kube.AppsV1().StatefulSets(w.Object.GetNamespace())
	set, err := sets.Get(w.Ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	notYet := Wait("the StatefulSet controller to observe StatefulSet " + name)
	stored := layout.Stored(w.seen.revisions.present, set, w.seen.revisions.kind.RevisionLabel, revision)
	switch {
	case set.Status.ObservedGeneration < set.Generation:
		return notYet
	case stored == nil:
		return Wait(fmt.Sprintf("StatefulSet %s to have a ControllerRevision for revision %s", name, revision))
	}
	if mayBeOverwritten := stored.Name != set.Status.UpdateRevision; mayBeOverwritten {
		isUpdated := func(lead *workload.Pod) bool {
			return lead != nil && !lead.Terminating && lead.Label == set.Status.UpdateRevision
		}
		allAreUpdated := !slices.ContainsFunc(w.seen.units, func(lead *workload.Pod) bool { return !isUpdated(lead) })
		switch {
		case allAreUpdated && unit == "":
			return nil
		case allAreUpdated:
			return w.seen.relabel(set, unit, notYet)
		case set.Status.UpdatedReplicas >= *set.Spec.Replicas:
			return notYet
		}
	}
	if set.Status.CurrentRevision == stored.Name {
		return nil
	}
	pin := api.MustMarshal(map[string]any{"metadata": map[string]string{"resourceVersion": set.ResourceVersion}, "status": workload.PinStatus(set, stored.Name)})
	if _, err := sets.Patch(w.Ctx, name, types.MergePatchType, pin, metav1.PatchOptions{FieldManager: resourceplugin.HoldManager}, "status"); err != nil {
		return err
	}
	return notYet
}

// relabel keeps the StatefulSet controller from counting a unit as updated, and then returns notYet. Admission may refuse
// every change to a running pod. The unit is then removed at once, since one that is down is not counted either.
func (seen *observation) relabel(set *appsv1.StatefulSet, unit string, notYet error) error {
	lead := seen.leads[slices.IndexFunc(seen.leads, func(lead *workload.Pod) bool { return lead.Name == unit })]
	switch err := seen.call.SetRevisionLabel(lead, workload.RelabelPrefix(set.Name)+workload.HashOf(lead.Label)); {
	case workload.IsRefusal(err):
		return nil
	case err != nil:
		return err
	}
	return notYet
}

// labelToRestore is the revision label that a pod had before relabel, or "" if it has not been relabelled.
func labelToRestore(pod *workload.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || !pod.IsRelabelled(owner.Name) {
		return ""
	}
	return owner.Name + "-" + workload.HashOf(pod.Label)
}

// restoreLabels undoes relabel for every unit but the one that is about to be removed. Kubernetes never does.
func (seen *observation) restoreLabels(except *workload.Pod) error {
	for _, lead := range seen.leads {
		if original := labelToRestore(lead); original != "" && lead != except && !lead.Terminating {
			if err := seen.call.SetRevisionLabel(lead, original); err != nil {
				return err
			}
			return Wait("pod " + lead.Name + " to have its revision label back")
		}
	}
	return nil
}
