package harness

import (
	"fmt"
	"strings"
)

// PausingAt is a canary that pauses after each weight, so its pauses are steps 1, 3 and so on.
func PausingAt(weights ...int) string {
	steps := make([]string, len(weights))
	for i, weight := range weights {
		steps[i] = fmt.Sprintf("{setWeight: %d}, {pause: {}}", weight)
	}
	return "canary: {steps: [" + strings.Join(steps, ", ") + "]}"
}

// PausedCanary adopts a workload and takes it to app:v2 as far as the pause after one weight.
func PausedCanary(workload *Workload, weight int, spec ...string) *Rollout {
	rollout := workload.Rollout(PausingAt(weight), spec...)
	workload.SetImage("v2")
	rollout.WaitPausedAt(1)
	return rollout
}
