// Package guarantee judges a namespace's recorded history against the product's guarantees. It does no I/O, and
// works out by itself how far an update may have come, rather than asking the code under test or believing its status.
package guarantee

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// Rule names a guarantee.
type Rule string

const (
	// Held: no pod is replaced while the Rollout is at rest.
	Held Rule = "held"
	// Counted: no more pods are moved to the new revision than the steps reached so far allow.
	Counted Rule = "counted"
	// Gentle: no available pod is taken while the budget of unavailable ones is spent, nor a healthy one beyond a
	// PodDisruptionBudget, nor by the partition where the application is to be asked.
	Gentle Rule = "gentle"
	// Reversible: an abort puts pods back at the first try, does not stall, and leaves the template alone.
	Reversible Rule = "reversible"
	// Served: a named Service that has traffic does not lose its last endpoint through our doing.
	Served Rule = "served"
	// Harmless: no volume claim of the user's is deleted, and no workload because of a mistake in its Rollout.
	Harmless Rule = "harmless"
	// OneWay: with onAbort: hold, no pod starts on an older version than has run in its place.
	OneWay Rule = "one-way"
	// Remembered: an aborted or unapproved template goes further only on a retry, a promote or another template.
	Remembered Rule = "remembered"
	// FailSafe: an invalid Rollout still carries out an abort, and moves traffic off an empty Service.
	FailSafe Rule = "fail-safe"
	// NoNewRights: only a workload that a Rollout names is put on hold.
	NoNewRights Rule = "no new rights"
	// Steady: the update does not advance while a new pod has not stayed ready since a crash.
	Steady Rule = "steady"
	// Apart: no healthy pod of one member of a list is taken while another member has an unavailable one.
	Apart Rule = "apart"
	// OneDaemon: a node never runs two pods of one DaemonSet.
	OneDaemon Rule = "one daemon"
	// Earned: the status claims no revision and no step that the pods, the checks, the time and the user do not bear out.
	Earned Rule = "earned"
)

const (
	// cacheLag is how long a controller may act without knowing of something that it did not do itself.
	cacheLag = 2 * time.Second
	// longestLag is the same where a controller has no reason to confirm what its cache says.
	longestLag = 10 * time.Second
)

// Change is one write to the cluster.
type Change struct {
	// Object is the state after the write: a Pod, StatefulSet, DaemonSet, ControllerRevision, Node,
	// PersistentVolumeClaim, PodDisruptionBudget, EndpointSlice or api.Rollout, or an unstructured AnalysisRun,
	// Experiment or one of Routes. Others are ignored.
	Object  metav1.Object
	Deleted bool
	// Seen is when the change arrived.
	Seen time.Time
}

// History is what happened during a test.
type History struct {
	// Changes are in the order of their resource versions.
	Changes []Change
	// DeletedByTest holds the pods, claims and workloads that the test itself deleted or evicted.
	DeletedByTest sets.Set[types.UID]
	// Services are the ones that must stay served.
	Services sets.Set[string]
	// Ended is when the recording stopped.
	Ended time.Time
}

// Violation is a broken guarantee.
type Violation struct {
	Rule            Rule
	ResourceVersion string
	Message         string
}

func (v Violation) String() string {
	return fmt.Sprintf("guarantee %q broken at resourceVersion %s: %s", v.Rule, v.ResourceVersion, v.Message)
}

// Report is the verdict on a history.
type Report struct {
	Violations []Violation
	// Restarts counts, by workload name, how often each pod was replaced. The inner key is the pod's name for a
	// StatefulSet and its node's for a DaemonSet. Pods that were never replaced are absent.
	Restarts map[string]map[string]int
}

// replay is the cluster as of the change being looked at.
type replay struct {
	History
	Report
	change Change
	// number counts the changes from 1. It orders them exactly, which the times of their arrival do not.
	number   int
	versions map[string]version

	rollouts  map[types.UID]*api.Rollout
	workloads map[types.UID]*workload
	pods      map[types.UID]*pod
	nodes     map[string]*node
	runs      map[types.UID]*run
	budgets   map[types.UID]disruptionBudget
	// budgetRemoved is when a PodDisruptionBudget was last deleted.
	budgetRemoved time.Time
	// otherPods are those of no StatefulSet or DaemonSet.
	otherPods map[types.UID]*corev1.Pod
	// routes are the routers' objects, by kind and name.
	routes map[string]*unstructured.Unstructured
	// userClaims says of each claim whether it is the user's and not yet reported.
	userClaims map[types.UID]bool
	slices     map[string]map[types.UID]*discoveryv1.EndpointSlice
	// named has the workloads by kind and name. One that is created again is the same workload, under one more UID.
	named map[string]*workload
	// everNamed has the names of the workloads that any Rollout has named.
	everNamed sets.Set[string]
	// emptied is since when a Service has had no endpoint.
	emptied map[string]time.Time
}

// Check replays the history and applies every rule after each change.
func Check(history History) Report {
	r := &replay{
		History:    history,
		Report:     Report{Restarts: map[string]map[string]int{}},
		rollouts:   map[types.UID]*api.Rollout{},
		workloads:  map[types.UID]*workload{},
		pods:       map[types.UID]*pod{},
		nodes:      map[string]*node{},
		versions:   versionsByHash(history.Changes),
		runs:       map[types.UID]*run{},
		budgets:    map[types.UID]disruptionBudget{},
		otherPods:  map[types.UID]*corev1.Pod{},
		routes:     map[string]*unstructured.Unstructured{},
		userClaims: map[types.UID]bool{},
		slices:     map[string]map[types.UID]*discoveryv1.EndpointSlice{},
		named:      map[string]*workload{},
		everNamed:  sets.New[string](),
		emptied:    map[string]time.Time{},
	}
	for _, r.change = range history.Changes {
		r.checkStalls(r.change.Seen, false)
		r.number++
		r.apply()
	}
	r.checkStalls(history.Ended, true)
	for _, w := range r.named {
		for _, last := range w.latest {
			r.checkNeedlessTake(w, last, last)
		}
	}
	return r.Report
}

func (r *replay) apply() {
	switch object := r.change.Object.(type) {
	case *api.Rollout:
		r.rolloutChanged(object)
		r.followRollouts()
	case *appsv1.StatefulSet, *appsv1.DaemonSet:
		r.workloadChanged(object)
		r.followRollouts()
	case *appsv1.ControllerRevision:
		r.revisionChanged(object)
	case *corev1.Node:
		r.nodeChanged(object)
		r.advanceAll()
	case *corev1.Pod:
		r.podChanged(object)
	case *corev1.PersistentVolumeClaim:
		r.claimChanged(object)
	case *policyv1.PodDisruptionBudget:
		r.budgetChanged(object)
	case *discoveryv1.EndpointSlice:
		r.sliceChanged(object)
	case *unstructured.Unstructured:
		if kind := object.GetKind(); kind == "AnalysisRun" || kind == experiment {
			r.runChanged(object)
			r.advanceAll()
		} else {
			store(r.routes, kind+"/"+object.GetName(), object, r.change.Deleted)
		}
	}
}

func store[K comparable, V any](objects map[K]V, key K, object V, deleted bool) {
	if deleted {
		delete(objects, key)
	} else {
		objects[key] = object
	}
}

func (r *replay) violate(rule Rule, format string, args ...any) {
	r.Violations = append(r.Violations, Violation{rule, r.change.Object.GetResourceVersion(), fmt.Sprintf(format, args...)})
}

func (r *replay) claimChanged(claim *corev1.PersistentVolumeClaim) {
	if _, known := r.userClaims[claim.UID]; !known {
		// Judged at first sight, so that labelling a user's claim does not make it ours to delete.
		r.userClaims[claim.UID] = claim.Labels[api.OwnerLabel] == ""
	}
	if !r.userClaims[claim.UID] || r.DeletedByTest.Has(claim.UID) || (claim.DeletionTimestamp == nil && !r.change.Deleted) {
		return
	}
	r.userClaims[claim.UID] = false
	for _, owner := range claim.OwnerReferences {
		if owner.Kind == "Pod" || owner.Kind == "StatefulSet" {
			return // The user's own retention policy.
		}
	}
	r.violate(Harmless, "the user's claim %s was deleted", claim.Name)
}
