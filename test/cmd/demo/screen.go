package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// Terminal styles.
const bold, dim, red, green, blue = "1", "2", "31", "32", "34"

var versionStyles = map[string]string{"v1": blue, "v2": green, "v3": red}

// screen prints a row whenever a pod or the Rollout changes.
type screen struct {
	started  time.Time
	lastRow  string
	reported sets.Set[string]
}

func paint(style, text string) string {
	if !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s *screen) chapter(title, command string) {
	fmt.Printf("\n%s\n$ %s\n\n", paint(bold, title), command)
	header := "     "
	for i := range replicas {
		header += fmt.Sprintf(" %-5s", podName(i))
	}
	fmt.Println(paint(dim, header+"  (● ready, ○ starting, × stopping)"))
	s.started, s.lastRow = time.Now(), ""
}

func (s *screen) show(now snapshot) {
	var row strings.Builder
	for i := range replicas {
		row.WriteString(" " + cell(now.pods[podName(i)]) + " ")
	}
	prefix := fmt.Sprintf("%4.0fs", time.Since(s.started).Seconds())
	for _, run := range now.runs {
		for _, metric := range run.Status.MetricResults {
			for i, measurement := range metric.Measurements {
				if key := fmt.Sprint(run.Name, i); !s.reported.Has(key) {
					s.reported.Insert(key)
					fmt.Println(paint(dim, prefix)+row.String(), "  measured", metric.Name, cmp.Or(measurement.Value, measurement.Message)+":", measurement.Phase)
				}
			}
		}
	}
	if line := row.String() + " " + activity(now); line != s.lastRow {
		s.lastRow = line
		fmt.Println(paint(dim, prefix) + line)
	}
}

func cell(pod *corev1.Pod) string {
	switch {
	case pod == nil:
		return "    "
	case pod.DeletionTimestamp != nil:
		return paint(dim, "× "+version(pod.Spec))
	case kubelet.HasCondition(&pod.Status, corev1.PodReady):
		return paint(versionStyles[version(pod.Spec)], "● "+version(pod.Spec))
	}
	return paint(versionStyles[version(pod.Spec)], "○ "+version(pod.Spec))
}

// activity says in a few words what the Rollout is doing.
func activity(now snapshot) string {
	status, steps := now.rollout.Status, now.rollout.Spec.Strategy.Canary.Steps
	switch {
	case status.Abort:
		return paint(red, "aborted") + ": back to the stable revision"
	case status.StableRS == "":
		return "starting the first revision"
	case status.StableRS == status.CurrentPodHash || status.CurrentStepIndex == nil:
		return string(status.Phase)
	case int(*status.CurrentStepIndex) >= len(steps):
		return "all steps passed: updating the rest"
	}
	index := *status.CurrentStepIndex
	return fmt.Sprintf("step %d of %d: %s", index+1, len(steps), describe(steps[index]))
}

func describe(step v1alpha1.CanaryStep) string {
	switch {
	case step.SetWeight != nil:
		return fmt.Sprint("setWeight ", *step.SetWeight)
	case step.Pause != nil:
		return "pause " + step.Pause.Duration.String()
	}
	return "analysis"
}
