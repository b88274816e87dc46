// Command leaderworkerset is the resource plugin for LeaderWorkerSets. A unit is a group: a leader pod and its workers.
//
// The partition holds the set and is never opened. The leaders belong to a StatefulSet, so a group is moved by pinning
// that set to a revision and removing the leader. LeaderWorkerSet then makes the workers from the leader's revision.
package main

import (
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/toolkit"
)

const (
	prefix           = "leaderworkerset.sigs.k8s.io/"
	nameLabel        = prefix + "name"
	groupIndexLabel  = prefix + "group-index"
	workerIndexLabel = prefix + "worker-index"
	revisionLabel    = prefix + "template-revision-hash"
	sizeAnnotation   = prefix + "size"
)

var kind = toolkit.Kind{
	APIVersion: "leaderworkerset.x-k8s.io/v1", Kind: "LeaderWorkerSet", Resource: "leaderworkersets",
	HoldField: "/spec/rolloutStrategy/rollingUpdateConfiguration/partition",
	Templates: []string{"/spec/leaderWorkerTemplate/leaderTemplate", "/spec/leaderWorkerTemplate/workerTemplate"},
	// A group's workers are made with the present value of these, whatever the leader's revision.
	Unheld:        []string{"/spec/leaderWorkerTemplate/size", "/spec/networkConfig/subdomainPolicy"},
	RevisionLabel: revisionLabel,
	UnitLabel:     groupIndexLabel,
	Order:         toolkit.Numbered,
	Read:          read,
	BringBack: func(w *toolkit.Workload, revision, unit string) error {
		return w.PinStatefulSet(w.Object.GetName(), revision, unit)
	},
}

func main() { resourceplugin.Serve(toolkit.New(kind)) }

// leaderWorkerSet has the fields that the plugin reads. Importing the real type would tie its libraries' versions to ours.
type leaderWorkerSet struct {
	Spec struct {
		Replicas        int32 `json:"replicas"`
		RolloutStrategy struct {
			RollingUpdate struct {
				MaxSurge intstr.IntOrString `json:"maxSurge"`
			} `json:"rollingUpdateConfiguration"`
		} `json:"rolloutStrategy"`
	} `json:"spec"`
}

func read(w *toolkit.Workload) (toolkit.Facts, error) {
	var set leaderWorkerSet
	if err := w.Decode(&set); err != nil {
		return toolkit.Facts{}, err
	}
	name := w.Object.GetName()
	facts := toolkit.Facts{
		Total:    set.Spec.Replicas,
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{nameLabel: name, workerIndexLabel: "0"}},
		AllPods:  &metav1.LabelSelector{MatchLabels: map[string]string{nameLabel: name}},
		Size:     sizeOf,
		// LeaderWorkerSet deletes old revisions only when its partition is 0.
		KeepRevisions: 10,
		// Through this Service a group's pods find each other.
		ProtectedServices: []string{name},
		Watches:           []resourceplugin.Watch{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: name}},
	}
	if surge := set.Spec.RolloutStrategy.RollingUpdate.MaxSurge; surge.String() != "0" && surge.String() != "0%" {
		facts.Invalid = fmt.Sprintf("LeaderWorkerSet %q has maxSurge %s, with which it adds groups that no step has asked for: "+
			"set spec.rolloutStrategy.rollingUpdateConfiguration.maxSurge to 0, and maxUnavailable to 1 or more", name, surge.String())
	}

	// The set's own status has no revision, and does not say which generation it describes.
	leaders, err := w.Kube.AppsV1().StatefulSets(w.Object.GetNamespace()).Get(w.Ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && !metav1.IsControlledBy(leaders, w.Object)) {
		return facts, nil
	}
	if err != nil {
		return facts, err
	}
	facts.LeadOwner, facts.Current = leaders.UID, leaders.Status.CurrentRevision
	if hasCaughtUp(leaders, set.Spec.Replicas) {
		facts.Revision = leaders.Labels[revisionLabel]
	}
	return facts, nil
}

// hasCaughtUp reports whether the hold and the number of groups have reached the leaders' StatefulSet. With a maxSurge,
// that set may be larger.
func hasCaughtUp(leaders *appsv1.StatefulSet, groups int32) bool {
	rolling := leaders.Spec.UpdateStrategy.RollingUpdate
	isHeld := rolling != nil && rolling.Partition != nil && *rolling.Partition >= *leaders.Spec.Replicas
	return isHeld && *leaders.Spec.Replicas >= groups
}

// sizeOf is the size that the group's own pods have been told, which an edit of the set does not change.
func sizeOf(leader *corev1.Pod) int {
	size, _ := strconv.Atoi(leader.Annotations[sizeAnnotation])
	return size
}
