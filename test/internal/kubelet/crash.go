package kubelet

import (
	"math"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// A real kubelet restarts a container as soon as it notices the first crash. After that it backs off, until
	// a run has been long enough to be forgiven.
	noticeDelay    = time.Second
	firstBackOff   = 10 * time.Second
	longestBackOff = 5 * time.Minute
	forgivenAfter  = 10 * time.Minute
	// nextLook is how long after a failure the kubelet reports that it is backing off.
	nextLook = 5 * time.Second

	defaultBackOffScale = 0.1
	// flappingRun is how long a container of ImageFlapping runs.
	flappingRun = 2 * time.Second
)

// crashPlan is how a container that Kubernetes restarts goes on crashing.
type crashPlan struct {
	// runsFor is the length of each run that crashes, but the first does not end before notBefore.
	runsFor   time.Duration
	notBefore time.Time
	crashes   int
	exitCode  int32
	scale     float64
}

func backOffScale(pod *corev1.Pod) float64 {
	if scale, err := strconv.ParseFloat(pod.Annotations[BackOffScaleAnnotation], 64); err == nil && scale > 0 {
		return scale
	}
	return defaultBackOffScale
}

func scaled(duration time.Duration, scale float64) time.Duration {
	return time.Duration(float64(duration) * scale)
}

// crashPlanOf gives the annotations' crashes to the pod's first container.
func crashPlanOf(pod *corev1.Pod, container corev1.Container, does behaviour, box sandbox) crashPlan {
	plan := crashPlan{runsFor: does.runsFor, crashes: math.MaxInt, exitCode: max(does.exitCode, 1), scale: backOffScale(pod)}
	if strings.Contains(container.Image, ImageFlapping) {
		plan.runsFor = flappingRun
	}
	if container.Name != pod.Spec.Containers[0].Name {
		return plan
	}
	plan.runsFor, plan.notBefore = annotatedDuration(pod, CrashAfterAnnotation, plan.runsFor), box.toldToCrash
	if crashes, err := strconv.Atoi(pod.Annotations[CrashesAnnotation]); err == nil {
		plan.crashes = crashes
	}
	return plan
}

// follow brings a container's state, last state and restart count up to now, and returns when its latest run began.
func (p crashPlan) follow(status *corev1.ContainerStatus, clock *timeline) time.Time {
	started, backOff := clock.started, time.Duration(0)
	for {
		length := max(p.runsFor, p.notBefore.Sub(started))
		if int(status.RestartCount) >= p.crashes || !clock.passed(started, length) {
			status.State.Running = &corev1.ContainerStateRunning{StartedAt: timestamp(started)}
			return started
		}
		crashed := started.Add(length)
		run := exited(p.exitCode, crashed)
		run.StartedAt = timestamp(started)
		if length >= forgivenAfter {
			backOff = 0
		}
		delay := scaled(max(backOff, noticeDelay), p.scale)
		// The back-off is reported only when the kubelet next looks at the pod, which the first restart does not wait for.
		if !clock.passed(crashed, min(delay, scaled(nextLook, p.scale))) {
			status.State.Terminated = run
			return started
		}
		if !clock.passed(crashed, delay) {
			status.State.Waiting, status.LastTerminationState.Terminated = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, run
			return started
		}
		status.RestartCount++
		status.LastTerminationState.Terminated = run
		started, backOff = crashed.Add(delay), min(max(2*backOff, firstBackOff), longestBackOff)
	}
}
