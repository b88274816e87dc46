// With config.gateAbortedPods, the hold policy puts a scheduling gate on each pod that the DaemonSet controller makes
// after an abort. Such a pod never starts, and the planner swaps it for a stable one like any other. This file is for
// the gated pods that are left when the abort ends, since nothing else would ever start them.

package daemonset

import (
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

func isGatedAsAborted(pod *workload.Pod) bool { return hasGate(pod, api.AbortedGate) }

// freeAbortedPods starts the gated pods that are on the template's revision, and has the others made again.
func freeAbortedPods(call *workload.Call, pods []*workload.Pod, template string) error {
	for _, pod := range pods {
		if !isGatedAsAborted(pod) {
			continue
		}
		var err error
		if pod.Revision == template {
			err = removeGate(call, pod, api.AbortedGate)
		}
		if pod.Revision != template || workload.IsRefusal(err) {
			err = call.Remove(pod, nil, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// oldEnoughToFree leaves out the newest gated pods, whose abort our cache of the Rollout may not show yet.
func oldEnoughToFree(call *workload.Call, pods []*workload.Pod) (gated []*workload.Pod) {
	for _, pod := range pods {
		if remaining := bindGrace - call.Now.Sub(pod.CreationTimestamp.Time); isGatedAsAborted(pod) && remaining > 0 {
			call.LookAgainIn(remaining)
		} else if isGatedAsAborted(pod) {
			gated = append(gated, pod)
		}
	}
	return gated
}

// keepsAbortedPodsGated is true while a stable pod will take the place of each.
func keepsAbortedPodsGated(call *workload.Call) bool {
	return call.Rollout.Status.Abort && !call.Result.Workload.CannotRevert
}

func warnIfNothingGates(call *workload.Call, held *heldSet) error {
	if !call.Settings.GateAbortedPods {
		return nil
	}
	if err := held.RecheckHoldPolicy(); err != nil || workload.HasHoldPolicy(held.Object) {
		return err
	}
	call.WarnLasting("HoldPolicyMissing", "config.gateAbortedPods has no effect without the hold policy: "+workload.InstallHoldPolicy)
	return nil
}
