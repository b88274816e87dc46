package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/pluginreply"
)

const lastCallGrace = 2 * time.Second

var (
	errRefused = errors.New("the controller would refuse its reply")
	// errTemporary marks what the controller would answer by calling again.
	errTemporary = errors.New("it returned an error")
	// errNoRevision is no fault while it passes: a kind's controller takes a moment to give a template its revision.
	errNoRevision = errors.New("it had no Revision to report yet")
)

// version is one version of the template, such as v2, and the plugin's revision for it.
type version struct{ name, revision string }

// host stands in for the controller.
type host struct {
	Subject
	plugin       resourceplugin.ResourcePlugin
	state        resourceplugin.WorkloadState
	total        int32
	stable, next version
	// units are what the pods showed after the last call, if the Subject has pods.
	units units

	// maxCalls is how many passes one wait may take, and expired is closed when there is no time left for any.
	maxCalls int
	expired  <-chan struct{}
	log      func(line string)
}

func newHost(ctx context.Context, subject Subject) (*host, error) {
	if subject.New == nil || subject.Rollout == nil || subject.Edit == nil || subject.Count == nil {
		return nil, errors.New("the Subject is incomplete: set New, Rollout, Edit and Count")
	}
	subject.Rollout = subject.Rollout.DeepCopy()
	subject.Interval = cmp.Or(subject.Interval, 100*time.Millisecond)
	return &host{Subject: subject, maxCalls: math.MaxInt, expired: ctx.Done(), log: func(string) {}}, nil
}

// reconcile is the calls that the controller would make in one pass.
type reconcile func() (resourceplugin.ResourceResult, error)

type method func(resourceplugin.ResourcePlugin, *v1alpha1.Rollout, resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error)

func (h *host) restart() error {
	h.log("starting the plugin, with no Status")
	h.plugin, h.Context.Status = h.New(), nil
	var initErr error
	if err := h.contain(func() { initErr = h.plugin.Init() }); err != nil {
		return fmt.Errorf("in Init, %w", err)
	}
	if initErr != nil {
		return fmt.Errorf("its Init failed: %w", initErr)
	}
	return nil
}

// contain makes an error of a call that panics or hangs. The call may then still be running, so what it sets must not be read.
func (h *host) contain(call func()) error {
	ended := make(chan error, 1)
	go func() {
		err := errors.New("a call ended its goroutine, as t.FailNow does")
		defer func() { ended <- err }()
		err = panics.Catch(func() error { call(); return nil })
	}()
	select {
	case err := <-ended:
		return err
	case <-h.expired:
	}
	// A call that was merely under way ends now, and the wait that it is part of has the better reason.
	select {
	case err := <-ended:
		return err
	case <-time.After(lastCallGrace):
		return errors.New("a call had not returned when the time ran out: calls must return at once")
	}
}

func (h *host) call(method method, goal *resourceplugin.Goal) (resourceplugin.ResourceResult, error) {
	input := h.Context
	input.Goal, input.Status = goal, runtime.DeepCopyJSON(input.Status)
	var result resourceplugin.ResourceResult
	var err error
	if err := h.contain(func() { result, err = method(h.plugin, h.Rollout.DeepCopy(), input) }); err != nil {
		return resourceplugin.ResourceResult{}, err
	}
	if err != nil {
		return result, fmt.Errorf("%w: %w", errTemporary, err)
	}
	result, err = pluginreply.Accept(result)
	switch {
	case err != nil:
		return result, fmt.Errorf("%w: %w", errRefused, err)
	case result.Invalid != "":
		return result, fmt.Errorf("it says that the Rollout is invalid: %s", result.Invalid)
	case result.Phase == resourceplugin.PhaseFailed:
		return result, fmt.Errorf("it returned Failed: %s", result.Message)
	case result.Phase == resourceplugin.PhaseError:
		return result, fmt.Errorf("%w: %s", errTemporary, result.Message)
	}
	if goal != nil {
		h.Context.Status = result.Status
	}
	return result, nil
}

// observe makes a call that must report the workload.
func (h *host) observe(method method, goal *resourceplugin.Goal) (resourceplugin.ResourceResult, error) {
	result, err := h.call(method, goal)
	if err != nil {
		return result, err
	}
	h.state = result.Workload
	if h.state.Revision == "" {
		if h.total > 0 {
			return result, errNoRevision
		}
		return result, nil
	}
	for _, revision := range []string{h.state.Revision, h.Rollout.Status.StableRS} {
		if h.state.Group(revision).Revision != revision {
			return result, fmt.Errorf("%w: it has no group, not even an empty one, for revision %q", errRefused, revision)
		}
	}
	h.Rollout.Status.CurrentPodHash = h.state.Revision
	return result, nil
}

func (h *host) report() (resourceplugin.ResourceResult, error) {
	return h.observe(resourceplugin.ResourcePlugin.Run, nil)
}

func (h *host) terminate() (resourceplugin.ResourceResult, error) {
	return h.call(resourceplugin.ResourcePlugin.Terminate, nil)
}

// noCall is a pass while the controller is down.
func noCall() (resourceplugin.ResourceResult, error) { return resourceplugin.ResourceResult{}, nil }

func (h *host) run(goal resourceplugin.Goal) reconcile {
	return h.reportThen(resourceplugin.ResourcePlugin.Run, goal)
}

func (h *host) abort(goal resourceplugin.Goal) reconcile {
	return h.reportThen(resourceplugin.ResourcePlugin.Abort, goal)
}

func (h *host) reportThen(method method, goal resourceplugin.Goal) reconcile {
	return func() (resourceplugin.ResourceResult, error) {
		if result, err := h.report(); err != nil {
			return result, err
		}
		return h.observe(method, new(goal))
	}
}

func (h *host) goal(newUnits int32) resourceplugin.Goal {
	return resourceplugin.Goal{
		StableRevision: h.stable.revision, NewRevision: h.next.revision, StableUnits: h.total - newUnits, NewUnits: newUnits,
	}
}

// unfinished is for a goal that the plugin may not reach.
func unfinished(pass reconcile) reconcile {
	return func() (resourceplugin.ResourceResult, error) {
		result, err := pass()
		if err == nil && result.Phase != resourceplugin.PhaseRunning {
			err = fmt.Errorf("it returned %s, not Running", result.Phase)
		}
		return result, err
	}
}

func successful(result resourceplugin.ResourceResult) (bool, error) {
	return result.Phase == resourceplugin.PhaseSuccessful, nil
}
