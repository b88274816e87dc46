package forecast

import (
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// NextRevision stands for that of a template which has not been applied yet.
const NextRevision = "next"

// Input is all that a prediction starts from.
type Input struct {
	// Rollout has passed validation. It has no status if it has not been applied yet.
	Rollout *api.Rollout
	// Workloads are by name. They have the revisions that their templates ask for now.
	Workloads map[string]Workload
	// Changes has, by workload, the revision that its template is about to be changed to. With none, and no update
	// under way, every workload changes to NextRevision.
	Changes map[string]string
	// Restart asks for the plan of a restart instead.
	Restart bool
	// Leaders are the pods that are known to lead. RolesUnknown says that others may, too.
	Leaders      []string
	RolesUnknown bool
	Now          time.Time
}

// Workload is a copy of a workload in memory, with its plugin's planner. Each pod that is taken comes back at once, and
// is available.
type Workload interface {
	// Answer is the plugin's Run or Abort. It makes every move that the goal allows.
	Answer(rollout *v1alpha1.Rollout, goal *resourceplugin.Goal, aborting bool, now time.Time) (resourceplugin.ResourceResult, []Taken)
	// Units are those that exist and are not shutting down, apart from a preview's.
	Units() []Unit
	// ChangeTemplate has the template ask for another revision.
	ChangeTemplate(revision string)
	// FinishReplacements lets those that are under way, and are going well, end. It returns false if there is none.
	FinishReplacements() bool
	// Heal puts one kind of obstacle right, such as pods that are down. It returns false once there is none left.
	Heal() bool
	// Clone returns a copy that moves independently.
	Clone() Workload
}

// Unit is one pod of a Workload.
type Unit struct {
	// Name is unique, and Pod is the same unless the name is made up. Node is set for a daemon pod.
	Name, Pod, Node string
	// UID differs from that of any unit that it has replaced.
	UID     string
	Ready   bool
	Created time.Time
}

// Taken is a unit as it was, and the revision that it came back on.
type Taken struct {
	Unit
	To string
	// Obstacle is why the pre-flight check would have kept the unit, if it would.
	Obstacle string
}
