package restore

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// Release is part of releasing a workload. It deletes the record and the copies, but not what pods still read or would
// be made with, nor what a Rollout that is created again needs to carry on. Those go with the workload.
func Release[T watch.Object](call *workload.Call, driver workload.Driver[T]) error {
	err := release(call, driver)
	if !workload.IsRefusal(err) {
		return err
	}
	call.Warn("ConfigCopyNotRemoved", err.Error())
	return nil
}

func release[T watch.Object](call *workload.Call, driver workload.Driver[T]) error {
	subject := Workload{Kind: driver.Kind().Name(), History: &workload.History{}}
	key := call.WorkloadKey(subject.Kind)
	stored, err := loadRecord(call, call.Source, key)
	if err != nil || stored.object == nil {
		return err
	}
	object, found, err := driver.Kind().Get(call.Ctx, call.Source, call.Rollout.Namespace, call.Workload.Name)
	if err != nil {
		return err
	}
	var carriesOn bool
	needed := sets.New[podconfig.Object]()
	if found {
		if holder := object.GetAnnotations()[api.RolloutAnnotation]; holder != "" && holder != call.Rollout.Name {
			return nil
		}
		facts := driver.Describe(object)
		if subject.History, err = call.LoadHistory(object, facts); err != nil {
			return err
		}
		subject.Object = object
		carriesOn = stored.DivertedAt != nil || !subject.History.Matches(call.Rollout.Status.StableRS, facts.Template)
		// No pod is made from any other derived revision.
		if pinned := subject.History.Derived()[facts.CurrentRevision]; pinned != nil {
			needed.Insert(copiesIn(pinned)...)
		}
	}
	if carriesOn {
		needed = needed.Union(stored.copies())
	}
	if stored.HasCopied {
		if err := releaseCopies(call, subject, key, needed); err != nil {
			return err
		}
	}
	if carriesOn {
		return nil
	}
	return deleteVersions(call, stored.versions())
}

func releaseCopies(call *workload.Call, subject Workload, key string, needed sets.Set[podconfig.Object]) error {
	left, err := deleteUnneeded(call, key, needed)
	// Pods that outlive their workload have been orphaned, and nothing says when they end.
	if err != nil || subject.Object == nil {
		return err
	}
	body := api.MustMarshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{subject.asOwner()}}})
	for _, object := range left {
		err := requestFor(call, call.Kube.CoreV1().RESTClient().Patch(types.MergePatchType), object).Body(body).Do(call.Ctx).Error()
		if workload.IgnoreNotFound(err) != nil {
			return fmt.Errorf("handing %s to %s %s: %w", object, subject.Kind, call.Workload.Name, err)
		}
	}
	return nil
}
