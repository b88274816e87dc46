package live

import (
	"context"
	"fmt"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	rolloututil "github.com/argoproj/argo-rollouts/utils/rollout"
)

// Verdict is a phase and its message.
type Verdict struct {
	Phase   v1alpha1.RolloutPhase
	Message string
}

func (v Verdict) String() string {
	if v.Message == "" {
		return string(v.Phase)
	}
	return fmt.Sprintf("%s - %s", v.Phase, v.Message)
}

// Final is true of Healthy and Degraded.
func (v Verdict) Final() bool {
	return v.Phase == v1alpha1.RolloutPhaseHealthy || v.Phase == v1alpha1.RolloutPhaseDegraded
}

func progressing(format string, args ...any) Verdict {
	return Verdict{v1alpha1.RolloutPhaseProgressing, fmt.Sprintf(format, args...)}
}

// Verdict asks the API server and no cache, because a change made just before must count.
func (c *Client) Verdict(ctx context.Context, namespace, name string) (Verdict, error) {
	rollout, err := c.Rollout(ctx, namespace, name)
	if err != nil {
		return Verdict{}, err
	}
	members, err := c.Reader(namespace).readMembers(ctx, rollout)
	if err != nil {
		return Verdict{}, fmt.Errorf("reading the workload, to tell whether the Rollout's status is current: %w", err)
	}
	return (&Snapshot{Rollout: rollout, Members: members}).Verdict(), nil
}

// Verdict is the Rollout's phase, unless that is about an earlier state of one of its workloads.
func (s *Snapshot) Verdict() Verdict {
	if s.Rollout.Status.Phase == "" {
		return progressing("waiting for the controller to see the Rollout")
	}
	var stated Verdict
	stated.Phase, stated.Message = rolloututil.GetRolloutPhase(s.Rollout.Rollout)
	// The controller does not look at the workload of an invalid Rollout, so waiting for that would never end.
	invalid := conditions.GetRolloutCondition(s.Rollout.Status, v1alpha1.InvalidSpec) != nil
	if invalid || stated.Phase == v1alpha1.RolloutPhaseProgressing || IsOrdinary(s.Rollout) {
		return stated
	}
	for _, m := range s.Members {
		if verdict := m.judge(stated); verdict != stated {
			return verdict
		}
	}
	return stated
}

// judge returns the stated verdict if the controller gave it for the workload as it is now.
func (m *Member) judge(stated Verdict) Verdict {
	isDegraded := stated.Phase == v1alpha1.RolloutPhaseDegraded
	observed, adopted := m.observedGeneration(), m.View.PluginStatus.WorkloadUID
	switch {
	case m.Unreadable != nil, m.NotAdopted, observed == 0 && (!m.BuiltIn || isDegraded), m.Workload == nil && isDegraded:
		return stated
	case m.Workload == nil:
		return progressing("waiting for %s, which does not exist", m.Target)
	// Another plugin's UID need not be the object's.
	case m.BuiltIn && adopted != "" && adopted != string(m.Workload.GetUID()):
		return progressing("waiting for the controller to see that %s was created again", m.Target)
	case observed < m.Workload.GetGeneration():
		return progressing("waiting for the controller to see the latest change to %s", m.Target)
	}
	return stated
}

// observedGeneration is the workload's generation that the Rollout's status is about, or 0.
func (m *Member) observedGeneration() int64 {
	observed, _ := strconv.ParseInt(m.View.Status.WorkloadObservedGeneration, 10, 64)
	return observed
}
