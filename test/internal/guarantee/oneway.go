package guarantee

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// lineage orders a workload's versions by when the user last asked for each. A version is the image of the first
// container, which can be read from a template and from a pod alike.
type lineage struct {
	// images has the newest last.
	images []string
	oneWay bool
	// ran is the newest image that each slot has run since the update became one-way or the template was reverted.
	ran map[string]string
}

func imageOf(spec corev1.PodSpec) string {
	if len(spec.Containers) == 0 {
		return ""
	}
	return spec.Containers[0].Image
}

func (l *lineage) noteImage(template *corev1.PodTemplateSpec) {
	image := imageOf(template.Spec)
	if index := slices.Index(l.images, image); index >= 0 && index < len(l.images)-1 {
		clear(l.ran)
	}
	l.images = append(slices.DeleteFunc(l.images, func(other string) bool { return other == image }), image)
}

// configChanged keeps the last setting when onAbort cannot be read. Deleting the Rollout keeps it too.
func (l *lineage) configChanged(rollout *api.Rollout) {
	switch rollout.Plugin.Config["onAbort"] {
	case "hold":
		l.oneWay = true
	case "rollback", nil:
		l.oneWay = false
		clear(l.ran)
	}
}

func (r *replay) checkOneWay(w *workload, p *pod) {
	image, before := imageOf(p.Spec), w.ran[p.slot]
	switch age := slices.Index(w.images, image); {
	case !w.oneWay || age < 0:
	case age < slices.Index(w.images, before):
		r.violate(OneWay, "pod %s started on %s, but %s has run there", p.Name, image, before)
	default:
		w.ran[p.slot] = image
	}
}
