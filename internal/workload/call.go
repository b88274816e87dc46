package workload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Call is one call of a plugin: its input, and its result as that is built up.
type Call struct {
	*Cluster
	resourceplugin.ResourceContext
	Ctx      context.Context
	Rollout  *v1alpha1.Rollout
	Settings Config
	Aborting bool
	Now      time.Time
	Result   resourceplugin.ResourceResult
}

// ReadLive has the rest of the call read from the API server.
func (c *Call) ReadLive() {
	live := *c.Cluster
	live.Source = c.Source.Live()
	c.Cluster = &live
}

// Wait makes the result Running.
func (c *Call) Wait(message string) {
	c.Result.Phase, c.Result.Message = resourceplugin.PhaseRunning, message
}

// WaitForController makes the call wait for the workload's own controller to see its latest spec.
func (c *Call) WaitForController(kind string) {
	c.Wait(fmt.Sprintf("waiting for the %[1]s controller to observe %[1]s %[2]s", kind, c.Workload.Name))
}

// PursueGoal saves the stable revision and calls move, if the call has a goal that applies to the workload as it
// has just been reported. If the goal was made from an older report, the call waits with the message outdated.
func (c *Call) PursueGoal(kind, outdated string, save func(stable string) error, move func() error) error {
	state, goal := c.Result.Workload, c.Goal
	switch {
	case state.Revision == "":
		c.WaitForController(kind)
		return nil
	case goal == nil, c.Result.Invalid != "" && api.MovesForward(goal):
		return nil
	case !goal.Fits(state):
		c.Wait(outdated)
		return nil
	case goal.StableRevision != goal.NewRevision:
		if err := save(goal.StableRevision); err != nil {
			return err
		}
	}
	return move()
}

// LookAgainIn asks for another call no later than this. Zero asks for nothing.
func (c *Call) LookAgainIn(delay time.Duration) {
	if delay > 0 && (c.Result.RequeueAfter == 0 || delay < c.Result.RequeueAfter) {
		c.Result.RequeueAfter = delay
	}
}

// Warn adds a warning to the result.
func (c *Call) Warn(reason, message string) {
	c.Result.Warnings = append(c.Result.Warnings, resourceplugin.Warning{Reason: reason, Message: message})
}

// WarnLasting adds a warning that the Rollout shows as a condition for as long as calls repeat it.
func (c *Call) WarnLasting(reason, message string) {
	c.Result.Warnings = append(c.Result.Warnings, resourceplugin.Warning{Reason: reason, Message: message, Lasting: true})
}

// Watch adds watches to the result.
func (c *Call) Watch(watches ...resourceplugin.Watch) {
	c.Result.Watches = append(c.Result.Watches, watches...)
}

// Owner returns the references that make the Rollout the controller of something we create.
func (c *Call) Owner() []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(c.Rollout, v1alpha1.SchemeGroupVersion.WithKind("Rollout"))}
}

// OwnLabels returns the labels of something we create.
func (c *Call) OwnLabels() labels.Set { return labels.Set{api.OwnerLabel: string(c.Rollout.UID)} }

// Once runs a write unless it has lately succeeded, so that a lagging cache does not repeat it.
func (c *Call) Once(key string, write func() error) error {
	const remembered = 5 * time.Second
	key = string(c.Rollout.UID) + "/" + key
	if _, done := c.done.Get(key); done {
		c.LookAgainIn(remembered)
		return nil
	}
	if err := write(); err != nil {
		return err
	}
	c.done.Set(key, true, remembered)
	return nil
}

// DeleteOnce deletes this very object with a typed client's Delete, and never a later one of its name.
func (c *Call) DeleteOnce(object metav1.Object, send func(context.Context, string, metav1.DeleteOptions) error, options metav1.DeleteOptions) error {
	options.Preconditions = metav1.NewUIDPreconditions(string(object.GetUID()))
	return c.Once("delete/"+string(object.GetUID()), func() error { return IgnoreNotFound(send(c.Ctx, object.GetName(), options)) })
}

// Remember keeps a value about the workload for a while. It may be lost at any time, so it must only save requests.
func (c *Call) Remember(key, value string, duration time.Duration) {
	c.done.Set(c.memoryKey(key), value, duration)
}

// Recall returns what Remember was given, and whether it is still known.
func (c *Call) Recall(key string) (string, bool) {
	value, known := c.done.Get(c.memoryKey(key))
	text, _ := value.(string)
	return text, known
}

func (c *Call) memoryKey(key string) string {
	return "memory/" + string(c.Rollout.UID) + "/" + c.Workload.Name + "/" + key
}

// InvalidError is a reason why the Rollout cannot work as written.
type InvalidError struct{ error }

// Invalidf returns an InvalidError.
func Invalidf(format string, args ...any) error { return InvalidError{fmt.Errorf(format, args...)} }

// finish folds the error that ended the call into its result.
func (c *Call) finish(err error) (resourceplugin.ResourceResult, error) {
	var invalid InvalidError
	var blocked budgetError
	switch {
	case err == nil:
	case errors.As(err, &invalid):
		c.Wait("")
		c.Result.Invalid = invalid.Error()
	case errors.As(err, &blocked):
		c.Wait(blocked.Error())
		c.LookAgainIn(2 * time.Second)
	// A conflict before the workload was reported stays an error: an empty report would read as a workload with no pods.
	case (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)) && c.Result.Workload.UID != "":
		c.Wait("waiting to see a concurrent change to the workload")
		c.LookAgainIn(250 * time.Millisecond)
	default:
		c.Result.Phase, c.Result.Message = resourceplugin.PhaseError, err.Error()
	}
	return c.Result, nil
}

// WorkloadKey identifies the call's workload in a label's value, also once it has been created again.
func (c *Call) WorkloadKey(kind string) string {
	return api.Digest([]byte(kind + "/" + c.Workload.Name))
}

// NameFor returns a valid name, of at most 63 characters, that begins like the given one and ends in the suffix.
func NameFor(name, suffix string) string {
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength-len(suffix)-1)], ".-") + "-" + suffix
}
