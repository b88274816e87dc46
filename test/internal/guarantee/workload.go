package guarantee

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// workload is a StatefulSet or a DaemonSet. A slot is a place for one of its pods: a pod name, or a node.
type workload struct {
	metav1.Object
	set    *appsv1.StatefulSet
	daemon *appsv1.DaemonSet
	gone   bool
	// added and lastWrite are the numbers of changes: the workload's first, and the last to its spec or by the
	// controller to its Rollout.
	added, lastWrite int

	// templates are those that the workload has had since the one that the status last named, the latest last.
	templates       []version
	templateChanged time.Time
	latestRevision  int64

	// latest is the newest pod of each slot, which may have gone. pods are those that exist.
	latest map[string]*pod
	pods   map[*pod]struct{}
	// opened is when each slot of a StatefulSet appeared.
	opened map[string]time.Time
	// everServed has the slots that have had a ready pod.
	everServed sets.Set[string]

	// rollout has adopted the workload, and updateStarted is when its revision last changed.
	rollout       *api.Rollout
	updateStarted time.Time
	// allowed is the most pods that a revision has been allowed during this attempt. It does not fall, because a
	// move that is under way cannot be called back by an abort or a scale-down.
	allowed map[version]int

	// lastAdopter is the latest Rollout that adopted the workload. stable, current and strategy are what is believed of it.
	lastAdopter     types.UID
	adoption        adoption
	stable, current version
	strategy        strategy
	attempts        map[version]*attempt
	wereStable      []version
	disbelieved     []string

	// lastMoved is when a pod was last created or removed, or the Rollout was aborted.
	lastMoved time.Time
	consent   consent
	lineage
	membership
	budgetSetting
	pace
}

func kindOf(object metav1.Object) string {
	if _, isDaemon := object.(*appsv1.DaemonSet); isDaemon {
		return "DaemonSet"
	}
	return "StatefulSet"
}

func templateOf(object metav1.Object) *corev1.PodTemplateSpec {
	if daemon, isDaemon := object.(*appsv1.DaemonSet); isDaemon {
		return &daemon.Spec.Template
	}
	return &object.(*appsv1.StatefulSet).Spec.Template
}

// indexOf is a StatefulSet pod's ordinal less the first one.
func (w *workload) indexOf(p *pod) int {
	ordinal, _ := strconv.Atoi(strings.TrimPrefix(p.Name, w.GetName()+"-")) // The StatefulSet controller names its pods so.
	return ordinal - int(ptr.Deref(w.set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}

func (r *replay) newWorkload(object metav1.Object) *workload {
	w := &workload{
		Object: object, added: r.number, latest: map[string]*pod{}, pods: map[*pod]struct{}{}, everServed: sets.New[string](),
		allowed: map[version]int{}, attempts: map[version]*attempt{}, lineage: lineage{ran: map[string]string{}},
		membership: membership{views: map[*api.Rollout]*api.Rollout{}, partOf: map[version]version{}},
	}
	if object.GetAnnotations()[api.CheckpointAnnotation] != "" {
		w.adoption = inherited
	}
	r.setTemplate(w, versionOfTemplate(templateOf(object)))
	return w
}

func (r *replay) workloadChanged(object metav1.Object) {
	key := kindOf(object) + "/" + object.GetName()
	w := r.named[key]
	if w == nil {
		w = r.newWorkload(object)
	}
	r.named[key], r.workloads[object.GetUID()] = w, w
	previous, wasGone := w.Object, w.gone
	w.Object, w.gone = object, r.change.Deleted || object.GetDeletionTimestamp() != nil
	if w.gone && !wasGone {
		r.checkDeletion(w)
	}
	r.checkHeldOnRequest(previous, object)
	w.noteImage(templateOf(object))
	edited, recreated := !equality.Semantic.DeepEqual(templateOf(previous), templateOf(object)), previous.GetUID() != object.GetUID()
	if edited {
		r.checkTemplateIsTheUsers(w)
		r.setTemplate(w, versionOfTemplate(templateOf(object)))
	}
	if recreated {
		w.latestRevision = 0
	}
	before := w.set
	w.set, _ = object.(*appsv1.StatefulSet)
	w.daemon, _ = object.(*appsv1.DaemonSet)
	if w.set != nil {
		r.followReplicas(w, before)
		r.followPartition(w, edited || recreated)
	}
	if previous.GetGeneration() != object.GetGeneration() {
		w.lastWrite = r.number
	}
}

func (r *replay) followReplicas(w *workload, before *appsv1.StatefulSet) {
	opened := map[string]time.Time{}
	start := ptr.Deref(w.set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	for i := range ptr.Deref(w.set.Spec.Replicas, 1) {
		slot := w.set.Name + "-" + strconv.Itoa(int(start+i))
		if opened[slot] = w.opened[slot]; opened[slot].IsZero() {
			opened[slot] = r.change.Seen
		}
	}
	w.opened = opened
	if before != nil && isOpenMidUpdate(before) && !equality.Semantic.DeepEqual(before.Spec.Template, w.set.Spec.Template) {
		if highest := w.latest[w.set.Name+"-"+strconv.Itoa(int(start)+len(opened)-1)]; highest != nil {
			highest.firstOnSecondChange = true
		}
	}
	for p := range w.pods {
		if _, wanted := opened[p.slot]; !wanted {
			p.scaledAway = true
		}
	}
}

// slots returns the slots that should have a pod, and since when.
func (r *replay) slots(w *workload) map[string]time.Time {
	if w.set != nil {
		return w.opened
	}
	slots := map[string]time.Time{}
	for slot, p := range w.latest {
		if r.wantsNode(w, slot) {
			slots[slot] = p.created
		}
	}
	return slots
}

func (r *replay) total(w *workload) int {
	if w.set != nil {
		return len(w.opened)
	}
	return max(len(r.slots(w)), int(w.daemon.Status.DesiredNumberScheduled))
}

func (r *replay) rolloutChanged(rollout *api.Rollout) {
	before := cmp.Or(r.rollouts[rollout.UID], &api.Rollout{Rollout: &v1alpha1.Rollout{}})
	store(r.rollouts, rollout.UID, rollout, r.change.Deleted)
	refs, _ := rollout.Workloads() // A Rollout with a mistake there names none.
	for _, ref := range refs {
		r.everNamed.Insert(ref.Name)
	}
	for _, w := range r.named {
		before, rollout := r.viewOf(w, before), r.viewOf(w, rollout)
		// A Rollout that names a workload which it cannot have keeps the one it had, and takes commands for that.
		isKept := rollout.Plugin != nil && w.lastAdopter == rollout.UID && rollout.PluginStatus.WorkloadUID == string(w.GetUID())
		if isRival := w.rollout != nil && w.rollout.UID != rollout.UID; !isRival && (isKept || w.isNamedBy(rollout)) {
			r.followWrite(w, before, rollout)
		}
	}
}

func (r *replay) followWrite(w *workload, before, after *api.Rollout) {
	w.configChanged(after)
	w.followBudgetSetting(after, r.change.Seen)
	w.followPace(after, r.change.Seen)
	if after.Status.Abort && !before.Status.Abort {
		w.lastMoved = r.change.Seen
	}
	if isUsersWrite(before, after) {
		w.consent.followUser(before, after)
		r.followCommand(w, before, after)
		return
	}
	switch isFirst := before.Status.StableRS == "" && after.Status.StableRS != ""; {
	case isFirst && !controllerSet(after, "stableRS"):
		w.adoption = inherited
	case isFirst && w.adoption == adopted:
		w.adoption = adopting
	}
	if w.rollout != nil {
		r.followAnswer(w, after)
	}
	if r.adopter(w) == after {
		r.followList(w, before, after)
		r.followController(w, before, after)
		r.checkStepWasSteady(w, before, after)
	}
}

func (r *replay) followRollouts() {
	for _, w := range r.named {
		before := w.rollout
		if w.rollout = r.adopter(w); w.rollout == nil {
			continue
		}
		// A Rollout or a workload that is created again carries on with the attempt that was under way.
		if retried := before != nil && before.Status.Abort && !w.rollout.Status.Abort; retried {
			w.updateStarted, w.allowed[w.current] = r.change.Seen, 0
		}
		w.lastAdopter = w.rollout.UID
		r.followStatus(w)
		if c := &w.consent; c.pausedAs != nil {
			paused := strategyOf(c.pausedAs)
			c.approved = max(c.approved, r.allowance(w, paused, paused.positionIn(c.pausedAs)))
		}
	}
}

func (w *workload) isNamedBy(rollout *api.Rollout) bool {
	ref, err := rollout.Workload()
	return err == nil && rollout.Plugin != nil && ref.Name == w.GetName() && (ref.FromTemplate || (ref.APIVersion == "apps/v1" && ref.Kind == kindOf(w.Object)))
}

func (r *replay) adopter(w *workload) *api.Rollout {
	for _, rollout := range r.rollouts {
		rollout := r.viewOf(w, rollout)
		adopted := rollout.PluginStatus.WorkloadUID
		if w.isNamedBy(rollout) && rollout.DeletionTimestamp == nil && rollout.Status.StableRS != "" && !w.gone && (adopted == "" || adopted == string(w.GetUID())) {
			return rollout
		}
	}
	return nil
}

func (w *workload) atRest() bool {
	return w.rollout != nil && w.stable == w.current
}

func (w *workload) minReady() time.Duration {
	seconds := w.rollout.Spec.MinReadySeconds
	if w.set != nil {
		seconds = max(seconds, w.set.Spec.MinReadySeconds)
	} else {
		seconds = max(seconds, w.daemon.Spec.MinReadySeconds)
	}
	return time.Duration(seconds) * time.Second
}

// isOpenMidUpdate reports whether we have lowered the set's partition for a step.
func isOpenMidUpdate(set *appsv1.StatefulSet) bool {
	return set.Annotations[api.OpenedAnnotation] != ""
}
