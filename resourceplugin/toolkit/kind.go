// Package toolkit makes a resource plugin for a kind whose units are made of pods.
//
// You describe the kind: the field that holds it, how to read it, and how to make a removed unit come back on a
// revision. The toolkit does the rest, with the code that the built-in plugins run: it sets, records and releases the
// hold, caches pods, groups them into units, judges availability, replaces broken units first, keeps disruption budgets
// and serving groups, restarts units, saves the stable revision, follows permits, and reports.
//
// A unit is one pod, or a lead pod and its followers. It has the name of its lead pod, and is ready only when all of its
// pods are. The toolkit removes only the lead, so the kind must take the followers along, as it does if the lead owns them.
//
// A Rollout's spec.resourcePlugin.config may have the keys maxUnavailable, disruptionBudgets, steadySeconds and allowOwned.
package toolkit

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Kind describes a namespaced kind of workload. Its fields are named by JSON pointers, such as /spec/template.
type Kind struct {
	// APIVersion, Kind and Resource are as in "apps/v1", "StatefulSet" and "statefulsets".
	APIVersion, Kind, Resource string

	// HoldField keeps the workload's own controller from replacing pods while it has HoldValue, which is the JSON of a whole
	// number, a boolean or a string. Without a HoldValue the field is a partition, and is set above every unit.
	HoldField, HoldValue string
	// Templates are the pod templates. The first is the lead pod's.
	Templates []string
	// Unheld are parts of a revision that the hold does not cover: a unit that is created again gets their present value,
	// whatever its revision. An update that changes one has a warning, and an abort of it only stops.
	Unheld []string

	// RevisionLabel has a pod's revision as its value. The workload's own controller must set it, on every pod of a unit.
	RevisionLabel string
	// UnitLabel has the same value on the pods of one unit. Without it, each pod is a unit.
	UnitLabel string
	// Order says how the units are told apart, and in which order they can move.
	Order Order

	// Read describes the workload. It changes nothing.
	Read func(*Workload) (Facts, error)
	// BringBack sees to it that a unit which is removed or lost comes back on the revision. The toolkit removes the unit
	// once this returns nil. Until then, return Wait: it is called again, and must work from whatever state it finds.
	// If unit is empty, none is about to be removed, and the revision is the one for any that is lost.
	BringBack func(workload *Workload, revision, unit string) error
}

// Order says how a kind's units are told apart, and in which order they can move.
type Order int

const (
	// Unnumbered units have any names, and BringBack can move any of them in either direction.
	Unnumbered Order = iota
	// Numbered units are the same, but their names end in "-0", "-1" and so on. One that is numbered Total or higher is
	// being scaled away, and is left alone.
	Numbered
	// Partitioned units are numbered too, and HoldField is a partition: the units from that number up come back on the
	// template. The toolkit lowers it to move units forward, highest first, and BringBack is only for the units below it.
	// That order is fixed, so the plugin takes no permits.
	Partitioned
)

// Facts is what Kind.Read has found.
type Facts struct {
	// Total is how many units the workload should have.
	Total int32
	// Revision is the one that the template asks for, or empty while that is not known. The toolkit also takes it as
	// unknown while status.observedGeneration is behind, or while the revision's ControllerRevision has other templates.
	Revision string
	// Current is the revision that a lost unit would come back on under the hold, or the name of its ControllerRevision.
	Current string

	// Selector selects the lead pods.
	Selector *metav1.LabelSelector
	// AllPods selects the followers too, and the workload's ControllerRevisions. It is Selector by default.
	AllPods *metav1.LabelSelector
	// LeadOwner is the controller of the lead pods, if that is not the workload itself.
	LeadOwner types.UID
	// Size says how many pods the unit of a lead pod should have. The pod is complete only in its metadata.
	Size func(lead *corev1.Pod) int
	// MinReadySeconds is the workload's own. The Rollout's counts if it is longer.
	MinReadySeconds int32

	// KeepRevisions is for a kind that deletes no ControllerRevision while it is held. The toolkit then deletes the unused
	// ones beyond this many.
	KeepRevisions int
	// ProtectedServices must keep selecting every unit, so a strategy may not name them.
	ProtectedServices []string
	// Watches are needed for what Read looks at, apart from the workload and its pods.
	Watches []resourceplugin.Watch
	// Warnings become events of the Rollout.
	Warnings []resourceplugin.Warning
	// Invalid says why no update may go forward, and what to change. The workload stays held, and an abort still works.
	Invalid string
}

// Workload is the workload during one call.
type Workload struct {
	// Ctx ends with the call.
	Ctx context.Context
	// Object has just been read from the API server. It must not be changed.
	Object *unstructured.Unstructured
	// Kube and Dynamic have the controller's identity.
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface

	// seen is nil during Read.
	seen *observation
}

// Decode fills a struct with the workload. The struct needs only the fields that you read.
func (w *Workload) Decode(into any) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(w.Object.Object, into)
}

// Wait is the error with which BringBack says that it is not done yet. Users see "waiting for " and then what.
func Wait(what string) error { return waitError(what) }

type waitError string

func (e waitError) Error() string { return "waiting for " + string(e) }
