// Package resourceplugin is the contract between the Rollouts controller and a resource plugin.
//
// The controller owns steps, pauses, analysis and traffic. A plugin owns one kind of workload: it reports
// what is there and moves it toward a Goal. Calls return at once, may be repeated, run concurrently for
// different Rollouts, and must not depend on anything kept in memory.
//
// Fields are only ever added to these types, and each side ignores the ones it does not know.
package resourceplugin

import (
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// ResourcePlugin drives one kind of workload. A returned error means the same as PhaseError.
type ResourcePlugin interface {
	// Init runs once per process, before any other call.
	Init() error
	// Run takes one step toward the context's Goal and reports. With no Goal it sets a missing hold,
	// moves nothing and reports.
	Run(*v1alpha1.Rollout, ResourceContext) (ResourceResult, error)
	// Terminate removes what the plugin created and releases what it did not. The Rollout is being
	// deleted or now names another workload. A workload that is gone, or was never adopted, is Successful.
	// One that was made from the template is deleted only with the Rollout, and otherwise keeps running.
	Terminate(*v1alpha1.Rollout, ResourceContext) (ResourceResult, error)
	// Abort takes one step back to the Goal's stable revision and reports. It never edits the user's template.
	Abort(*v1alpha1.Rollout, ResourceContext) (ResourceResult, error)
}

// Phase says how far a call got.
type Phase = pluginapi.Phase

const (
	// PhaseRunning asks for another call on a watched change or after RequeueAfter.
	PhaseRunning Phase = "Running"
	// PhaseSuccessful says that the goal is met.
	PhaseSuccessful Phase = "Successful"
	// PhaseFailed says that the goal will never be met. The update is aborted.
	PhaseFailed Phase = "Failed"
	// PhaseError is a temporary fault. The call is repeated with back-off while the progress deadline runs.
	PhaseError Phase = "Error"
)

// ResourceContext is the input of a call.
type ResourceContext struct {
	// PluginName is spec.resourcePlugin.name.
	PluginName string `json:"pluginName"`
	// Config is spec.resourcePlugin.config. Whole numbers are int64 and other numbers float64.
	Config map[string]any `json:"config,omitempty"`
	// LastValidConfig is the Config with which the Rollout was last valid, if that is another. A plugin that refuses
	// Config may use it to go on reporting and aborting. If it gives no report, it is called with that one as Config.
	LastValidConfig map[string]any `json:"lastValidConfig,omitempty"`
	// Status is what an earlier call with a Goal returned. It may be lost at any time.
	Status map[string]any `json:"status,omitempty"`
	// Workload is in the Rollout's namespace.
	Workload WorkloadRef `json:"workload"`
	// NoLongerNamed says that the Rollout's spec names another workload or none, and that this one is still to be
	// looked after. Keep a hold that you have set, but do not take the workload on or create it.
	NoLongerNamed bool `json:"noLongerNamed,omitempty"`
	// Checkpoint is a short text that says where the update stands. A plugin may keep it on the workload, also in
	// Terminate, and report it. The update then survives the loss of the Rollout. Empty means that there is nothing
	// to keep, and nil that what is kept must stay as it is.
	Checkpoint *string `json:"checkpoint,omitempty"`
	// Goal is nil when the controller only wants a report.
	Goal *Goal `json:"goal,omitempty"`
}

// WorkloadRef names the workload.
type WorkloadRef struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name"`
	// FromTemplate asks the plugin to create and own the workload, from the Rollout's template, selector
	// and replicas. APIVersion and Kind are then empty, and Name is the Rollout's.
	FromTemplate bool `json:"fromTemplate,omitempty"`
}

// Goal is the state that the controller wants. When both revisions are the same, every unit belongs on it.
type Goal struct {
	StableRevision string `json:"stableRevision"`
	NewRevision    string `json:"newRevision"`
	// StableUnits and NewUnits add up to the workload's Total, unless SideBySide is set.
	StableUnits int32 `json:"stableUnits"`
	NewUnits    int32 `json:"newUnits"`
	// SideBySide keeps the whole workload on the stable revision and puts NewUnits in a temporary group.
	// Without it, a temporary group is removed once it is not Serving.
	SideBySide bool `json:"sideBySide,omitempty"`
	// Serving names the groups that carry traffic. A plugin never takes the last ready unit of one.
	Serving []string `json:"serving,omitempty"`
	// Paused forbids taking any further unit. What has been taken still comes back.
	Paused bool `json:"paused,omitempty"`
	// RestartAt asks for every unit created before it to be restarted, on the revision it belongs on.
	RestartAt *metav1.Time `json:"restartAt,omitempty"`
	// Permit, if set, says which ready units may be taken, and in what order.
	Permit *Permit `json:"permit,omitempty"`
}

// Fits reports whether the goal was made for this state. It was not if the workload has been edited or
// scaled since the last report; the plugin then moves nothing and returns PhaseRunning.
func (g Goal) Fits(state WorkloadState) bool {
	units := g.StableUnits
	if !g.SideBySide {
		units += g.NewUnits
	}
	return g.NewRevision == state.Revision && units == state.Total
}

// ResourceResult is the outcome of a call.
type ResourceResult struct {
	Phase Phase `json:"phase"`
	// Message says what is being waited for, naming the unit. Users see it in status.message.
	Message      string        `json:"message,omitempty"`
	RequeueAfter time.Duration `json:"requeueAfter,omitempty"`
	// Status is handed to later calls. At most 64 KiB as JSON.
	Status map[string]any `json:"status,omitempty"`
	// Workload is what is there now. Run and Abort fill it whenever the workload exists.
	Workload WorkloadState `json:"workload"`
	// Proposed answers a Goal that has a Permit. It lists the units that would be taken next, permitted or not.
	Proposed []Proposal `json:"proposed,omitempty"`
	// Watches are the objects whose changes call for another look. Every result repeats them.
	Watches  []Watch   `json:"watches,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	// Invalid says why the Rollout cannot work as written, and what to do. It becomes InvalidSpec.
	// The update then stands still, but Abort is still called. Fill in Workload too, if that can be done.
	Invalid string `json:"invalid,omitempty"`
}

// Watch selects objects in the Rollout's namespace, or cluster-wide if the kind has no namespace.
type Watch struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Name and Selector (in label selector syntax) each narrow the watch when set.
	Name     string `json:"name,omitempty"`
	Selector string `json:"selector,omitempty"`
}

// Warning becomes one event when it first appears.
type Warning struct {
	// Reason is one UpperCamelCase word.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Lasting also shows it as a condition, of type Reason, for as long as it is reported.
	Lasting bool `json:"lasting,omitempty"`
}

// ResourceStatus is an entry of a Rollout's resourcePluginStatus: one step that moved the workload.
type ResourceStatus = pluginapi.ResourceStatus
