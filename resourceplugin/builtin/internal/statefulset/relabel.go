// While every pod is ready and has the new revision's label, the StatefulSet controller makes that revision the
// current one at each sync, which undoes a pin. So the first pod to go back from 100% is relabelled before it is
// removed: its controller-revision-hash changes from "<set>-<hash>" to "leaving-<hash>". The controller then no
// longer counts it as updated, while we can still read its revision from the hash.
//
// This is safe only below the partition, where the controller replaces no pod. If the pod turns out to stay, as
// after a retry or when the set is released, its label is restored, since the controller never does that.

package statefulset

import (
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// firstToGoBack is the removal that begins the way back from 100%, or what it waits for.
func (p planner) firstToGoBack() *move {
	// At rest a pod goes back only to read copies of its configuration.
	if p.stable == p.template {
		return p.restart()
	}
	if broken := p.replaceBroken(); broken != nil {
		return broken
	}
	return p.take(p.firstNew-1, move{action: removePod})
}

// relabelInstead turns a removal into the relabelling of its pod, and leaves any other move as it is.
func relabelInstead(first *move) *move {
	if first == nil || first.action != removePod {
		return first
	}
	return &move{action: relabelPod, pod: first.pod, message: first.message}
}

// undoRelabel is the rule for a relabelled pod that is no longer about to be removed.
func (p planner) undoRelabel() *move {
	for index := range p.pods {
		pod := p.pods.Running(index)
		if pod == nil || !pod.IsRelabelled(p.name) {
			continue
		}
		hasToGo := p.shared.ToReplace(index) != nil || (p.diversion.IsOn() && p.shared.IsDueForRestart(pod))
		if lacksPermit := pod.Ready && !p.goal.Permit.Allows(pod.Name); !hasToGo || p.goal.Paused || lacksPermit {
			return &move{action: restoreLabel, pod: pod, message: "keeping pod " + pod.Name}
		}
	}
	return nil
}

// relabel carries out that move. Admission may refuse every change to a running pod, as it does when a webhook
// mutates the pod's spec each time. A pod that is down keeps the pin from being overwritten too, so the pod is then
// removed at once. If its replacement is created before the pin is seen, it restarts once more.
func relabel(call *workload.Call, seen observation, pod *workload.Pod) error {
	err := setLabelPrefix(call, pod, workload.RelabelPrefix(seen.name))
	if !workload.IsRefusal(err) {
		return err
	}
	if pod.Ready || (seen.current == seen.stable && !seen.pinIsOutdated) {
		if err := call.Remove(pod, seen.budgets, nil); err != nil {
			return err
		}
	}
	return writePin(call, &seen.held, seen, seen.stable)
}

func setLabelPrefix(call *workload.Call, pod *workload.Pod, prefix string) error {
	return call.SetRevisionLabel(pod, prefix+workload.HashOf(pod.Label))
}
