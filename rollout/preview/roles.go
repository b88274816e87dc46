package preview

// This file stands in for the program in the pods. Its checks hold and its actions succeed, so only the roles and the
// handover are left to bear on the order. A leader is told by a label, whatever the Rollout asks the pods.

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

var leaderLabels = map[string]string{"role": "leader"}

// roles are kept by the names of the units.
type roles struct {
	// spec is nil without an application block.
	spec    *pluginapi.Application
	leaders map[string]bool
	// successors has the pod that each former leader has handed over to, until that leader is taken.
	successors map[string]string
	handovers  int
	areUnknown bool
}

func newRoles(input forecast.Input) roles {
	r := roles{leaders: map[string]bool{}, successors: map[string]string{}}
	given := application.Resolve(input.Rollout.Plugin.Application)
	if given == nil {
		return r
	}
	r.spec = &pluginapi.Application{Connection: given.Connection, Handover: given.Handover}
	if given.Leader != nil {
		r.spec.Leader, r.areUnknown = &pluginapi.Leader{MatchLabels: leaderLabels}, input.RolesUnknown
		for _, name := range input.Leaders {
			r.leaders[name] = true
		}
	}
	return r
}

func (r roles) clone() roles {
	r.leaders, r.successors = maps.Clone(r.leaders), maps.Clone(r.successors)
	return r
}

// handOver answers the calls, of which only handovers are left.
func (r *roles) handOver(calls []pass.Call) {
	for _, call := range calls {
		if call.Purpose == pass.HandsOver {
			delete(r.leaders, call.Pod.Name)
			r.leaders[call.Successor.Name], r.successors[call.Pod.Name] = true, call.Successor.Name
			r.handovers++
		}
	}
}

// take notes that a unit has gone, and returns its move with what the roles add to that.
func (r *roles) take(unit string, move forecast.Move) forecast.Move {
	successor, handedOver := r.successors[unit]
	move.Leader, move.HandsOver, move.Provisional = r.leaders[unit] || handedOver, handedOver, r.areUnknown && !move.Broken
	if isDaemonPod := move.Node != ""; !isDaemonPod {
		move.Successor = successor
	}
	// Nothing says who wins the election after a leader has gone without a handover, nor which daemon pod is named.
	r.areUnknown = r.areUnknown || r.leaders[unit] || (handedOver && move.Successor == "")
	delete(r.leaders, unit)
	delete(r.successors, unit)
	return move
}

func (w *world) application(snapshot pass.Snapshot) pass.Application {
	if w.roles.spec == nil || !snapshot.Workload.ObeysPermit {
		return pass.Application{}
	}
	seen := pass.Application{Spec: w.roles.spec, Answer: w.proposal}
	// Every copy has a report, so these are in the claim's order.
	for i, report := range snapshot.Reports() {
		revisions := map[string]string{}
		for _, group := range report.Groups {
			for _, name := range group.Units {
				revisions[name] = group.Revision
			}
		}
		for _, unit := range w.workloads[w.claim.Workloads()[i].Name].Units() {
			member := pass.Member{Pod: w.roles.podOf(unit), Revision: revisions[unit.Name], Ready: unit.Ready, ReadySince: unit.Created}
			if snapshot.HasList() {
				member.Workload, member.Alone = report.UID, report.Total == 1
			}
			seen.Members = append(seen.Members, member)
		}
	}
	slices.SortFunc(seen.Members, func(a, b pass.Member) int { return strings.Compare(a.Name, b.Name) })
	return seen
}

func (r roles) podOf(unit forecast.Unit) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: unit.Name, UID: types.UID(unit.UID), CreationTimestamp: metav1.NewTime(unit.Created)}}
	pod.Spec.NodeName = unit.Node
	if r.leaders[unit.Name] {
		pod.Labels = leaderLabels
	}
	return pod
}
