package workload

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/transient"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
)

// History is a workload's ControllerRevisions and our saved copy of the stable one, by revision hash.
type History struct {
	own, saved map[string]revision
	// copies are all the saved copies, of which one revision may briefly have two.
	copies []*appsv1.ControllerRevision
	// derived are those of own that we made so that a revision's pods read copies of its configuration.
	derived map[string]*appsv1.ControllerRevision
	// preferred are the names that win when two revisions have the same template.
	preferred []string
}

type revision struct {
	object *appsv1.ControllerRevision
	// data has the template. That of a derived revision is its original's.
	data []byte
	*decoded
}

// decoded is what is kept of a revision between calls. That is little, since there are thousands.
type decoded struct {
	// fingerprint covers the fields that our API types have, and identity the newer ones too.
	fingerprint, identity string
	newerFields           podtemplate.NewerFields
	template              transient.Value[corev1.PodTemplateSpec]
}

// HashOf returns the hash in a ControllerRevision's name or a pod's controller-revision-hash label.
func HashOf(name string) string { return name[strings.LastIndexByte(name, '-')+1:] }

// LoadHistory reads the workload's revisions.
func (c *Call) LoadHistory(workload metav1.Object, facts Facts) (*History, error) {
	own, err := watch.Revisions.ListOwned(c.Ctx, c.Source, workload.GetNamespace(), workload.GetUID(), facts.PodSelector())
	if err != nil {
		return nil, err
	}
	saved, err := c.listSaved(workload.GetName(), facts)
	if err != nil {
		return nil, err
	}
	history := newHistory(workload, own, saved, c.decode)
	history.Prefer(c.Rollout.Status.StableRS, c.Rollout.Status.CurrentPodHash)
	return history, nil
}

// NewHistory is for a caller that has listed the revisions itself: those that the workload's selector matches,
// and the copies that its Rollout has saved.
func NewHistory(workload metav1.Object, selected, saved []*appsv1.ControllerRevision) *History {
	return newHistory(workload, selected, saved, decodeRevision)
}

func newHistory(workload metav1.Object, selected, saved []*appsv1.ControllerRevision, decode func(*appsv1.ControllerRevision) *decoded) *History {
	history := &History{own: map[string]revision{}, saved: map[string]revision{}, copies: saved, derived: map[string]*appsv1.ControllerRevision{}}
	for _, object := range selected {
		// A DaemonSet's pods carry this label's value, whatever the revision is called.
		hash := cmp.Or(object.Labels[appsv1.DefaultDaemonSetUniqueLabelKey], HashOf(object.Name))
		if found := decode(object); found != nil && metav1.IsControlledBy(object, workload) && object.Revision >= history.Number(hash) {
			history.own[hash] = revision{object, object.Data.Raw, found}
		}
	}
	for _, object := range saved {
		if found := decode(object); found != nil {
			history.saved[object.Annotations[api.RevisionAnnotation]] = revision{object, object.Data.Raw, found}
		}
	}
	// A derived revision counts as a duplicate of its original.
	for hash, candidate := range history.own {
		if from := candidate.object.Annotations[api.DerivedFromAnnotation]; from != "" {
			history.derived[hash] = candidate.object
			if original, known := history.find(from); known {
				history.own[hash] = revision{candidate.object, original.data, original.decoded}
			}
		}
	}
	return history
}

// Derived returns the derived revisions by hash. It must not be changed.
func (h *History) Derived() map[string]*appsv1.ControllerRevision { return h.derived }

// originalOf returns the hash that a revision was derived from, or else its own.
func (h *History) originalOf(hash string) string {
	if derived := h.derived[hash]; derived != nil {
		return derived.Annotations[api.DerivedFromAnnotation]
	}
	return hash
}

// decode is decodeRevision with a cache, which is safe because a revision's data never changes.
func (c *Cluster) decode(object *appsv1.ControllerRevision) *decoded {
	if known, found := c.templates.Get(object.UID); found {
		return known.(*decoded)
	}
	found := decodeRevision(object)
	c.templates.Add(object.UID, found)
	return found
}

// decodeRevision returns nil for a revision that has no pod template.
func decodeRevision(object *appsv1.ControllerRevision) *decoded {
	text := templateIn[json.RawMessage](object.Data.Raw)
	if text == nil {
		return nil
	}
	template, newerFields, err := podtemplate.Decode(*text)
	if err != nil {
		return nil
	}
	fingerprint := podtemplate.Fingerprint(template)
	return &decoded{fingerprint: fingerprint, identity: fingerprint + encode(newerFields), newerFields: newerFields}
}

// templateIn returns the template in a revision's data, or nil if it has none that can be read.
func templateIn[T json.RawMessage | corev1.PodTemplateSpec](data []byte) *T {
	var patch struct {
		Spec struct {
			Template *T `json:"template"`
		} `json:"spec"`
	}
	if utiljson.Unmarshal(data, &patch) != nil {
		return nil
	}
	return patch.Spec.Template
}

// Prefer adds names for Canonical to choose, after those it has.
func (h *History) Prefer(hashes ...string) { h.preferred = append(h.preferred, hashes...) }

func (h *History) find(hash string) (revision, bool) {
	if found, ok := h.own[hash]; ok {
		return found, true
	}
	found, ok := h.saved[hash]
	return found, ok
}

// Canonical returns the name that the Rollout knows a revision by. A control-plane upgrade can create a second
// revision of an unchanged template, and that is no update.
func (h *History) Canonical(hash string) string {
	hash = h.originalOf(hash)
	subject, known := h.find(hash)
	if !known {
		return hash
	}
	for _, name := range h.preferred {
		if twin, ok := h.find(name); ok && twin.identity == subject.identity {
			return name
		}
	}
	return hash
}

// hasDuplicate reports whether another revision has the same template as this one.
func (h *History) hasDuplicate(hash string) bool {
	subject, known := h.find(hash)
	for other, candidate := range h.own {
		if known && other != hash && candidate.identity == subject.identity {
			return true
		}
	}
	return false
}

// Template returns a revision's pod template, or nil if it is lost. It must not be changed.
func (h *History) Template(hash string) *corev1.PodTemplateSpec {
	if found, ok := h.find(hash); ok {
		return found.template.Get(func() *corev1.PodTemplateSpec { return templateIn[corev1.PodTemplateSpec](found.data) })
	}
	return nil
}

// NewerFields returns the fields of a revision's pod template that Template lacks.
func (h *History) NewerFields(hash string) podtemplate.NewerFields {
	if found, ok := h.find(hash); ok {
		return found.newerFields
	}
	return nil
}

// Matches reports whether a revision has this template, which is the workload's present one.
func (h *History) Matches(hash string, template *corev1.PodTemplateSpec) bool {
	found, ok := h.find(hash)
	// The template has lost any newer fields in decoding, but the revision that was made from it has them.
	if current, recorded := h.own[h.RevisionOf(template)]; recorded {
		return ok && found.identity == current.identity
	}
	return ok && found.fingerprint == podtemplate.Fingerprint(template)
}

// Stored returns the workload's own ControllerRevision or else our copy of it, or nil if both are lost.
func (h *History) Stored(hash string) *appsv1.ControllerRevision {
	found, _ := h.find(hash)
	return found.object
}

// Own returns the workload's own ControllerRevision, or nil.
func (h *History) Own(hash string) *appsv1.ControllerRevision { return h.own[hash].object }

// Number is the place of one of the workload's own revisions in its history, or 0.
func (h *History) Number(hash string) int64 {
	if object := h.Own(hash); object != nil {
		return object.Revision
	}
	return 0
}

// RevisionOf returns the workload's newest revision of this template, or "".
func (h *History) RevisionOf(template *corev1.PodTemplateSpec) string {
	fingerprint, newest := podtemplate.Fingerprint(template), ""
	for hash, candidate := range h.own {
		if candidate.fingerprint == fingerprint && h.derived[hash] == nil && (newest == "" || h.Number(hash) > h.Number(newest)) {
			newest = hash
		}
	}
	return newest
}

// IsSaved reports whether the revision was the stable one when the latest update began.
func (h *History) IsSaved(hash string) bool { return h.saved[hash].object != nil }

// RanBefore guesses, on adoption, which revision a workload ran before its pending update: the hinted one if
// a pod still runs it, or else the commonest that is not the template's.
func RanBefore(pods []*Pod, template, hint string) string {
	counts := map[string]int{}
	for _, pod := range pods {
		if pod.Revision != template && !pod.Terminating {
			counts[pod.Revision]++
		}
	}
	switch {
	case counts[hint] > 0:
		return hint
	case len(counts) == 0:
		return template
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
}
