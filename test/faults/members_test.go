package faults_test

// This file has the scenarios and the random walk of a Rollout that lists several workloads.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

var zoneNames = []string{"a", "b", "c"}

// workloads are the members of the run's list, or else its one workload.
func (r *run) workloads() harness.Members {
	if r.members != nil {
		return r.members
	}
	return harness.Members{r.workload}
}

func (r *run) restarts() map[string]int {
	restarts := map[string]int{}
	for _, workload := range r.workloads() {
		maps.Copy(restarts, workload.Restarts())
	}
	return restarts
}

// reference is the part of spec.resourcePlugin that names the workloads.
func (r *run) reference() string {
	if r.members != nil {
		return "settle: 3s, workloadRefs: " + r.members.Refs()
	}
	return fmt.Sprintf("workloadRef: {apiVersion: apps/v1, kind: %s, name: %s}", r.workload.Kind, r.workload.Name)
}

func (r *run) listMembers(members ...*harness.Workload) {
	r.T.Helper()
	r.rollout.Patch("spec: {resourcePlugin: {workloadRef: null, workloadRefs: " + harness.Members(members).Refs() + "}}")
}

// zones is aborted after two zones of three, and retried. The third then gets another template.
func zones(r *run) {
	r.members = r.Zones(zoneNames, 1)
	r.workload = r.members[0]
	r.adopt("", harness.PausingAt(67))
	r.begin()
	r.members.SetImage("v2")
	r.awaitPause(1)
	r.awaitVersions("v2 | v2 | v1")
	r.abort()
	r.awaitVersions("v1 | v1 | v1")
	r.awaitPhase(harness.Degraded)
	r.retry()
	r.awaitPause(1)
	first := r.rollout.Get().Status.CurrentPodHash
	// Kubernetes copies a set's annotations to each new revision, so the end state depends on the checkpoint that it has now.
	r.await(func() error {
		return harness.Contains("the checkpoint", r.members[2].StatefulSet().Annotations[api.CheckpointAnnotation], "CanaryPauseStep")
	})
	r.members[2].SetImage("v3")
	r.awaitRollout(func(ro *api.Rollout) error {
		return harness.Equal("the change has been seen", ro.Status.CurrentPodHash != first, true)
	})
	r.awaitPause(1)
	r.awaitVersions("v2 | v2 | v1")
	r.promote()
	r.awaitPhase(harness.Healthy)
	r.awaitVersions("v2 | v2 | v3")
}

// editMembers goes from one workload to a list, replaces a member, and deletes the Rollout.
func editMembers(r *run) {
	all := r.Zones(zoneNames, 1)
	r.workload = all[0]
	r.adopt("", harness.PausingAt(67))
	r.begin()
	for _, members := range []harness.Members{{all[0], all[1]}, {all[2], all[0]}} {
		r.listMembers(members...)
		r.awaitRollout(func(ro *api.Rollout) error {
			isAdopted := len(ro.PluginStatus.Members) == 2 && ro.PluginStatus.Members[0].Name == members[0].Name
			return harness.Equal("the edit is in force", isAdopted && ro.Claim().Is(ro.WantedClaim()) && len(ro.Claim().Leaving) == 0, true)
		})
	}
	r.members = all
	r.deleteRollout()
	for _, member := range all {
		assert.Equal(r.T, new(int32(0)), member.StatefulSet().Spec.UpdateStrategy.RollingUpdate.Partition, member.Name)
	}
}

// zoneActions replace those of a walk over one workload. A template may change in every zone or in one.
var zoneActions = []action{
	{"new image everywhere", 3, func(w *walker) { w.members.SetImage(w.nextVersion("")) }},
	{"new image in one zone", 2, func(w *walker) { w.anyZone().SetImage(w.nextVersion("")) }},
	{"broken image everywhere", 1, func(w *walker) { w.members.SetImage(w.nextVersion("-" + kubelet.ImageCrashLoop)) }},
	{"revert one zone", 1, func(w *walker) { w.anyZone().SetImage(pick(w, w.versions...)) }},
	{"let the templates settle", 4, func(*walker) { time.Sleep(4 * time.Second) }},
	{"scale one zone", 1, func(w *walker) { w.anyZone().Scale(pick(w, 1, 2, 3)) }},
	{"reorder the zones", 1, func(w *walker) { slices.Reverse(w.members); w.listMembers(w.members...) }},
	{"abort", 2, (*walker).abort},
	{"retry", 1, (*walker).retry},
	{"promote", 5, (*walker).promoteIfPaused},
	{"pause", 1, func(w *walker) { w.rollout.Patch("spec: {paused: true}") }},
	{"lose a pod", 2, (*walker).losePod},
	{"list a zone that does not exist", 1, func(w *walker) { w.listMembers(append(slices.Clone(w.members), w.Workload("StatefulSet", "typo"))...) }},
	{"mend the list", 2, func(w *walker) { w.listMembers(w.members...) }},
	{"edit the steps", 1, (*walker).editSteps},
	{"create the Rollout again", 1, (*walker).recreateRollout},
}

func (w *walker) anyZone() *harness.Workload {
	zone := pick(w, w.members...)
	w.note("  zone " + zone.Name)
	return zone
}

// walkZones ends as any walk does: an abort must bring every zone back, and a good image must then reach them all.
func (w *walker) walkZones() {
	w.members = w.Zones(zoneNames, 2, w.walkKind.statefulSet)
	w.workload = w.members[0]
	w.adopt(w.config(), w.strategy())
	w.members.SetImage(w.nextVersion(""))
	w.wander(zoneActions)

	w.note("roll back")
	w.settle(func() error {
		rollout := w.rollout.Get()
		if !rollout.Status.Abort && rollout.Status.StableRS != rollout.Status.CurrentPodHash {
			w.abort()
			return errors.New("it is not aborted")
		}
		return errors.Join(w.allZonesStable(), w.atRest())
	})

	w.note("update")
	w.listMembers(w.members...)
	version := w.nextVersion("")
	w.members.SetImage(version)
	w.await(func() error {
		w.promoteIfPaused()
		others := strings.Trim(strings.ReplaceAll(w.members.Versions(), version, ""), " |")
		return errors.Join(harness.Equal("other versions", others, ""), harness.Equal("phase", w.rollout.Get().Status.Phase, harness.Healthy))
	})
	w.settle(func() error { return errors.Join(w.allZonesStable(), w.atRest()) })
}

func (w *walker) allZonesStable() error {
	rollout := w.rollout.Get()
	var errs []error
	for _, zone := range w.members {
		pods := zone.Pods()
		errs = append(errs, harness.Equal("pods of "+zone.Name, len(pods), int(*zone.StatefulSet().Spec.Replicas)))
		for _, pod := range pods {
			errs = append(errs, harness.Equal("revision of "+pod.Name, guarantee.Revision(&pod), rollout.Member(zone.Name).StableRevision))
		}
	}
	return errors.Join(errs...)
}
