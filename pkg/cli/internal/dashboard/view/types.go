// Package view works out what the dashboard shows. Its functions are pure, and its types are the JSON that the page
// gets: page/types.d.ts is generated from them.
package view

import "time"

// List is every Rollout that the user may see.
type List struct {
	Rollouts []Summary `json:"rollouts,omitempty"`
	// Note says why some may be missing.
	Note string `json:"note,omitempty"`
}

// Summary is a Rollout in one row.
type Summary struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Workload  string    `json:"workload"`
	Strategy  string    `json:"strategy"`
	Situation Situation `json:"situation"`
	// Step counts from 1, and is 0 outside the steps.
	Step    int   `json:"step"`
	Steps   int   `json:"steps"`
	Desired int32 `json:"desired"`
	Ready   int32 `json:"ready"`
	// Updated is how many are on a revision that is not yet the stable one.
	Updated int32 `json:"updated"`
}

// Situation says what a Rollout is waiting for, and what the user can do about it.
type Situation struct {
	State       State  `json:"state"`
	Waiting     string `json:"waiting"`
	Advice      string `json:"advice"`
	NeedsPerson bool   `json:"needsPerson"`
	// Until is when a timed pause ends.
	Until time.Time `json:"until,omitzero"`
	// Suggested are the actions that the advice names, if a person is needed.
	Suggested []Action `json:"suggested,omitempty"`
}

// State is a Rollout's phase, with an abort told apart from other trouble.
type State string

// The states of a Rollout.
const (
	Healthy     State = "Healthy"
	Progressing State = "Progressing"
	Paused      State = "Paused"
	Aborted     State = "Aborted"
	Degraded    State = "Degraded"
)

// Detail is a Rollout's page.
type Detail struct {
	Summary    Summary     `json:"summary"`
	Offers     []Offer     `json:"offers,omitempty"`
	Steps      []Step      `json:"steps,omitempty"`
	Pods       []Pod       `json:"pods,omitempty"`
	Containers []Container `json:"containers,omitempty"`
	Changes    []Change    `json:"changes,omitempty"`
	Traffic    Traffic     `json:"traffic"`
	Checks     []Check     `json:"checks,omitempty"`
	Budgets    []Budget    `json:"budgets,omitempty"`
	Warnings   []Warning   `json:"warnings,omitempty"`
	Analyses   []Analysis  `json:"analyses,omitempty"`
	Events     []Event     `json:"events,omitempty"`
	Revisions  []Revision  `json:"revisions,omitempty"`
	// Gaps say what could not be read, by the part of the page that lacks it.
	Gaps Gaps `json:"gaps"`
}

// Gaps has the reason for each part that could not be read.
type Gaps struct {
	Pods     string `json:"pods,omitempty"`
	Changes  string `json:"changes,omitempty"`
	Zones    string `json:"zones,omitempty"`
	Budgets  string `json:"budgets,omitempty"`
	Analyses string `json:"analyses,omitempty"`
	Events   string `json:"events,omitempty"`
}

// Step is a canary step, or a stage of a blue-green update.
type Step struct {
	Title  string `json:"title"`
	Detail string `json:"detail,omitempty"`
	Mark   Mark   `json:"mark"`
}

// Mark says how a step, a check or an analysis stands.
type Mark string

// The marks.
const (
	Pending Mark = "pending"
	Running Mark = "running"
	Waiting Mark = "waiting"
	Passed  Mark = "passed"
	Failed  Mark = "failed"
)

// Pod is a tile.
type Pod struct {
	Name   string `json:"name"`
	Member string `json:"member,omitempty"`
	// Unit is the name of the unit that has the pod, unless that is the pod's own.
	Unit     string `json:"unit,omitempty"`
	Node     string `json:"node,omitempty"`
	Zone     string `json:"zone,omitempty"`
	Revision int64  `json:"revision"`
	Side     Side   `json:"side"`
	Health   Health `json:"health"`
	// Status is the reason for the health, such as CrashLoopBackOff.
	Status   string    `json:"status"`
	Restarts int32     `json:"restarts,omitempty"`
	Role     string    `json:"role,omitempty"`
	Turn     string    `json:"turn,omitempty"`
	Preview  bool      `json:"preview,omitempty"`
	Images   []string  `json:"images,omitempty"`
	Created  time.Time `json:"created"`
}

// Side is the part that a revision plays in the update.
type Side string

// The sides.
const (
	Stable Side = "stable"
	New    Side = "new"
	Old    Side = "old"
)

// Health sums up a pod's status.
type Health string

// The healths.
const (
	Ready    Health = "ready"
	Unready  Health = "unready"
	Stopping Health = "stopping"
	Failing  Health = "failing"
)

// Container is one of the current template's.
type Container struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

// Change is the difference between two templates of one workload.
type Change struct {
	Member string `json:"member"`
	// Lines start with "+", "-" or a space, as in a unified diff. An empty one stands for lines that are left out.
	Lines []string `json:"lines,omitempty"`
}

// Traffic is the new revision's share of the requests.
type Traffic struct {
	Percent     float64   `json:"percent"`
	Explanation string    `json:"explanation"`
	Services    []Service `json:"services,omitempty"`
}

// Service is one that the strategy names.
type Service struct {
	Name string `json:"name"`
	Role string `json:"role"`
}

// Check is a call of the application block.
type Check struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
	Mark   Mark   `json:"mark"`
}

// Budget is a PodDisruptionBudget that covers some of the pods.
type Budget struct {
	Name    string `json:"name"`
	Allowed int32  `json:"allowed"`
	Healthy int32  `json:"healthy"`
	Needed  int32  `json:"needed"`
}

// Warning is a condition that lasts.
type Warning struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Analysis is an AnalysisRun.
type Analysis struct {
	Name    string    `json:"name"`
	Phase   string    `json:"phase"`
	Mark    Mark      `json:"mark"`
	Message string    `json:"message,omitempty"`
	Created time.Time `json:"created"`
	Metrics []Metric  `json:"metrics,omitempty"`
}

// Metric is one plot.
type Metric struct {
	Name      string `json:"name"`
	Condition string `json:"condition,omitempty"`
	// Limit is the number that the condition compares with, if it is that simple.
	Limit        *float64      `json:"limit,omitempty"`
	Measurements []Measurement `json:"measurements,omitempty"`
}

// Measurement is a point of a plot.
type Measurement struct {
	At    time.Time `json:"at"`
	Phase string    `json:"phase"`
	Mark  Mark      `json:"mark"`
	Text  string    `json:"text"`
	// Value is nil if the text is not one number.
	Value *float64 `json:"value,omitempty"`
}

// Event is a Kubernetes event.
type Event struct {
	At      time.Time `json:"at"`
	Warning bool      `json:"warning,omitempty"`
	Object  string    `json:"object"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Count   int32     `json:"count,omitempty"`
}

// Revision is a row of the history.
type Revision struct {
	Number  int64     `json:"number"`
	Side    Side      `json:"side"`
	Images  []string  `json:"images,omitempty"`
	Pods    int       `json:"pods"`
	Created time.Time `json:"created,omitzero"`
	// Restorable is true if undo can go to it.
	Restorable bool `json:"restorable,omitempty"`
}

// Action is something that the user can do to a Rollout.
type Action string

// The actions. Each is a command of the CLI.
const (
	Promote     Action = "promote"
	PromoteFull Action = "promote-full"
	Abort       Action = "abort"
	Retry       Action = "retry"
	Pause       Action = "pause"
	Restart     Action = "restart"
	SetImage    Action = "set-image"
	Undo        Action = "undo"
)

// Offer is an action's button.
type Offer struct {
	Action Action `json:"action"`
	// Refusal says why the action makes no sense now.
	Refusal string `json:"refusal,omitempty"`
}

// Request asks for an action, or for its preview.
type Request struct {
	Action    Action `json:"action"`
	Container string `json:"container,omitempty"`
	Image     string `json:"image,omitempty"`
	Revision  int64  `json:"revision,omitempty"`
	// Position is that of the preview which the user has confirmed.
	Position string `json:"position,omitempty"`
}

// Preview says what an action will do.
type Preview struct {
	// Position identifies where the Rollout stood when this was worked out.
	Position string   `json:"position"`
	Effect   string   `json:"effect"`
	Moves    []Move   `json:"moves,omitempty"`
	Cautions []string `json:"cautions,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
	Command  string   `json:"command"`
}

// Move is the pods that go together, in their order.
type Move struct {
	Title string   `json:"title"`
	Pods  []string `json:"pods,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Outcome is what the command printed.
type Outcome struct {
	Message string `json:"message"`
}

// Problem is an error in plain words.
type Problem struct {
	Kind    ProblemKind `json:"kind"`
	Message string      `json:"message"`
}

// ProblemKind tells the page what to offer.
type ProblemKind string

// The kinds of problem.
const (
	Unreachable ProblemKind = "unreachable"
	Missing     ProblemKind = "missing"
	Forbidden   ProblemKind = "forbidden"
	MovedOn     ProblemKind = "moved-on"
	Refused     ProblemKind = "refused"
)

func (p *Problem) Error() string { return p.Message }
