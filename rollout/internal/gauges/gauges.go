// Package gauges reports where each plugin Rollout stands, as of its latest pass.
package gauges

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/cache"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/record"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("rollout_resource_plugin_"+name, help, append([]string{"namespace", "name"}, labels...), nil)
}

var (
	leader  = prometheus.NewDesc("rollout_resource_plugin_leader", "1 on the replica that reconciles plugin Rollouts.", nil, nil)
	pods    = describe("pods", "The workload's pods on a revision, whose role is stable, new or other.", "revision", "role", "state")
	waiting = describe("wait_seconds", "How long the Rollout has made no progress, by the gate that it waits at.", "gate")
	aborted = describe("aborted", "1 while the update is aborted, and otherwise 0.")
	warning = describe("warning", "1 for each lasting warning of the Rollout.", "reason")
)

// Collector is a prometheus.Collector. Its zero value is ready for use.
type Collector struct {
	mu       sync.Mutex
	readings map[cache.ObjectName]reading
}

type reading struct {
	revisions map[string]revisionCount
	gate      pass.Gate
	since     time.Time
	aborted   bool
	warnings  []string
}

type revisionCount struct {
	role         string
	total, ready int32
}

// Record takes in a pass. The Rollout is as that pass has left it.
func (c *Collector) Record(rollout *api.Rollout, snapshot pass.Snapshot, plan pass.Plan) {
	gate := gateOf(rollout, plan, snapshot.Workload.CannotRevert)
	next := reading{countRevisions(snapshot, plan), gate, waitingSince(rollout, gate), plan.RollingBack(), record.LastingWarnings(rollout)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.readings == nil {
		c.readings = map[cache.ObjectName]reading{}
	}
	c.readings[cache.MetaObjectToName(rollout)] = next
}

// RecordProblem is for a Rollout that gets no pass, because it is being deleted or has lost its block.
func (c *Collector) RecordProblem(rollout *api.Rollout) {
	c.Record(rollout, pass.Snapshot{}, pass.Plan{Wait: pass.Wait{Gate: pass.GatePlugin}})
}

// Forget drops the series of a Rollout that has gone.
func (c *Collector) Forget(rollout cache.ObjectName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.readings, rollout)
}

func countRevisions(snapshot pass.Snapshot, plan pass.Plan) map[string]revisionCount {
	counts := map[string]revisionCount{}
	for _, group := range snapshot.Workload.Groups {
		count := counts[group.Revision]
		count.total, count.ready = count.total+int32(len(group.Units)), count.ready+group.Ready
		switch group.Revision {
		case plan.Stable:
			count.role = "stable"
		case plan.New:
			count.role = "new"
		default:
			count.role = "other"
		}
		counts[group.Revision] = count
	}
	return counts
}

// gateOf is empty for a Rollout that waits for nothing: it is Healthy, or its abort has been carried out.
func gateOf(rollout *api.Rollout, plan pass.Plan, oneWay bool) pass.Gate {
	switch {
	case rollout.DeletionTimestamp != nil:
		return pass.GateRelease
	case record.IsInvalid(rollout):
		return pass.GateInvalidSpec
	case plan.RollingBack() && plan.Progress.Remaining > 0 && !oneWay:
		return pass.GateRollback
	case plan.RollingBack(), rollout.Status.Phase == v1alpha1.RolloutPhaseHealthy:
		return ""
	case plan.Wait.Gate == pass.GatePods && plan.Application.Waiting != "":
		return pass.GateApplication
	}
	return cmp.Or(plan.Wait.Gate, pass.GatePods)
}

// waitingSince takes the time from the stored Rollout, so that a restart does not reset it.
func waitingSince(rollout *api.Rollout, gate pass.Gate) time.Time {
	status := &rollout.Status
	switch {
	case gate == pass.GateRelease:
		return rollout.DeletionTimestamp.Time
	case gate == pass.GateInvalidSpec:
		return pass.Condition(status, v1alpha1.InvalidSpec).LastTransitionTime.Time
	case gate == pass.GateRollback && status.AbortedAt != nil:
		return status.AbortedAt.Time
	case len(status.PauseConditions) > 0:
		return status.PauseConditions[0].StartTime.Time
	}
	progressing := pass.Condition(status, v1alpha1.RolloutProgressing)
	since := cmp.Or(progressing.LastUpdateTime, rollout.CreationTimestamp).Time
	// The condition was last written when the deadline passed, and the wait began that much earlier.
	if progressing.Reason == conditions.TimedOutReason {
		return since.Add(-time.Duration(defaults.GetProgressDeadlineSecondsOrDefault(rollout.Rollout)) * time.Second)
	}
	return since
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{leader, pods, waiting, aborted, warning} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	out <- prometheus.MustNewConstMetric(leader, prometheus.GaugeValue, 1)
	c.mu.Lock()
	readings := maps.Clone(c.readings)
	c.mu.Unlock()
	for rollout, r := range readings {
		send := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{rollout.Namespace, rollout.Name}, labels...)...)
		}
		for revision, count := range r.revisions {
			send(pods, float64(count.ready), revision, count.role, "ready")
			send(pods, float64(count.total-count.ready), revision, count.role, "unready")
		}
		if r.gate != "" {
			send(waiting, max(time.Since(r.since).Seconds(), 0), string(r.gate))
		}
		if r.aborted {
			send(aborted, 1)
		} else {
			send(aborted, 0)
		}
		for _, reason := range r.warnings {
			send(warning, 1, reason)
		}
	}
}
