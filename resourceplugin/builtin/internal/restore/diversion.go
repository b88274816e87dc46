package restore

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// Diversion says what the stable revision's pods are to read. The zero value asks for nothing.
type Diversion struct {
	// Copies are what a stable pod is to be made with. There are none while the user's objects will do.
	Copies podconfig.Copies
	// Obstacle says why no update should advance: a copy that an abort would need has been refused.
	Obstacle string

	stable string
	since  time.Time
	// isOver says that there is no update, and that the user's objects have the stable content again.
	isOver bool
}

// IsOn reports whether stable pods are to be made with copies.
func (d Diversion) IsOn() bool { return len(d.Copies) > 0 }

// TemplateOf returns the template that a pod of the revision is to be made from, or nil if the revision is lost.
func (d Diversion) TemplateOf(history *workload.History, revision string) *corev1.PodTemplateSpec {
	if revision != d.stable {
		return history.Template(revision)
	}
	return d.Copies.Apply(history.Template(revision))
}

// NeedsRestart reports whether a stable pod reads the wrong objects. One that ran before they changed is left for as
// long as its containers run: it started with the stable content, and the update has not touched it.
func (d Diversion) NeedsRestart(pod *workload.Pod) bool {
	switch {
	case pod.Terminating || pod.Revision != d.stable:
		return false
	case readsCopies(pod):
		return d.isOver
	}
	isNotRunning := !pod.Ready && pod.Status.Reason != ""
	return d.IsOn() && (isNotRunning || pod.CreationTimestamp.After(d.since))
}

func readsCopies(pod *workload.Pod) bool { return pod.Annotations[api.ConfigCopiesAnnotation] != "" }
