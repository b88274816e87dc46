package decide

// This file keeps an update where it is while a unit on the new revision is unsteady: it has crashed, and has not
// stayed ready for long enough since. The plugin judges that, and lists such units in its report.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func unsteadyUnits(s state) (units []resourceplugin.UnsteadyUnit) {
	for _, group := range s.Workload.Groups {
		if s.Advancing() && group.Revision == s.New {
			units = append(units, group.Unsteady...)
		}
	}
	return units
}

func newUnitsAreSteady(s state) *pass.Wait {
	return waitIf(len(unsteadyUnits(s)) > 0, pass.GateCrash, "waiting for the new revision to stay ready")
}

// isRecovering is true while the update waits for units that have each crashed only once.
func isRecovering(s state) bool {
	units := unsteadyUnits(s)
	return len(units) > 0 && !slices.ContainsFunc(units, func(unit resourceplugin.UnsteadyUnit) bool { return !unit.Recovering })
}

// describeCrashes names the unsteady unit that has restarted most, or is empty.
func describeCrashes(s state) string {
	units := unsteadyUnits(s)
	if len(units) == 0 {
		return ""
	}
	worst := slices.MaxFunc(units, func(a, b resourceplugin.UnsteadyUnit) int {
		return cmp.Or(cmp.Compare(a.Restarts, b.Restarts), cmp.Compare(a.Name, b.Name))
	})
	restarts := fmt.Sprintf("%d restarts", worst.Restarts)
	if worst.Restarts == 1 {
		restarts = "1 restart"
	}
	if len(units) > 1 {
		return fmt.Sprintf("%.253s (%s) and %d more have crashed", worst.Name, restarts, len(units)-1)
	}
	return fmt.Sprintf("%.253s has crashed (%s)", worst.Name, restarts)
}

// isStuckInTimedPause is true when an unsteady unit or the application keeps a pause from ending by itself. No one is
// expected to look at such a pause, so the progress deadline has to run.
func isStuckInTimedPause(s state) bool {
	needsPromote := func(pause v1alpha1.PauseCondition) bool { return !isTimed(s, pause.Reason) }
	return len(s.Pauses) > 0 && !slices.ContainsFunc(s.Pauses, needsPromote) && (len(unsteadyUnits(s)) > 0 || firstWait(s).ForApplication)
}

func isTimed(s state, reason v1alpha1.PauseReason) bool {
	switch blueGreen, step := s.Rollout.Spec.Strategy.BlueGreen, s.currentStep(); reason {
	case v1alpha1.PauseReasonCanaryPauseStep:
		return step.Pause != nil && step.Pause.Duration != nil
	case v1alpha1.PauseReasonBlueGreenPause:
		return blueGreen != nil && ptr.Deref(blueGreen.AutoPromotionEnabled, true)
	}
	return false
}
