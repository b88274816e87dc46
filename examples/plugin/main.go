// Command plugin is a resource plugin for a simple partitioned kind: the pods from the partition up get the template.
// It drives a StatefulSet, which every cluster has. Change the names and the two functions for your own kind.
package main

import (
	"errors"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/toolkit"
)

var kind = toolkit.Kind{
	APIVersion: "apps/v1", Kind: "StatefulSet", Resource: "statefulsets",
	HoldField:     "/spec/updateStrategy/rollingUpdate/partition",
	Templates:     []string{"/spec/template"},
	RevisionLabel: "controller-revision-hash",
	Order:         toolkit.Partitioned,
	Read:          read,
	BringBack:     bringBack,
}

func main() { resourceplugin.Serve(toolkit.New(kind)) }

func read(w *toolkit.Workload) (toolkit.Facts, error) {
	var set appsv1.StatefulSet
	if err := w.Decode(&set); err != nil {
		return toolkit.Facts{}, err
	}
	if set.Spec.Ordinals != nil && set.Spec.Ordinals.Start != 0 {
		return toolkit.Facts{}, errors.New("this plugin needs pods that are numbered from 0: remove spec.ordinals")
	}
	facts := toolkit.Facts{
		Total:           *set.Spec.Replicas,
		Revision:        set.Status.UpdateRevision,
		Current:         set.Status.CurrentRevision,
		Selector:        set.Spec.Selector,
		MinReadySeconds: set.Spec.MinReadySeconds,
	}
	if set.Spec.ServiceName != "" {
		facts.ProtectedServices = []string{set.Spec.ServiceName}
	}
	return facts, nil
}

// bringBack decides what a pod below the partition comes back on. That is what makes an abort work, even from 100%.
func bringBack(w *toolkit.Workload, revision, pod string) error {
	return w.PinStatefulSet(w.Object.GetName(), revision, pod)
}
