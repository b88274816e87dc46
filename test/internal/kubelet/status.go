package kubelet

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// A start-up shorter than this is not reported as ContainerCreating, which saves a write for each pod.
const reportedStartup = time.Second

const containerCreating = "ContainerCreating"

// The exit codes of a process that ends on SIGKILL and on SIGTERM.
const exitKilled, exitTerminated = 137, 143

func finished(status *corev1.PodStatus) bool {
	return status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed
}

// timeline is a pod's life as seen at one moment. It notes the nearest moment asked about that is still to come.
type timeline struct {
	now, started time.Time
	next         time.Duration
}

func (t *timeline) passed(since time.Time, duration time.Duration) bool {
	if duration == forever {
		return false
	}
	left := since.Add(duration).Sub(t.now)
	if left > 0 && (t.next == 0 || left < t.next) {
		t.next = left
	}
	return left <= 0
}

// advance brings the status up to now, and returns how soon it changes by itself, or 0 for never.
func advance(pod *corev1.Pod, status *corev1.PodStatus, box sandbox, options Options, now time.Time) time.Duration {
	if box.rejected {
		status.Phase, status.Reason = corev1.PodFailed, "NodePorts"
		status.Message = "Pod was rejected: another pod on the node has one of its host ports"
		return 0
	}
	postStart, preStop := hookTimes(pod)
	startup := annotatedDuration(pod, StartupAnnotation, options.Startup+postStart)
	clock := &timeline{now: now, started: box.admitted.Add(startup)}
	state := PodState(pod.Annotations[StateAnnotation])
	if state == Failed {
		stop(status, exitKilled, now)
		return 0
	}
	if pod.DeletionTimestamp != nil {
		grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
		switch {
		case !clock.passed(box.stopping, min(grace, annotatedDuration(pod, TerminationAnnotation, options.Termination+preStop))):
			forgetPulls(status)
		case pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
			stop(status, 0, now)
		default:
			stop(status, exitTerminated, now)
		}
		return clock.next
	}
	if !clock.passed(clock.started, 0) && startup < reportedStartup {
		return clock.next
	}

	status.StartTime = ptr.To(timestamp(box.admitted))
	status.PodIP, status.PodIPs = box.ip, []corev1.PodIP{{IP: box.ip}}
	status.ContainerStatuses = nil
	ready := true
	for _, container := range pod.Spec.Containers {
		current := containerStatus(pod, container, box, clock)
		current.Ready = current.Ready && state != Unready
		ready = ready && current.Ready
		status.ContainerStatuses = append(status.ContainerStatuses, current)
	}
	status.Phase = phaseOf(pod.Spec.RestartPolicy, status.ContainerStatuses)
	setCondition(status, corev1.PodInitialized, true, now)
	setCondition(status, corev1.ContainersReady, ready, now)
	for _, gate := range pod.Spec.ReadinessGates {
		ready = ready && HasCondition(status, gate.ConditionType)
	}
	setCondition(status, corev1.PodReady, ready, now)
	return clock.next
}

func containerStatus(pod *corev1.Pod, container corev1.Container, box sandbox, clock *timeline) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	does := behaviourOf(container, pod.Spec.RestartPolicy)
	endsForGood := !isRestarted(pod.Spec.RestartPolicy, does.exitCode)
	switch {
	case !clock.passed(clock.started, 0):
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: containerCreating}
	case does.unpullable && clock.passed(clock.started, scaled(nextLook, backOffScale(pod))):
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "backing off from image " + container.Image}
	case does.unpullable:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "image " + container.Image + " was not found"}
	case endsForGood && clock.passed(clock.started, does.runsFor):
		status.State.Terminated = exited(does.exitCode, clock.started.Add(does.runsFor))
	default:
		if started := crashPlanOf(pod, container, does, box).follow(&status, clock); status.State.Running != nil {
			status.Started, status.Ready = ptr.To(true), clock.passed(started, does.readyAfter)
		}
	}
	return status
}

func isRestarted(policy corev1.RestartPolicy, exitCode int32) bool {
	return policy == corev1.RestartPolicyAlways || (policy == corev1.RestartPolicyOnFailure && exitCode != 0)
}

func phaseOf(policy corev1.RestartPolicy, containers []corev1.ContainerStatus) corev1.PodPhase {
	phase := corev1.PodSucceeded
	for _, container := range containers {
		switch {
		case hasNeverRun(container):
			return corev1.PodPending
		case container.State.Terminated == nil || isRestarted(policy, container.State.Terminated.ExitCode):
			phase = corev1.PodRunning
		case container.State.Terminated.ExitCode != 0 && phase == corev1.PodSucceeded:
			phase = corev1.PodFailed
		}
	}
	return phase
}

func hasNeverRun(container corev1.ContainerStatus) bool {
	return container.State.Waiting != nil && container.LastTerminationState.Terminated == nil
}

// forgetPulls drops the reason why a container has not started, as a kubelet does when it begins to stop the pod.
func forgetPulls(status *corev1.PodStatus) {
	for i, container := range status.ContainerStatuses {
		if hasNeverRun(container) {
			status.ContainerStatuses[i].State.Waiting = &corev1.ContainerStateWaiting{Reason: containerCreating}
		}
	}
}

// stop ends the running containers with the exit code. The pod has succeeded if every container's last run has.
func stop(status *corev1.PodStatus, exitCode int32, now time.Time) {
	succeeded := len(status.ContainerStatuses) > 0
	for i := range status.ContainerStatuses {
		container := &status.ContainerStatuses[i]
		end := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		if container.State.Running != nil {
			end = exited(exitCode, now)
		} else if end == nil {
			end = &corev1.ContainerStateTerminated{ExitCode: exitKilled, Reason: "ContainerStatusUnknown"}
		}
		container.Ready, container.Started, container.State = false, ptr.To(false), corev1.ContainerState{Terminated: end}
		succeeded = succeeded && end.ExitCode == 0
	}
	if status.Phase = corev1.PodFailed; succeeded {
		status.Phase = corev1.PodSucceeded
	}
	setCondition(status, corev1.ContainersReady, false, now)
	setCondition(status, corev1.PodReady, false, now)
}

func exited(code int32, at time.Time) *corev1.ContainerStateTerminated {
	reason := "Error"
	if code == 0 {
		reason = "Completed"
	}
	return &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, FinishedAt: timestamp(at)}
}

// HasCondition reports whether a pod's condition is true.
func HasCondition(status *corev1.PodStatus, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == kind && condition.Status == corev1.ConditionTrue
	})
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, now time.Time) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: timestamp(now)}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(existing corev1.PodCondition) bool { return existing.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}

// timestamp has the API's resolution, so that an unchanged status compares equal to the stored one.
func timestamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
