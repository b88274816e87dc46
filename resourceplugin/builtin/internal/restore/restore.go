// Package restore makes a rollback bring back the configuration too, which is what config.restore asks for.
//
// It keeps an immutable copy of each ConfigMap and Secret that the stable revision reads (copies.go), and a record of
// which content is the stable one (record.go, store.go). The user's objects are never written. While one of them differs
// from its copy because of a release, stable pods are "diverted": the plugin makes them with the copies in place of all
// the originals (diversion.go). That ends with a promotion, or at rest once the originals equal the copies again.
package restore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podconfig"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// retryAfter is how soon a write that has failed is tried again.
const retryAfter = 3 * time.Second

// Workload is what a call has read of the workload.
type Workload struct {
	Kind     string
	Object   metav1.Object
	Selector labels.Selector
	History  *workload.History
	Pods     []*workload.Pod
}

// keeper looks after the record and the copies of one workload, for one call.
type keeper struct {
	*workload.Call
	subject Workload
}

// Follow brings the record and the copies up to date, after the call has reported. It writes only if the call has a
// goal. A write that fails is no error, since it must not keep an abort from its pods.
func Follow(call *workload.Call, subject Workload) (Diversion, error) {
	if call.Rollout.Status.StableRS == "" {
		return Diversion{}, nil
	}
	k := keeper{call, subject}
	mayWrite := call.Goal != nil && call.Result.Workload.Revision != ""
	seen, err := k.look(call.Source, mayWrite)
	if err == nil && mayWrite && call.ReadsFromCache() && k.mustSave(seen) {
		// A record is replaced whole, so it must not be worked out from an older one.
		seen, err = k.look(call.Source.Live(), mayWrite)
	}
	if err != nil {
		return Diversion{}, err
	}
	call.LookAgainIn(seen.recheck)
	var failure error
	if mayWrite {
		failure = k.write(seen)
	}
	if failure != nil {
		// A passing error may read differently each time, and each new message is a write that brings another call.
		if earlier, _ := call.Recall("restore/failure"); earlier == "" || workload.IsRefusal(failure) {
			call.Remember("restore/failure", failure.Error(), time.Hour)
		}
		call.LookAgainIn(retryAfter)
	} else if mayWrite && seen.next.HasCopied {
		call.Remember("restore/failure", "", time.Second)
	}
	diversion := seen.diversion()
	if reason, _ := call.Recall("restore/failure"); reason != "" && seen.next.HasCopied {
		diversion.Obstacle = "an abort could not restore the configuration: " + reason
		call.WarnLasting("ConfigNotCopied", diversion.Obstacle)
	}
	k.watch(seen)
	k.warn(seen, diversion)
	return diversion, nil
}

// observation is what a call has read, and the record that follows from it.
type observation struct {
	facts
	stored  storedRecord
	next    record
	recheck time.Duration
}

func (k keeper) look(source watch.Source, mayWrite bool) (observation, error) {
	state, stable := k.Result.Workload, k.Rollout.Status.StableRS
	seen := observation{facts: facts{
		stable: stable, template: cmp.Or(state.Revision, k.Rollout.Status.CurrentPodHash, stable), pods: k.subject.Pods,
		allAvailable: state.Total > 0 && state.Group(stable).Available >= state.Total,
		settings:     k.Settings.Restore, key: k.WorkloadKey(k.subject.Kind), now: k.Now,
		contents: map[podconfig.Object]podconfig.Content{},
	}}
	seen.usages = map[string]map[podconfig.Object]usage{stable: k.usagesOf(stable), seen.template: k.usagesOf(seen.template)}
	var err error
	if seen.stored, err = loadRecord(k.Call, source, seen.key); err != nil {
		return seen, err
	}
	known := seen.stored.record
	// Whatever an earlier Rollout knew is out of date, unless its update or its diversion is still going on.
	if seen.atRest() && !seen.stored.isOwnedBy(k.Rollout.UID) && !slices.ContainsFunc(seen.pods, readsCopies) {
		known = record{HasCopied: known.HasCopied}
	}
	for revision, usages := range seen.usages {
		for object := range usages {
			entry := known.Revisions[revision][object]
			needsVersion := mayWrite && seen.atRest() && entry.Version == ""
			if err := k.readEntry(source, seen.contents, object, entry, needsVersion || k.isWatched(seen.facts, revision, object)); err != nil {
				return seen, err
			}
		}
	}
	seen.next, seen.recheck = seen.follow(known)
	return seen, nil
}

// usagesOf lists the revision's ConfigMaps, and the Secrets that config.restore names.
func (k keeper) usagesOf(revision string) map[podconfig.Object]usage {
	template := k.subject.History.Template(revision)
	if template == nil {
		return nil
	}
	usages := map[podconfig.Object]usage{}
	for _, reference := range podconfig.References(&template.Spec) {
		if object := reference.Object; object.Kind() == podconfig.ConfigMap || k.Settings.Restore.Covers(object) {
			usages[object] = usage{usages[object].required || !reference.Optional, usages[object].readAtStart || reference.ReadAtStart}
		}
	}
	return usages
}

// isWatched is true of a restored object, and during an abort also of those that it may have to warn of.
func (k keeper) isWatched(seen facts, revision string, object podconfig.Object) bool {
	return seen.settings.Covers(object) || (k.Rollout.Status.Abort && !seen.atRest() && revision == seen.stable)
}

// readEntry adds the original and its copy to the contents. What we have no right to read stays out.
func (k keeper) readEntry(source watch.Source, contents map[podconfig.Object]podconfig.Content, object podconfig.Object, known entry, wanted bool) error {
	read := func(source watch.Source, object podconfig.Object) error {
		content, err := podconfig.Read(k.Ctx, source, k.Rollout.Namespace, object)
		if err == nil {
			contents[object] = content
		} else if !apierrors.IsForbidden(err) {
			return err
		}
		return nil
	}
	if !wanted {
		return nil
	}
	if err := read(source, object); err != nil || !known.hasCopy() {
		return err
	}
	copied := copyOf(object, known)
	if err := read(source, copied); err != nil || contents[copied].Exists() || source.Hub == nil {
		return err
	}
	// The cache may not show a copy that has just been made.
	return read(source.Live(), copied)
}

func (e entry) hasCopy() bool { return e.Copy != "" && e.Version != podconfig.Absent }

// watch gives the same watches with a goal as without, since any change of them brings another call.
func (k keeper) watch(seen observation) {
	var objects []podconfig.Object
	for revision, usages := range seen.usages {
		for object := range usages {
			if k.isWatched(seen.facts, revision, object) {
				objects = append(objects, object)
			}
			if known := seen.next.Revisions[revision][object]; known.hasCopy() {
				objects = append(objects, copyOf(object, known))
			}
		}
	}
	slices.Sort(objects)
	for _, object := range slices.Compact(objects) {
		k.Watch(object.Watch())
	}
}

func (k keeper) mustSave(seen observation) bool {
	isEmpty := len(seen.next.Revisions) == 0 && !seen.next.HasCopied
	if seen.stored.object == nil {
		return !isEmpty
	}
	return !seen.stored.holds(seen.next) || !seen.stored.isOwnedBy(k.Rollout.UID) || !seen.stored.isOwnedBy(k.subject.Object.GetUID())
}

// write stores the record first, so that no copy exists that a release of the workload would not look for.
func (k keeper) write(seen observation) error {
	outdated := seen.stored.older
	if k.mustSave(seen) {
		if err := k.save(seen.stored, seen.next); err != nil {
			return err
		}
		outdated = seen.stored.versions()
	}
	if err := deleteVersions(k.Call, outdated); err != nil {
		return err
	}
	if err := k.makeCopies(seen); err != nil || !seen.next.HasCopied {
		return err
	}
	if err := k.sweep(seen.next); err != nil {
		k.Warn("ConfigCopyNotRemoved", err.Error())
		k.LookAgainIn(time.Minute)
	}
	return nil
}

// isKept reports whether a pod can be given the entry's content.
func (seen observation) isKept(object podconfig.Object, known entry) bool {
	copied, wasRead := seen.contents[copyOf(object, known)]
	return known.Copy != "" && (!known.hasCopy() || (wasRead && copied.Exists()))
}

func (seen observation) diversion() Diversion {
	drifted, stable := seen.drifted(seen.next), seen.next.Revisions[seen.stable]
	diversion := Diversion{stable: seen.stable, isOver: seen.atRest() && len(drifted) == 0}
	canRestore := func(object podconfig.Object) bool { return seen.isKept(object, stable[object]) }
	if seen.next.DivertedAt == nil || !slices.ContainsFunc(drifted, canRestore) {
		return diversion
	}
	diversion.since, diversion.Copies = seen.next.DivertedAt.Time, podconfig.Copies{}
	for object, known := range stable {
		if canRestore(object) {
			diversion.Copies[object] = known.Copy
		}
	}
	return diversion
}

func (k keeper) warn(seen observation, diversion Diversion) {
	var changed, unknown, restored []string
	drifted := seen.drifted(seen.next)
	for _, object := range slices.Sorted(maps.Keys(seen.usages[seen.stable])) {
		known := seen.next.Revisions[seen.stable][object]
		content, wasRead := seen.contents[object]
		switch hasDrifted := slices.Contains(drifted, object); {
		case !seen.settings.Covers(object):
			if k.Rollout.Status.Abort && wasRead && known.Version != "" && known.Version != content.Version {
				changed = append(changed, object.String())
			}
		case hasDrifted && diversion.Copies[object] != "":
			restored = append(restored, object.String())
		case known.Copy == "" || (hasDrifted && !seen.atRest()):
			unknown = append(unknown, object.String())
		}
	}
	revision := fmt.Sprintf("revision %s of %s %s", seen.stable, k.subject.Kind, k.Workload.Name)
	if len(changed) > 0 {
		k.WarnLasting("ConfigChanged", fmt.Sprintf("%s was changed or deleted after %s became stable, and so it is for the pods that go back: revert it too. "+
			"An abort brings back only what config.restore names", strings.Join(changed, ", "), revision))
	}
	if len(unknown) > 0 {
		k.WarnLasting("ConfigNotRestorable", fmt.Sprintf("there is no copy of %s as %s ran with it, so an abort would not bring that content back. "+
			"One is made at the next promotion, or of content that came with no release once it has stood for %s at rest",
			strings.Join(unknown, ", "), revision, seen.settings.SettleTime()))
	}
	if len(restored) > 0 && (seen.atRest() || k.Rollout.Status.Abort) {
		k.WarnLasting("ConfigRestored", fmt.Sprintf("%s is no longer what %s ran with, so its pods are made with a copy. "+
			"That ends with the next release, or once both the template and the content have been reverted", strings.Join(restored, ", "), revision))
	}
}
