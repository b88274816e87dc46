// Package forecast has the values of `plan`: what an update is predicted to do, and the copies of its workloads on
// which the controller's decisions are rehearsed to find that out. The JSON of Plan is the command's output.
package forecast

// Subject says what a Plan is for.
type Subject string

// The subjects of a Plan.
const (
	// NextChange is a change of the template that has not been made yet.
	NextChange Subject = "NextChange"
	// Update is the rest of the update that is under way, or that the template already asks for.
	Update Subject = "Update"
	// Retry is an aborted update, once it is retried.
	Retry Subject = "Retry"
	// Restart is a restart of every pod.
	Restart Subject = "Restart"
)

// Plan is what would happen if every new pod became available, and every check and analysis passed.
type Plan struct {
	Rollout   string  `json:"rollout"`
	Namespace string  `json:"namespace"`
	Subject   Subject `json:"subject"`
	// Status is the Rollout's present phase and message, if it has been applied.
	Status string `json:"status,omitempty"`
	// Provisional says why the pods may go in another order, if they may.
	Provisional string `json:"provisional,omitempty"`
	// Blockers are what would stop the update, as things are now. The steps assume that each is put right.
	Blockers []Blocker `json:"blockers"`
	Warnings []string  `json:"warnings"`
	// Checks, Before and After name what the application block asks and tells around each healthy pod.
	Checks []string `json:"checks"`
	Before []string `json:"before"`
	After  []string `json:"after"`
	// AbortNow is nil unless an update is under way. If that is aborted, it is what the abort has left to do.
	AbortNow *Abort `json:"abortNow,omitempty"`
	// Steps begin with the present one. They end early at a blocker that the rehearsal cannot get past.
	Steps []Step `json:"steps"`
}

// Blocker is a reason why nothing more would happen.
type Blocker struct {
	// Step is the Name of the step that it stops, or empty if it stops the update as a whole.
	Step    string `json:"step,omitempty"`
	Message string `json:"message"`
}

// Step is a canary step, what follows the last of those, a blue-green stage, or a move that takes no steps.
type Step struct {
	// Index is a canary step's, counted from 0 as in status.currentStepIndex.
	Index *int32 `json:"index,omitempty"`
	// Name is how the text output heads the step.
	Name  string `json:"name"`
	Moves []Move `json:"moves"`
	// NewUnits of TotalUnits are on the new revision at the step's end. PreviewUnits are beside those, in a temporary set.
	// Of a list, only the members whose template has changed count.
	NewUnits     int32 `json:"newUnits"`
	TotalUnits   int32 `json:"totalUnits"`
	PreviewUnits int32 `json:"previewUnits,omitempty"`
	// Traffic is where requests go at the step's end, or nil if the strategy names no Service or router.
	Traffic *Traffic `json:"traffic,omitempty"`
	// Abort is what an abort at the step's end would do. It is nil where there is no update to abort.
	Abort *Abort `json:"abort,omitempty"`
}

// Side is one of the two revisions of an update.
type Side string

// The sides.
const (
	Stable Side = "stable"
	New    Side = "new"
)

// Move is the taking of one unit.
type Move struct {
	Workload string `json:"workload"`
	// Pod is empty for a daemon pod that does not exist yet, and for the units of a third party's plugin.
	Pod string `json:"pod,omitempty"`
	// Node is set for a daemon pod.
	Node string `json:"node,omitempty"`
	To   Side   `json:"to"`
	// Broken pods are not ready, and so are replaced out of turn.
	Broken bool `json:"broken,omitempty"`
	Leader bool `json:"leader,omitempty"`
	// HandsOver says that the leader steps down first. Successor is empty for a daemon pod that does not exist yet.
	HandsOver bool   `json:"handsOver,omitempty"`
	Successor string `json:"successor,omitempty"`
	// Provisional says that the roles are not known at this point, so that another pod may go in this one's place.
	Provisional bool `json:"provisional,omitempty"`
}

// Traffic is where requests go.
type Traffic struct {
	// Weight is the new revision's, if there is a router.
	Weight   *int32    `json:"weight,omitempty"`
	Services []Service `json:"services"`
	// Routes names the header and mirror routes in force.
	Routes []string `json:"routes"`
}

// Service is one that the strategy narrows to a revision.
type Service struct {
	Name    string `json:"name"`
	Selects Side   `json:"selects"`
}

// Abort is what an abort would do.
type Abort struct {
	Moves []Move `json:"moves"`
	// OneWay says that pods stay on the new revision.
	OneWay   bool     `json:"oneWay,omitempty"`
	Traffic  *Traffic `json:"traffic,omitempty"`
	Blockers []string `json:"blockers"`
}
