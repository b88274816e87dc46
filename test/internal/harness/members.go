package harness

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
)

// Members are workloads of one kind that a Rollout lists, in order.
type Members []*Workload

// Zones creates a StatefulSet of each name.
func (h *H) Zones(names []string, replicas int32, edits ...func(*appsv1.StatefulSet)) (zones Members) {
	h.T.Helper()
	for _, name := range names {
		zones = append(zones, h.StatefulSet(name, replicas, edits...))
	}
	return zones
}

// Refs is the YAML of the members' workloadRefs.
func (m Members) Refs() string {
	refs := make([]string, len(m))
	for i, member := range m {
		refs[i] = fmt.Sprintf("{apiVersion: apps/v1, kind: %s, name: %q}", member.Kind, member.Name)
	}
	return "[" + strings.Join(refs, ", ") + "]"
}

// NewRollout is like a Workload's. Templates settle in 2s, unless a fragment says otherwise.
func (m Members) NewRollout(name, strategy string, spec ...string) *Rollout {
	h := m[0].h
	h.T.Helper()
	merged := h.parse(fmt.Sprintf("resourcePlugin: {name: %s, settle: 2s, workloadRefs: %s}", strings.ToLower(m[0].Kind), m.Refs()))
	merged["strategy"] = h.parse(strategy)
	for _, fragment := range spec {
		merge(merged, h.parse(fragment))
	}
	return h.applyRollout(name, merged)
}

// Rollout is NewRollout, and waits until the members are adopted and Healthy.
func (m Members) Rollout(name, strategy string, spec ...string) *Rollout {
	m[0].h.T.Helper()
	rollout := m.NewRollout(name, strategy, spec...)
	rollout.WaitPhase(Healthy)
	return rollout
}

// SetImage changes each member's template in turn.
func (m Members) SetImage(version string) {
	for _, member := range m {
		member.h.T.Helper()
		member.SetImage(version)
	}
}

// Versions joins those of the members, as in "v2 v2 | v1 v2 | v1 v1".
func (m Members) Versions() string {
	versions := make([]string, len(m))
	for i, member := range m {
		versions[i] = member.Versions()
	}
	return strings.Join(versions, " | ")
}

// WaitVersions waits until Versions gives this.
func (m Members) WaitVersions(want string) {
	m[0].h.T.Helper()
	m[0].h.Eventually(func() error { return Equal("pods", m.Versions(), want) })
}

// StaysVersions requires Versions to give this throughout the duration.
func (m Members) StaysVersions(want string, duration time.Duration) {
	m[0].h.T.Helper()
	m[0].h.Stays(duration, func() error { return Equal("pods", m.Versions(), want) })
}
