package guarantee

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

type pod struct {
	*corev1.Pod
	workload *workload
	slot     string
	version  version
	// previews is the version that the pod's workload is a preview set of, if it is one.
	previews version
	created  time.Time
	// readyAt and goneAt are the numbers of the changes at which the pod last turned ready, and ceased to exist.
	readyAt, goneAt int
	// readyChanged is when the pod last turned ready or unready, and left when it began to terminate. Until it is
	// first ready, a pod has its predecessor's readyChanged.
	readyChanged, left time.Time
	scaledAway         bool
	// firstOnSecondChange marks the pod that Kubernetes deletes at once on a second change, which is a documented limit.
	firstOnSecondChange bool
	exposure            *exposure
	// evicted says that the API server has admitted an eviction, and preempted that Kubernetes has removed the pod
	// for a reason of its own, such as a taint.
	evicted, preempted bool
	// taken says that the pod was removed by the product or on its behalf, while ready. takenStable adds that
	// it was on the stable revision, and takenAtRest that there was no update or restart to explain it.
	taken, takenStable, takenAtRest bool
	// takenFor is the version that the update was going to when the pod was taken.
	takenFor version
	// replacesTaken says that the pod has not yet been ready since its predecessor was taken.
	replacesTaken bool
	// moved says that the pod is on a new revision because a stable one was taken.
	moved bool
	// gone says that the pod's object no longer exists.
	gone bool
	// underWay marks a pod that was left to the StatefulSet controller before an abort was answered.
	underWay bool
	// takenForRestart and takenInAbort say more about why the pod was taken, and takenDespite names the unsteady
	// pods that had spent the budget then.
	takenForRestart, takenInAbort bool
	takenDespite                  []string
	crashes                       crashRecord
}

// Revision returns the hash of the revision that a StatefulSet's or DaemonSet's pod runs.
func Revision(p *corev1.Pod) string {
	return hashIn(p.Labels[appsv1.ControllerRevisionHashLabelKey])
}

func hashIn(name string) string { return name[strings.LastIndex(name, "-")+1:] }

// Slot returns the place that a pod fills: its node for a daemon pod, even before it is bound, else its name.
func Slot(p *corev1.Pod) string {
	if owner := metav1.GetControllerOf(p); owner == nil || owner.Kind != "DaemonSet" {
		return p.Name
	}
	if affinity := p.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return p.Spec.NodeName
}

func isReady(p *corev1.Pod) bool {
	hasEnded := p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
	return p.DeletionTimestamp == nil && !hasEnded && kubelet.HasCondition(&p.Status, corev1.PodReady)
}

func (p *pod) ready() bool { return p.left.IsZero() && isReady(p.Pod) }

// noteDisruption reads the condition that is set just before a pod is removed.
func (p *pod) noteDisruption(status corev1.PodStatus) {
	for _, condition := range status.Conditions {
		if condition.Type == corev1.DisruptionTarget {
			isSet, byEviction := condition.Status == corev1.ConditionTrue, condition.Reason == "EvictionByEvictionAPI"
			p.evicted, p.preempted = isSet && byEviction, isSet && !byEviction
		}
	}
}

func (p *pod) available(now time.Time) bool {
	return p.ready() && slices.ContainsFunc(p.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && !condition.LastTransitionTime.Add(p.workload.minReady()).After(now)
	})
}

func (r *replay) podChanged(object *corev1.Pod) {
	p := r.pods[object.UID]
	if p == nil {
		owner := metav1.GetControllerOf(object)
		if owner == nil || r.workloads[owner.UID] == nil {
			store(r.otherPods, object.UID, object, r.change.Deleted)
			return
		}
		delete(r.otherPods, object.UID)
		p = &pod{Pod: object, workload: r.workloads[owner.UID], slot: Slot(object), version: r.versionOf(Revision(object)), created: r.change.Seen}
		if p.workload.GetLabels()[api.OwnerLabel] != "" {
			p.previews = r.versionOf(p.workload.GetAnnotations()[api.RevisionAnnotation])
		}
		r.pods[object.UID] = p
		r.podCreated(p.workload, p)
	}
	w, wasReady, wasRunning := p.workload, p.ready(), p.Status.Phase == corev1.PodRunning
	p.noteDisruption(object.Status)
	if p.left.IsZero() && (object.DeletionTimestamp != nil || r.change.Deleted) {
		if wasReady && w.rollout != nil && !r.removedFromOutside(w, p) {
			r.podTaken(w, p)
		}
		p.left, w.lastMoved = r.change.Seen, r.change.Seen
		r.yieldSlot(w, p)
	}
	p.Pod, p.gone = object, r.change.Deleted
	r.noteCrashes(p)
	if p.ready() != wasReady {
		p.readyChanged, p.replacesTaken = r.change.Seen, false
	}
	if p.ready() && (!wasReady || p.readyAt == 0) {
		p.readyAt = r.number
		w.everServed.Insert(p.slot)
		r.advanceAll()
	}
	if r.change.Deleted {
		p.goneAt = r.number
		delete(w.pods, p)
	} else if !wasRunning && object.Status.Phase == corev1.PodRunning {
		r.checkOneDaemon(w, p)
		r.checkOneWay(w, p)
	}
}

// yieldSlot handles two daemon pods that raced for a node: the DaemonSet controller deletes the younger, which has
// then replaced nothing.
func (r *replay) yieldSlot(w *workload, leaving *pod) {
	for other := range w.pods {
		if w.latest[leaving.slot] == leaving && other.slot == leaving.slot && other.left.IsZero() {
			w.latest[leaving.slot] = other
			restarts := r.Restarts[w.GetName()]
			if restarts[leaving.slot]--; restarts[leaving.slot] == 0 {
				delete(restarts, leaving.slot)
			}
		}
	}
}

func (r *replay) removedFromOutside(w *workload, p *pod) bool {
	if !metav1.IsControlledBy(p, w) {
		// It belongs to a workload that has been deleted.
		return true
	}
	if r.DeletedByTest.Has(p.UID) || p.preempted {
		return true
	}
	if w.daemon != nil {
		return !r.wantsNode(w, p.slot)
	}
	_, wanted := w.opened[p.slot]
	return p.scaledAway || !wanted || r.nodes[p.Spec.NodeName] == nil
}

func (r *replay) podTaken(w *workload, p *pod) {
	restartAt := w.rollout.Spec.RestartAt
	restarting := restartAt != nil && !p.CreationTimestamp.After(restartAt.Time)
	r.checkGentle(w, p)
	p.taken, p.takenStable, p.takenFor = true, p.version == w.stable, w.current
	p.takenAtRest = p.takenStable && w.atRest() && !restarting
	p.takenForRestart, p.takenInAbort = restarting, w.consent.aborted && !p.underWay && !p.firstOnSecondChange
	if unsteady := r.unsteadyPods(w, w.rollout); len(unsteady) >= w.budget(r.total(w)) && !restarting {
		p.takenDespite = unsteady
	}
}

func (r *replay) podCreated(w *workload, p *pod) {
	previous := w.latest[p.slot]
	w.latest[p.slot], w.pods[p], w.lastMoved = p, struct{}{}, r.change.Seen
	if w.exposes(p) {
		// The StatefulSet controller has made it from a cache that was behind the partition or the template.
		p.exposure = &exposure{at: r.change.Seen, wasDown: true}
	}
	if previous == nil || !metav1.IsControlledBy(previous, w) {
		return
	}
	if r.Restarts[w.GetName()] == nil {
		r.Restarts[w.GetName()] = map[string]int{}
	}
	r.Restarts[w.GetName()][p.slot]++
	p.replacesTaken = previous.taken || previous.replacesTaken
	p.readyChanged = previous.readyChanged
	if w.rollout == nil {
		if p.version != previous.version && w.GetLabels()[api.ManagedLabel] == "" {
			// The workload has been let go, and Kubernetes is updating it.
			w.consent = consent{}
		}
		return
	}
	if p.version == w.stable {
		r.checkNeedlessTake(w, previous, p)
		return
	}
	p.moved = previous.takenStable || (previous.moved && previous.version == p.version)
	if previous.takenStable {
		r.checkMove(w, p, previous)
	} else if w.set != nil && previous.takenInAbort && w.consent.aborted && !w.oneWay {
		// A daemon pod may lose the race for its node, which is a documented limit.
		r.violate(Reversible, "pod %s was taken for an abort and came back on revision %s", p.Name, Revision(p.Pod))
	}
}

func (r *replay) checkNeedlessTake(w *workload, p, successor *pod) {
	// At rest a pod may be taken to get onto the copies of config.restore, or off them.
	changesConfig := (p.Annotations[api.ConfigCopiesAnnotation] == "") != (successor.Annotations[api.ConfigCopiesAnnotation] == "")
	if p.takenAtRest && w.atRest() && p.version == w.stable && !changesConfig {
		r.violate(Held, "pod %s was taken from the stable revision while the Rollout was at rest", p.Name)
	}
}

func (r *replay) checkMove(w *workload, p, previous *pod) {
	revision := Revision(p.Pod)
	if previous.takenAtRest && w.atRest() {
		r.violate(Held, "pod %s moved to revision %s while the Rollout was at rest", p.Name, revision)
		return
	}
	var moved []string
	for slot, other := range w.latest {
		if other.moved && other.left.IsZero() && !other.scaledAway && other.version == p.version {
			moved = append(moved, slot)
		}
	}
	allowed := w.allowed[p.version]
	if changedWhileAway := p.version != previous.takenFor && previous.left.Before(w.templateChanged.Add(longestLag)); changedWhileAway {
		// Kubernetes fills the place from the newer template, whether or not the status has come to name that.
		allowed = max(allowed, w.allowed[previous.takenFor])
	}
	slices.Sort(moved)
	switch {
	case len(moved) > allowed:
		r.violate(Counted, "%v were moved to revision %s, but the steps so far allow %d", moved, revision, allowed)
	case len(previous.takenDespite) > 0 && p.version == w.current && previous.left.After(w.updateStarted):
		r.violate(Steady, "pod %s was moved to revision %s while %v had not stayed ready since a crash", p.Name, revision, previous.takenDespite)
	default:
		r.checkConsent(w, p, previous, moved)
	}
}

func (r *replay) checkOneDaemon(w *workload, p *pod) {
	if w.daemon == nil || w.rollout == nil {
		return
	}
	for other := range w.pods {
		if other != p && other.slot == p.slot && other.Status.Phase == corev1.PodRunning {
			r.violate(OneDaemon, "node %s runs both %s and %s", p.slot, other.Name, p.Name)
		}
	}
}
