package bench_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// BenchmarkZones is about three StatefulSets that must never be down together, whose pods start in 2 s. Without a
// Rollout, that takes one plain rolling update after another. Ours includes the default wait for templates to settle.
func BenchmarkZones(b *testing.B) {
	s := newStage(b, cluster.Options{})
	s.startController(ours)
	const zones, pods, startup = 3, 20, "2s"

	var inTurn float64
	for zone := range zones {
		inTurn += s.deploy(workload{namespace: fmt.Sprint("plain-", zone), kind: statefulSet, pods: pods, startup: startup}).update().seconds
	}
	managed := s.deploy(workload{namespace: "zones", kind: statefulSet, copies: zones, pods: pods, startup: startup, asOne: true,
		canary: "steps: [{setWeight: 34}, {setWeight: 67}]"})
	atMostTimes(b, "3 zones of 20 pods, against three plain updates in turn: time", seconds, managed.update().seconds, inTurn, 0.2)
}

// listRollout takes a whole copy at once.
func (w workload) listRollout() string {
	var refs []string
	for _, name := range w.names() {
		refs = append(refs, fmt.Sprintf("{apiVersion: apps/v1, kind: %s, name: %s}", w.kind, name))
	}
	return w.rollout(w.names()[0], fmt.Sprintf("resourcePlugin: {name: %s, workloadRefs: [%s], config: {maxUnavailable: 100%%}}", strings.ToLower(w.kind), strings.Join(refs, ", ")))
}
