// The record says what each ConfigMap and Secret held when the stable revision's pods ran well with it. During an
// update it says the same of the new revision, so that nothing has to be read at the moment of promotion, when the
// next release's edit may be there already. This file is the pure rule by which the record follows the cluster.

package restore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// record is stored as JSON, so later releases must be able to read it.
type record struct {
	// Revisions has the entries of the stable revision and of the new one.
	Revisions map[string]entries `json:"revisions,omitempty"`
	// DivertedAt is when stable pods were first to be made with the copies. It outlives a revert of the template,
	// and tells an edit that came with a release from one that was made at rest.
	DivertedAt *metav1.Time `json:"divertedAt,omitempty"`
	// HasCopied says that there may be copies to remove.
	HasCopied bool `json:"hasCopied,omitempty"`
}

type entries map[podconfig.Object]entry

// entry is the content that one revision has of one object.
type entry struct {
	Version string `json:"version"`
	// Copy is the name of the copy, if config.restore covers the object. That of an absent object is never created.
	Copy string `json:"copy,omitempty"`
	// Edit is a later content that has yet to prove itself.
	Edit *edit `json:"edit,omitempty"`
	// OfRelease is, while there is no copy, the version that an update found in place and that may be its own edit.
	OfRelease string `json:"ofRelease,omitempty"`
}

type edit struct {
	Version string      `json:"version"`
	SeenAt  metav1.Time `json:"seenAt"`
	// CalmSince is when every pod was last seen to become available with it, or nil while one is not.
	CalmSince *metav1.Time `json:"calmSince,omitempty"`
}

// usage is how a revision's pods read one object.
type usage struct{ required, readAtStart bool }

// facts are all that the rule knows.
type facts struct {
	stable, template string
	// usages are by revision.
	usages map[string]map[podconfig.Object]usage
	// contents has the originals and the copies that have been read.
	contents map[podconfig.Object]podconfig.Content
	pods     []*workload.Pod
	// allAvailable says that the workload has pods, and that all are available on the stable revision.
	allAvailable bool
	settings     workload.Restore
	// key is the workload's, and makes the names of its copies its own.
	key string
	now time.Time
}

func (f facts) atRest() bool { return f.stable == f.template }

// timestamp has the resolution of a stored time, and of the pods' times that it is compared with.
func (f facts) timestamp() metav1.Time { return metav1.NewTime(f.now.Truncate(time.Second)) }

// follow returns the next record, and how soon time alone will change it, or 0.
func (f facts) follow(stored record) (next record, recheck time.Duration) {
	next = record{Revisions: map[string]entries{}, HasCopied: stored.HasCopied}
	hasEditOfRelease := !f.atRest() || stored.DivertedAt != nil || slices.ContainsFunc(f.podsOn(f.stable), readsCopies)
	for revision, usages := range f.usages {
		followed := entries{}
		for object, use := range usages {
			known, wait := f.followEntry(revision, object, use, stored.Revisions[revision][object], hasEditOfRelease)
			if known != (entry{}) {
				followed[object], next.HasCopied = known, next.HasCopied || known.Copy != ""
			}
			if wait > 0 && (recheck == 0 || wait < recheck) {
				recheck = wait
			}
		}
		if len(followed) > 0 {
			next.Revisions[revision] = followed
		}
	}
	if hasEditOfRelease && len(f.drifted(next)) > 0 {
		if next.DivertedAt = stored.DivertedAt; next.DivertedAt == nil {
			next.DivertedAt = new(f.timestamp())
		}
	}
	return next, recheck
}

// followEntry returns an entry without a Version while the revision's content is not known.
func (f facts) followEntry(revision string, object podconfig.Object, use usage, known entry, hasEditOfRelease bool) (entry, time.Duration) {
	original, wasRead := f.contents[object]
	isUsable := wasRead && (original.Exists() || !use.required)
	switch {
	case !f.settings.Covers(object):
		// Only the version is kept, for the warning of an abort.
		if known.Version == "" && wasRead && f.atRest() {
			return entry{Version: original.Version}, 0
		}
		return entry{Version: known.Version}, 0
	case !isUsable:
		known.Edit = nil
		return known, 0
	case known.Version == original.Version && known.Copy == "":
		return f.entryFor(object), 0
	case known.Copy == "":
		return f.firstEntry(revision, object, known)
	case f.isUnchanged(object, known):
		return entry{Version: known.Version, Copy: known.Copy}, 0
	case revision != f.stable:
		return f.followEditOfNew(object, known), 0
	case hasEditOfRelease:
		return entry{Version: known.Version, Copy: known.Copy}, 0
	}
	return f.followEditAtRest(object, use, known)
}

func (f facts) entryFor(object podconfig.Object) entry {
	version := f.contents[object].Version
	return entry{Version: version, Copy: workload.NameFor(object.Name(), "stable-"+api.Digest([]byte(f.key+string(object)+version)))}
}

// firstEntry takes the content as it is, unless it may be a release's edit. A copy of that would make an abort restore
// the very thing that it is meant to undo. The doubt is stored, because the pods that an abort puts back start with that
// edit, and would then seem to show that the revision runs with it.
func (f facts) firstEntry(revision string, object podconfig.Object, known entry) (entry, time.Duration) {
	original, pods := f.contents[object], f.podsOn(revision)
	startedEarlier := func(pod *workload.Pod) bool { return pod.CreationTimestamp.Time.Before(original.Written) }
	// With no stable pod left, nothing shows what they ran with.
	leftNoTrace := !f.atRest() && len(pods) == 0
	isInDoubt := revision == f.stable && (known.OfRelease != "" || leftNoTrace || slices.ContainsFunc(pods, startedEarlier))
	remaining := original.Written.Add(f.settings.SettleTime()).Sub(f.now)
	switch {
	case !isInDoubt:
	case !f.atRest() || known.OfRelease == original.Version:
		known.OfRelease = cmp.Or(known.OfRelease, original.Version)
		return known, 0
	case remaining > 0 || !f.allAvailable:
		return known, remaining
	}
	return f.entryFor(object), 0
}

// followEditOfNew follows an edit that is made during an update, such as the repair of a bad file, as soon as a new
// pod has come up with it. Otherwise the edit is still to settle once the revision has been promoted.
func (f facts) followEditOfNew(object podconfig.Object, known entry) entry {
	known.Edit = f.editOf(object, known)
	cameUpWithIt := func(pod *workload.Pod) bool { return pod.Available && !pod.Since.Before(known.Edit.SeenAt.Time) }
	if pods := f.podsOn(f.template); len(pods) == 0 || slices.ContainsFunc(pods, cameUpWithIt) {
		return f.entryFor(object)
	}
	return known
}

// followEditAtRest follows an edit once it has stood for the settle time with every pod available.
func (f facts) followEditAtRest(object podconfig.Object, use usage, known entry) (entry, time.Duration) {
	pending := f.editOf(object, known)
	known.Edit = pending
	pods := f.podsOn(f.stable)
	startedWithIt := func(pod *workload.Pod) bool { return !pod.CreationTimestamp.Before(&pending.SeenAt) }
	// A pod may have failed and recovered between two looks, or while the controller was down.
	recoveredUnseen := func(pod *workload.Pod) bool {
		return pod.CreationTimestamp.Before(pending.CalmSince) && pod.Since.After(pending.CalmSince.Time)
	}
	if !f.allAvailable || (use.readAtStart && !slices.ContainsFunc(pods, startedWithIt)) {
		pending.CalmSince = nil
		return known, 0
	}
	if pending.CalmSince == nil || slices.ContainsFunc(pods, recoveredUnseen) {
		// Rounding up keeps the wait from being short, and a pod that has just recovered from counting twice.
		pending.CalmSince = new(metav1.NewTime(f.timestamp().Add(time.Second)))
	}
	if remaining := pending.CalmSince.Add(f.settings.SettleTime()).Sub(f.now); remaining > 0 {
		return known, remaining
	}
	return f.entryFor(object), 0
}

// editOf returns a copy of the entry's edit, or a new one if the original has changed again.
func (f facts) editOf(object podconfig.Object, known entry) *edit {
	if version := f.contents[object].Version; known.Edit == nil || known.Edit.Version != version {
		return &edit{Version: version, SeenAt: f.timestamp()}
	}
	return new(*known.Edit)
}

// isUnchanged also compares with the copy, since a Secret's version changes with its metadata.
func (f facts) isUnchanged(object podconfig.Object, known entry) bool {
	original := f.contents[object]
	copied, wasRead := f.contents[copyOf(object, known)]
	return original.Version == known.Version || (wasRead && copied.Exists() && copied.SameAs(original))
}

// drifted lists the restored objects that no longer hold their stable content.
func (f facts) drifted(known record) (objects []podconfig.Object) {
	stable := known.Revisions[f.stable]
	for _, object := range slices.Sorted(maps.Keys(stable)) {
		if _, wasRead := f.contents[object]; wasRead && stable[object].Copy != "" && !f.isUnchanged(object, stable[object]) {
			objects = append(objects, object)
		}
	}
	return objects
}

func (f facts) podsOn(revision string) []*workload.Pod {
	return slices.DeleteFunc(slices.Clone(f.pods), func(pod *workload.Pod) bool { return pod.Terminating || pod.Revision != revision })
}

func copyOf(object podconfig.Object, known entry) podconfig.Object {
	return podconfig.Named(object.Kind(), known.Copy)
}
