package guarantee

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
)

// version identifies a pod template. Unlike a revision's hash, it can be read from the workload's spec, and it is the
// same for two revisions of one template.
type version string

// versionIn also returns the part of the version that a workload's template has, which lacks any field that is newer
// than our API types. Both are empty for the controller's own copy of a revision.
func versionIn(revision *appsv1.ControllerRevision) (whole, known version) {
	var patch struct {
		Spec struct{ Template json.RawMessage }
	}
	if revision.Labels[api.OwnerLabel] != "" || json.Unmarshal(revision.Data.Raw, &patch) != nil {
		return "", ""
	}
	template, newer, err := podtemplate.Decode(patch.Spec.Template)
	if err != nil {
		return "", ""
	}
	if known = versionOfTemplate(template); len(newer) == 0 {
		return known, known
	}
	return version(fmt.Sprint(known, newer)), known
}

func versionOfTemplate(template *corev1.PodTemplateSpec) version {
	return version(podtemplate.Fingerprint(template))
}

// versionsByHash reads ahead, so that a hash means the same before and after Kubernetes has recorded its revision.
func versionsByHash(changes []Change) map[string]version {
	versions := map[string]version{}
	for _, change := range changes {
		if revision, isRevision := change.Object.(*appsv1.ControllerRevision); isRevision {
			hash := cmp.Or(revision.Labels[appsv1.ControllerRevisionHashLabelKey], hashIn(revision.Name))
			if versions[hash] == "" {
				versions[hash], _ = versionIn(revision)
			}
			// A derived revision differs from its original only in which copy of the configuration it names.
			if original := revision.Annotations[api.DerivedFromAnnotation]; original != "" {
				versions[hash] = versions[original]
			}
			// A third party's plugin may call a revision by its whole name.
			versions[revision.Name] = versions[hash]
		}
	}
	return versions
}

func (r *replay) versionOf(hash string) version { return cmp.Or(r.versions[hash], version(hash)) }

// revisionChanged notices a template that differs from the last only in fields that our API types lack.
func (r *replay) revisionChanged(revision *appsv1.ControllerRevision) {
	for _, owner := range revision.OwnerReferences {
		w := r.workloads[owner.UID]
		if w == nil || r.change.Deleted || revision.Revision <= w.latestRevision {
			continue
		}
		if whole, known := versionIn(revision); known == versionOfTemplate(templateOf(w.Object)) {
			w.latestRevision = revision.Revision
			r.setTemplate(w, whole)
		}
	}
}

func (w *workload) template() version {
	if len(w.templates) == 0 {
		return ""
	}
	return w.templates[len(w.templates)-1]
}

func (r *replay) setTemplate(w *workload, template version) {
	if template != w.template() {
		w.templates, w.templateChanged = append(w.templates, template), r.change.Seen
		w.consent = consent{}
	}
}

// catchUpWith forgets the templates before the given one, and reports whether the workload has had that one.
func (w *workload) catchUpWith(template version) bool {
	index := slices.Index(w.templates, template)
	w.templates = w.templates[max(index, 0):]
	return index >= 0
}
