package kubelet

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Annotations that steer one pod.
const (
	// StartupAnnotation and TerminationAnnotation hold a duration such as "2s".
	StartupAnnotation     = "kubelet.test/startup"
	TerminationAnnotation = "kubelet.test/termination"
	// StateAnnotation holds a PodState.
	StateAnnotation = "kubelet.test/state"
	// CrashAfterAnnotation holds how long each run of the first container lasts. On a pod that has already run for
	// longer, it causes a crash at once. CrashesAnnotation holds how many runs crash, if not all.
	CrashAfterAnnotation = "kubelet.test/crash-after"
	CrashesAnnotation    = "kubelet.test/crashes"
	// BackOffScaleAnnotation multiplies Kubernetes' delays before a restart. The default is 0.1.
	BackOffScaleAnnotation = "kubelet.test/back-off-scale"
)

// PodState is a fate that a running pod is given from outside.
type PodState string

const (
	Healthy PodState = ""
	Unready PodState = "unready"
	Failed  PodState = "failed"
)

// An image is broken if its name or tag contains one of these words, as in "app:v2-crashloop".
const (
	ImageUnpullable = "nonexistent"
	ImageCrashLoop  = "crashloop"
	ImageNeverReady = "neverready"
	// ImageFlapping becomes ready, and crashes two seconds after each start.
	ImageFlapping = "flapping"
)

// The tests of Argo Rollouts break a container with a command that begins so, or an image whose tag ends so.
const missingProgram, missingTag = "/bad-command", "error"

const forever = time.Duration(math.MaxInt64)

// behaviour is what a container does once started.
type behaviour struct {
	unpullable bool
	readyAfter time.Duration
	runsFor    time.Duration
	exitCode   int32
}

func behaviourOf(container corev1.Container, policy corev1.RestartPolicy) behaviour {
	b := behaviour{runsFor: forever}
	b.unpullable = strings.Contains(container.Image, ImageUnpullable) || strings.HasSuffix(container.Image, missingTag)
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
		if probe != nil {
			b.readyAfter = max(b.readyAfter, time.Duration(probe.InitialDelaySeconds)*time.Second)
		}
	}
	if strings.Contains(container.Image, ImageNeverReady) {
		b.readyAfter = forever
	}
	script := strings.Join(slices.Concat(container.Command, container.Args), " ")
	switch {
	case strings.Contains(container.Image, ImageCrashLoop), strings.HasPrefix(script, missingProgram):
		b.runsFor, b.exitCode = 0, 1
	case policy != corev1.RestartPolicyAlways:
		b.runsFor, b.exitCode = actOut(script)
	}
	return b
}

// actOut follows the sleep and exit commands of a script, and ignores the rest.
func actOut(script string) (runsFor time.Duration, exitCode int32) {
	words := strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(" \t\n;&", r) })
	for i := 1; i < len(words); i++ {
		switch argument := words[i]; words[i-1] {
		case "exit":
			code, _ := strconv.ParseUint(argument, 10, 8)
			return runsFor, int32(code)
		case "sleep":
			duration, err := time.ParseDuration(argument)
			if err != nil {
				duration, err = time.ParseDuration(argument + "s")
			}
			if err != nil { // "infinity", or days
				return forever, 0
			}
			runsFor += duration
		}
	}
	return runsFor, 0
}

func annotatedDuration(pod *corev1.Pod, annotation string, fallback time.Duration) time.Duration {
	if duration, err := time.ParseDuration(pod.Annotations[annotation]); err == nil {
		return duration
	}
	return fallback
}

// hookTimes returns how long the pod's postStart and preStop hooks sleep.
func hookTimes(pod *corev1.Pod) (postStart, preStop time.Duration) {
	for _, container := range pod.Spec.Containers {
		if hooks := container.Lifecycle; hooks != nil {
			postStart, preStop = max(postStart, hookTime(hooks.PostStart)), max(preStop, hookTime(hooks.PreStop))
		}
	}
	return postStart, preStop
}

func hookTime(hook *corev1.LifecycleHandler) time.Duration {
	switch {
	case hook == nil:
	case hook.Sleep != nil:
		return time.Duration(hook.Sleep.Seconds) * time.Second
	case hook.Exec != nil:
		if sleeps, _ := actOut(strings.Join(hook.Exec.Command, " ")); sleeps != forever {
			return sleeps
		}
	}
	return 0
}
