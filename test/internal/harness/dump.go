package harness

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
)

const dumpedLines = 60

// dump logs what is needed to understand a failure.
func (h *H) dump() {
	changes := h.History().Changes
	h.logLines("changes", timeline(changes))

	rollouts := map[string]*api.Rollout{}
	for _, change := range changes {
		if rollout, isRollout := change.Object.(*api.Rollout); isRollout {
			rollouts[rollout.Name] = rollout
		}
	}
	for name, rollout := range rollouts {
		// What cannot be shown is left out.
		var status yaml.MapSlice
		_ = yaml.Unmarshal(rollout.StatusJSON(), &status)
		text, _ := yaml.Marshal(status)
		h.T.Logf("status of Rollout %s:\n%s", name, text)
	}

	var pods, events []string
	for _, pod := range h.Pods() {
		pods = append(pods, describePod(&pod))
	}
	h.logLines("pods", pods)
	for _, event := range h.Events("") {
		if event.Reason != "Scheduled" && !strings.HasPrefix(event.Reason, "Successful") {
			events = append(events, fmt.Sprintf("%s/%s %s: %s", event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, event.Message))
		}
	}
	h.logLines("events", events)

	if h.Controller != nil {
		log, _ := os.ReadFile(h.Controller.LogFile)
		h.logLines("controller log", slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool {
			denied := strings.Contains(line, "forbidden") && !strings.Contains(line, "being terminated")
			return !denied && (!strings.Contains(line, h.Namespace) || strings.Contains(line, "level=info"))
		}))
		if err := h.Controller.Err(); err != nil {
			h.T.Log(err)
		}
	}
}

func (h *H) logLines(title string, lines []string) {
	last := lines[max(0, len(lines)-dumpedLines):]
	h.T.Logf("%s (last %d of %d):\n%s", title, len(last), len(lines), strings.Join(last, "\n"))
}

// timeline has a line for each change that shows in a pod's or Rollout's summary.
func timeline(changes []guarantee.Change) []string {
	var lines []string
	previous := map[types.UID]string{}
	for _, change := range changes {
		var summary string
		switch object := change.Object.(type) {
		case *corev1.Pod:
			summary = describePod(object)
		case *api.Rollout:
			status := object.Status
			summary = fmt.Sprintf("Rollout %s %s step=%d stable=%s current=%s abort=%t %s: %s", object.Name, status.Phase,
				ptr.Deref(status.CurrentStepIndex, -1), status.StableRS, status.CurrentPodHash, status.Abort, object.PluginStatus.Stage, status.Message)
		}
		if uid := change.Object.GetUID(); summary != previous[uid] {
			previous[uid] = summary
			lines = append(lines, fmt.Sprintf("%s rv=%s %s", change.Seen.Format("04:05.000"), change.Object.GetResourceVersion(), summary))
		}
	}
	return lines
}

func describePod(pod *corev1.Pod) string {
	summary := fmt.Sprintf("pod %s %s %s", guarantee.Slot(pod), Version(*pod), guarantee.Revision(pod))
	if pod.DeletionTimestamp != nil {
		return summary + " terminating"
	}
	return summary + " " + string(pod.Status.Phase)
}
