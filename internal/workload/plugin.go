// Package workload is what the built-in plugins and the toolkit share, apart from planning: a Call, with its pods, budgets,
// marks, saved revisions and report. For the two built-in kinds, Plugin also sets and releases the hold, and a Driver does the rest.
package workload

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ratelimit"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Driver is the part of a plugin that knows its kind.
type Driver[T watch.Object] interface {
	Kind() watch.Kind[T]
	// Check validates a Rollout's use of the plugin without a cluster.
	Check(*v1alpha1.Rollout, resourceplugin.ResourceContext) (Config, error)
	Describe(T) Facts
	// Build returns the held workload that the Rollout's template asks for.
	Build(*Call) T
	// Revise carries what Build returned into a copy of the live workload, or names an immutable field that differs.
	// The selector, which every kind has, is compared by the caller.
	Revise(live, desired T) (T, error)
	// Drive reports on a held workload and, if the call has a goal, makes the next move toward it.
	Drive(*Call, Held[T], *History) error
	// PrepareRelease ends whatever is half done before the workload is released, making the call Running until it has.
	PrepareRelease(*Call, Held[T], *History) error
	// RemoveExtras deletes what the plugin created beside the workload, making the call Running until it has.
	RemoveExtras(*Call) error
	// RemovePullPods deletes those of config.prePull, in a call that has no workload to drive.
	RemovePullPods(*Call) error
	// Model reads the workload's pods for a rehearsal, and fills in the call's report.
	Model(*Call, Held[T], *History) (Model, error)
}

// Facts is what the shared code needs to know about a workload.
type Facts struct {
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
	// Strategy is spec.updateStrategy as it is, and Hold the one that moves nothing.
	Strategy, Hold Strategy
	// HoldState is worked out only when asked for, since that may take a hash of the template.
	HoldState func() HoldState
	// ConflictingField returns the field of a declared strategy that would undo the hold, or "".
	ConflictingField func(declared Strategy) string
	// Replicas is spec.replicas. A workload with a PodPerNode has none.
	Replicas        *int32
	PodPerNode      bool
	MinReadySeconds int32
	// StartsInOrder says that Kubernetes creates a pod only once those before it are ready.
	StartsInOrder bool
	// GoverningService gives the pods their DNS names, if the kind has such a Service.
	GoverningService string
	// HasClaims says that each pod has volume claims of its own.
	HasClaims bool
	// UpdatePending says that the workload's status still tells a current revision from the template's.
	UpdatePending bool
	// CurrentRevision is the hash that a missing pod is made from under the hold, if that need not be the template's.
	CurrentRevision string
}

// PodSelector is Selector, parsed. The API server has validated it.
func (f Facts) PodSelector() labels.Selector {
	selector, _ := metav1.LabelSelectorAsSelector(f.Selector)
	return selector
}

// Plugin makes a resource plugin of a Driver.
type Plugin[T watch.Object] struct {
	cluster *Cluster
	driver  Driver[T]
	writes  *watch.Writes[T]
}

// NewPlugin returns the plugin for a driver.
func NewPlugin[T watch.Object](cluster *Cluster, driver Driver[T]) *Plugin[T] {
	return &Plugin[T]{cluster: cluster, driver: driver, writes: driver.Kind().NewWrites()}
}

// ReadFrom implements watch.Reader.
func (p *Plugin[T]) ReadFrom(source watch.Source) { p.cluster.Source = source }

// Init has nothing to do: watches start on first use.
func (p *Plugin[T]) Init() error { return nil }

// Run implements resourceplugin.ResourcePlugin.
func (p *Plugin[T]) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.cluster.Serve(rollout, input, p.run)
}

// Abort implements resourceplugin.ResourcePlugin.
func (p *Plugin[T]) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.cluster.Serve(rollout, input, func(call *Call) error {
		call.Aborting = true
		return p.run(call)
	})
}

// Terminate implements resourceplugin.ResourcePlugin.
func (p *Plugin[T]) Terminate(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.cluster.Serve(rollout, input, p.terminate)
}

const callTimeout = 25 * time.Second

// Serve answers one call of a plugin. The result is Successful unless handle says otherwise.
func (c *Cluster) Serve(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext, handle func(*Call) error) (resourceplugin.ResourceResult, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if rollout.Status.Abort {
		ctx = ratelimit.ForAbort(ctx)
	}
	call := &Call{Cluster: c, ResourceContext: input, Ctx: ctx, Rollout: rollout, Now: time.Now()}
	call.Result.Phase = resourceplugin.PhaseSuccessful
	return call.finish(handle(call))
}

// keepCheckpoint copies the controller's checkpoint onto the workload, which may outlive the Rollout.
func (h *Held[T]) keepCheckpoint() error {
	if checkpoint, changed := h.call.CheckpointFor(h.Object); changed {
		return h.Annotate(api.CheckpointAnnotation, checkpoint, nil)
	}
	return nil
}

// PursueGoal is that of Call, for a built-in kind.
func (h *Held[T]) PursueGoal(history *History, outdated string, move func() error) error {
	return h.call.PursueGoal(h.plugin.driver.Kind().Name(), outdated, func(stable string) error { return h.saveStable(history, stable) }, move)
}

// WaitForController is that of Call, for a built-in kind.
func (h *Held[T]) WaitForController() { h.call.WaitForController(h.plugin.driver.Kind().Name()) }

// CheckKind refuses a reference that cannot be to the plugin's own kind.
func CheckKind(ref resourceplugin.WorkloadRef, kind string) error {
	if ref.FromTemplate {
		return nil
	}
	return CheckReference(ref, "apps/v1", kind, "the "+strings.ToLower(kind)+" plugin drives an")
}

func (p *Plugin[T]) run(call *Call) error {
	kind := p.driver.Kind()
	if err := CheckKind(call.Workload, kind.Name()); err != nil {
		return InvalidError{err}
	}
	call.Watch(kind.Named(call.Workload.Name))
	settings, problem := p.driver.Check(call.Rollout, call.ResourceContext)
	call.Settings = settings
	if problem != nil {
		call.Settings, problem = fallbackConfig(call.Config, call.LastValidConfig), InvalidError{problem}
	} else if call.Workload.FromTemplate && call.Rollout.Spec.Selector == nil {
		problem = Invalidf(`"spec.selector" is missing: give one that matches the labels of spec.template`)
	} else if call.NoLongerNamed {
		problem = ErrNoLongerNamed
	}

	held, source := Held[T]{call: call, plugin: p}, call.Source
	// An abort belongs to the template that is there when it is first seen, which the cache may not have yet.
	if status := call.Rollout.Status; status.Abort && status.AbortedAt == nil {
		source = source.Live()
	}
	// The workload's own controller writes its status just as a template arrives, so conflicts are common here.
	// Every attempt after the first reads from the API server.
	err := retry.RetryOnConflict(wait.Backoff{Steps: 5}, func() error {
		defer func() { source = source.Live() }()
		return held.findAndHold(source, problem)
	})
	// A workload that we hold is still reported, and can still go back, while its Rollout is invalid.
	if errors.As(err, new(InvalidError)) && held.hasHold {
		if !errors.Is(err, ErrNoLongerNamed) {
			call.Result.Invalid = err.Error()
		}
	} else if err != nil {
		return p.abandonIfInvalid(call, err)
	}
	if err := held.checkSize(); err != nil {
		return err
	}
	if held.mayBeAdoptingPods() {
		call.ReadLive()
	}
	facts := p.driver.Describe(held.Object)
	if err := cmp.Or(held.keepCheckpoint(), held.warnOfConflict(facts)); err != nil {
		return err
	}
	if call.Settings.BlueGreen != "" && call.Rollout.Spec.Strategy.BlueGreen == nil {
		call.Warn("FieldIgnored", "spec.resourcePlugin.config.blueGreen has no effect on a canary")
	}
	selector := facts.PodSelector().String()
	call.Watch(watch.RevisionPods.Matching(selector), watch.Revisions.Matching(selector), watch.Budgets.Matching(""))
	history, err := held.beginReport(facts)
	if err != nil {
		return err
	}
	err = p.driver.Drive(call, held, history)
	goalMet := err == nil && call.Goal != nil && call.Result.Phase == resourceplugin.PhaseSuccessful
	return cmp.Or(err, call.warnIfRefused("PodsNotRelabelled", held.mergeDuplicates(history, goalMet)))
}

// beginReport fills in the part of the report that needs no pod, and returns the workload's revisions.
func (h *Held[T]) beginReport(facts Facts) (*History, error) {
	h.call.Result.Workload = resourceplugin.WorkloadState{
		UID: string(h.Object.GetUID()), Generation: h.Object.GetGeneration(), Selector: facts.Selector, UnitsArePods: true, ObeysPermit: true,
	}
	history, err := h.call.LoadHistory(h.Object, facts)
	if err == nil {
		h.call.Result.Workload.Checkpoint = new(h.keptCheckpoint(history))
	}
	return history, err
}

// abandonIfInvalid keeps the pods of config.prePull from outlasting the workload. It returns the error that it is given.
func (p *Plugin[T]) abandonIfInvalid(call *Call, err error) error {
	if call.Settings.PrePull && errors.As(err, new(InvalidError)) {
		if failure := p.driver.RemovePullPods(call); failure != nil {
			call.Warn("PrePullPodNotRemoved", failure.Error())
		}
	}
	return err
}

// findAndHold finds or creates the workload and holds it. problem is what is wrong with the Rollout, if anything.
func (h *Held[T]) findAndHold(source watch.Source, problem error) error {
	call, kind := h.call, h.plugin.driver.Kind().Name()
	object, found, err := h.plugin.find(call, source)
	switch {
	case err != nil:
		return err
	case !found && problem != nil:
		return problem
	case !found && call.Workload.FromTemplate:
		return h.create()
	case !found:
		return Invalidf("%s %q was not found in namespace %q: create it or correct workloadRef.name", kind, call.Workload.Name, call.Rollout.Namespace)
	case object.GetDeletionTimestamp() != nil:
		return Invalidf("%s %q is being deleted: create it again or delete the Rollout", kind, call.Workload.Name)
	}
	h.Object = object
	if problem == nil && h.isRestored() {
		if err := h.ownAgain(); err != nil {
			return err
		}
	}
	if problem == nil {
		problem = cmp.Or(CheckOwner(call, kind, h.Object), h.checkSize())
	}
	if problem == nil || call.HoldsDespiteMistakes(h.Object) {
		if err := h.ensureHold(); err != nil {
			return err
		}
		h.hasHold = true
	}
	// An abort does not depend on the template, so it does not wait for a write of one that keeps failing.
	if problem == nil && call.Workload.FromTemplate && !call.Aborting {
		return h.followTemplate()
	}
	return problem
}

// find returns the newest copy of the workload that we know of. If the cache lacks it, the API server is asked.
func (p *Plugin[T]) find(call *Call, source watch.Source) (T, bool, error) {
	object, found, err := p.driver.Kind().Get(call.Ctx, source, call.Rollout.Namespace, call.Workload.Name)
	if found && source.Hub == nil && call.ReadsFromCache() {
		// Later calls must not go back to an older copy than this.
		p.writes.Record(object)
		return object, true, nil
	}
	if found {
		return p.writes.Newest(object), true, nil
	}
	if err != nil {
		return object, false, err
	}
	return p.driver.Kind().Get(call.Ctx, call.Source.Live(), call.Rollout.Namespace, call.Workload.Name)
}
