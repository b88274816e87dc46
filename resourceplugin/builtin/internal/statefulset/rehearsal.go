package statefulset

import (
	"fmt"
	"slices"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/forecast"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/planning"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/preflight"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/builtin/internal/restore"
)

// model implements workload.Model. Its StatefulSet controller leaves a pin alone, so no pod is ever relabelled.
type model struct {
	snapshot
	held heldSet
	// restored is kept from the planner, since the model's pods read no configuration.
	restored restore.Diversion
}

func (driver) Model(call *workload.Call, held heldSet, history *workload.History) (workload.Model, error) {
	seen, _, err := observeAndReport(call, held, history)
	if err != nil {
		return nil, err
	}
	m := &model{seen.snapshot, held, seen.diversion}
	m.diversion, m.pinIsOutdated = restore.Diversion{}, false
	if holdStateOf(held.Object) != workload.HoldIntact || m.strategy.OnDelete {
		m.strategy = closed
	}
	m.updateLabel, m.countedAsUpdated = "no pod's label", 0
	m.canPin = func(revision string) bool { return revision == forecast.NextRevision || seen.canPin(revision) }
	return m, nil
}

func (m *model) Pods() []*workload.Pod {
	return slices.DeleteFunc(slices.Clone(m.pods), func(pod *workload.Pod) bool { return pod == nil })
}

func (m *model) Pursue(r *workload.Rehearsal) {
	oneWay := r.Result.Workload.CannotRevert
	if m.template != r.Goal.NewRevision && !oneWay {
		m.strategy = closed
	}
	// A pod that is down now still is once it has been for long enough to count as broken.
	m.template, m.now = r.Goal.NewRevision, r.Now.Add(planning.BrokenAfter)
	// No pod takes more than a few moves, so the limit only ends a planner that would go round in circles.
	for range 8 * (len(m.pods) + 1) {
		m.budgets = r.Budgets
		next := plan(m.snapshot, *r.Goal, r.Aborting, oneWay)
		r.Result.Proposed = next.proposed
		if next.action == done {
			return
		}
		if !m.make(r, next) && !m.replaceExposed(r) {
			r.Wait(next.message)
			return
		}
	}
	r.Wait("the planner does not come to rest")
}

// make returns false for a move that changes nothing.
func (m *model) make(r *workload.Rehearsal, next move) bool {
	switch next.action {
	case setStrategy, evictThenSetStrategy:
		m.strategy = next.strategy
		m.replaceExposed(r)
	case removePod:
		r.Take(next.pod, m.comesBackOn(slices.Index(m.pods, next.pod)))
	case pinRevision:
		m.current = next.revision
	case restoreLabel:
		next.pod.Label = ""
	default:
		return false
	}
	return true
}

// replaceExposed is the StatefulSet controller's part. It reports whether there was anything to do.
func (m *model) replaceExposed(r *workload.Rehearsal) (changed bool) {
	for index := len(m.pods) - 1; index >= m.strategy.Partition; index-- {
		if pod := m.pods.Running(index); pod != nil && pod.Revision != m.template {
			r.Take(pod, m.template)
			changed = true
		}
	}
	if isFinished := m.strategy.Partition == 0 && m.pods.CountOn(m.template) == len(m.pods); isFinished && m.current != m.template {
		m.current, changed = m.template, true
	}
	return changed
}

func (m *model) Heal(r *workload.Rehearsal) {
	m.surplus = nil
	for index := range m.pods {
		if m.pods[index] == nil {
			m.pods[index] = &workload.Pod{}
		} else if !m.pods[index].Terminating {
			continue
		}
		m.start(r, index)
	}
}

func (m *model) ReplaceLeaving(r *workload.Rehearsal) (replaced bool) {
	for index, pod := range m.pods {
		if r.IsLeaving(pod) {
			m.start(r, index)
			replaced = true
		}
	}
	return replaced
}

func (m *model) start(r *workload.Rehearsal, index int) {
	r.Start(m.pods[index], fmt.Sprintf("%s-%d", m.name, m.firstOrdinal+index), "", m.comesBackOn(index))
}

func (m *model) ReasonToKeep(r *workload.Rehearsal, pod *workload.Pod, revision string) string {
	plan := preflight.Plan{History: r.History(), Diversion: m.restored, Build: observation{held: m.held}.replacementOf}
	return preflight.ReasonNotToStart(&r.Call, plan, preflight.Take{Pod: pod, Revision: revision})
}

func (m *model) Copies() podconfig.Copies { return m.restored.Copies }

func (m *model) Clone() workload.Model {
	clone := new(*m)
	clone.pods = slices.Clone(m.pods)
	for index, pod := range m.pods {
		if pod != nil {
			clone.pods[index] = new(*pod)
		}
	}
	return clone
}
