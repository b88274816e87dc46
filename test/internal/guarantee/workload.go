package guarantee

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// workload is a StatefulSet or a DaemonSet. A slot is a place for one of its pods: a pod name, or a node.
type workload struct {
	metav1.Object
	set    *appsv1.StatefulSet
	daemon *appsv1.DaemonSet
	gone   bool

	// latest is the newest pod of each slot, which may have gone. pods are those that exist.
	latest map[string]*pod
	pods   map[*pod]struct{}
	// opened is when each slot of a StatefulSet appeared.
	opened map[string]time.Time

	// rollout has adopted the workload, and updateStarted is when its revision last changed.
	rollout       *api.Rollout
	updateStarted time.Time
	// allowed is the most pods that a revision has been allowed during this attempt. It does not fall, because a
	// move that is under way cannot be called back by an abort or a scale-down.
	allowed map[string]int

	// lastAdopter, stable and current are the UID and the revisions of the latest Rollout that adopted the workload.
	lastAdopter     types.UID
	stable, current string
	// lastMoved is when a pod was last created or removed, or the Rollout was aborted.
	lastMoved time.Time
	consent   consent
	lineage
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

func (r *replay) workloadChanged(object metav1.Object) {
	key := kindOf(object) + "/" + object.GetName()
	w := r.named[key]
	if w == nil {
		w = &workload{Object: object, latest: map[string]*pod{}, pods: map[*pod]struct{}{}, allowed: map[string]int{}}
		w.ran = map[string]string{}
	}
	r.named[key], r.workloads[object.GetUID()] = w, w
	previous, wasGone := w.Object, w.gone
	w.Object, w.gone = object, r.change.Deleted || object.GetDeletionTimestamp() != nil
	if w.gone && !wasGone {
		r.checkDeletion(w)
	}
	r.checkHeldOnRequest(previous, object)
	w.templateChanged(templateOf(object))
	if !equality.Semantic.DeepEqual(templateOf(previous), templateOf(object)) {
		r.checkTemplateIsTheUsers(w)
		w.consent = consent{}
	}
	before := w.set
	w.set, _ = object.(*appsv1.StatefulSet)
	w.daemon, _ = object.(*appsv1.DaemonSet)
	if w.set == nil {
		return
	}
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
			highest.exposed = true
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

func (r *replay) wantsNode(w *workload, name string) bool {
	node := r.nodes[name]
	return node != nil && labels.ValidatedSetSelector(w.daemon.Spec.Template.Spec.NodeSelector).Matches(labels.Set(node.Labels))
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
	if ref, err := rollout.Workload(); err == nil {
		r.everNamed.Insert(ref.Name)
	}
	for _, w := range r.named {
		if !w.isNamedBy(rollout) || (w.rollout != nil && w.rollout.UID != rollout.UID) {
			continue
		}
		w.configChanged(rollout)
		if rollout.Status.Abort && !before.Status.Abort {
			w.lastMoved = r.change.Seen
		}
		if isUsersWrite(before, rollout) {
			w.consent.followUser(before, rollout)
		} else if r.adopter(w) == rollout {
			r.followController(w, before, rollout)
			r.checkStepWasSteady(w, before, rollout)
		}
	}
}

func (r *replay) followRollouts() {
	for _, w := range r.named {
		before := w.rollout
		if w.rollout = r.adopter(w); w.rollout == nil {
			continue
		}
		status := w.rollout.Status
		// A Rollout or a workload that is created again carries on with the attempt that was under way.
		if retried := before != nil && before.Status.Abort && !status.Abort; retried || w.current != status.CurrentPodHash {
			w.updateStarted, w.allowed[status.CurrentPodHash] = r.change.Seen, 0
		}
		w.lastAdopter, w.stable, w.current = w.rollout.UID, status.StableRS, status.CurrentPodHash
		if c := &w.consent; c.pausedAs != nil {
			c.approved = max(c.approved, allowance(c.pausedAs, r.total(w)))
		}
		if w.atRest() {
			clear(w.allowed)
		} else if !status.Abort && hasSeenSteps(w.rollout) {
			w.allowed[status.CurrentPodHash] = max(w.allowed[status.CurrentPodHash], allowance(w.rollout, r.total(w)))
		}
	}
}

// hasSeenSteps is false between an edit of the steps and the controller's answer, when the index counts other steps.
func hasSeenSteps(rollout *api.Rollout) bool {
	hash := rollout.Status.CurrentStepHash
	return hash == "" || hash == conditions.ComputeStepHash(rollout.Rollout)
}

func (w *workload) isNamedBy(rollout *api.Rollout) bool {
	ref, err := rollout.Workload()
	return err == nil && rollout.Plugin != nil && ref.Name == w.GetName() && (ref.FromTemplate || (ref.APIVersion == "apps/v1" && ref.Kind == kindOf(w.Object)))
}

func (r *replay) adopter(w *workload) *api.Rollout {
	for _, rollout := range r.rollouts {
		adopted := rollout.PluginStatus.WorkloadUID
		if w.isNamedBy(rollout) && rollout.DeletionTimestamp == nil && rollout.Status.StableRS != "" && !w.gone && (adopted == "" || adopted == string(w.GetUID())) {
			return rollout
		}
	}
	return nil
}

func (w *workload) atRest() bool {
	return w.rollout != nil && w.rollout.Status.StableRS == w.rollout.Status.CurrentPodHash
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

// budget is how many pods may be unavailable at once.
func (w *workload) budget(total int) int {
	if w.set != nil {
		return 1
	}
	var limit *intstr.IntOrString
	if strategy := w.rollout.Spec.Strategy; strategy.Canary != nil {
		limit = strategy.Canary.MaxUnavailable
	} else if strategy.BlueGreen != nil {
		limit = strategy.BlueGreen.MaxUnavailable
	}
	var original appsv1.DaemonSetUpdateStrategy
	if limit == nil && json.Unmarshal([]byte(w.daemon.Annotations[api.OriginalStrategyAnnotation]), &original) == nil && original.RollingUpdate != nil {
		limit = original.RollingUpdate.MaxUnavailable
	}
	count, _ := intstr.GetScaledValueFromIntOrPercent(limit, total, true) // An absent limit gives 0.
	return max(count, 1)
}

// allowance is how many of total pods the Rollout's status lets be on its new revision.
func allowance(rollout *api.Rollout, total int) int {
	switch strategy := rollout.Spec.Strategy; {
	case rollout.Status.PromoteFull:
		return total
	case strategy.BlueGreen != nil:
		return blueGreenAllowance(rollout, total)
	case strategy.Canary != nil:
		return canaryAllowance(strategy.Canary, int(ptr.Deref(rollout.Status.CurrentStepIndex, 0)), total)
	}
	return 0
}

func blueGreenAllowance(rollout *api.Rollout, total int) int {
	half := (total + 1) / 2
	preview := min(int(ptr.Deref(rollout.Spec.Strategy.BlueGreen.PreviewReplicaCount, int32(half))), max(total-1, 1))
	switch stage := rollout.PluginStatus.Stage; {
	case stage == pluginapi.StageReplacing:
		return total
	case rollout.Plugin.Config["blueGreen"] == "sideBySide":
		return 0
	case stage == pluginapi.StagePreview:
		return max(preview, 1)
	}
	return max(preview, half)
}

func canaryAllowance(canary *v1alpha1.CanaryStrategy, index, total int) int {
	if index >= len(canary.Steps) {
		return total
	}
	var weight int32
	var scale v1alpha1.SetCanaryScale
	for _, step := range canary.Steps[:index+1] {
		weight, scale = ptr.Deref(step.SetWeight, weight), ptr.Deref(step.SetCanaryScale, scale)
	}
	if scale.Replicas != nil {
		return int(*scale.Replicas)
	}
	share := int(ptr.Deref(scale.Weight, weight))
	if share == 0 {
		return 0
	}
	if canary.TrafficRouting == nil {
		return max(total*share/100, 1)
	}
	full := int(ptr.Deref(canary.TrafficRouting.MaxTrafficWeight, 100))
	if share >= full {
		return total
	}
	wanted := max((total*share+full-1)/full, int(ptr.Deref(canary.MinPodsPerReplicaSet, 0)))
	return max(min(wanted, total-1), 1)
}

// isOpenMidUpdate reports whether we have lowered the set's partition for a step.
func isOpenMidUpdate(set *appsv1.StatefulSet) bool {
	return set.Annotations[api.OpenedAnnotation] != ""
}
