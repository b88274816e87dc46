package pass

// Gate names a kind of wait. It is a label of a metric, so the values must not change.
type Gate string

const (
	// GateUser is a pause that only the user can end.
	GateUser Gate = "User"
	// GateTimer is a pause with a duration, or scaleDownDelaySeconds.
	GateTimer Gate = "Timer"
	// GatePods is for pods to be replaced, or to become available.
	GatePods Gate = "Pods"
	// GateCrash is for a new pod to stay ready after a crash.
	GateCrash Gate = "Crash"
	// GateTraffic is for a Service, a router or a load balancer.
	GateTraffic Gate = "Traffic"
	// GateAnalysis is for an AnalysisRun or an Experiment.
	GateAnalysis Gate = "Analysis"
	// GateStepPlugin is for a step plugin.
	GateStepPlugin Gate = "StepPlugin"
	// GateApplication is for a check, a handover or an action of the application block.
	GateApplication Gate = "Application"
	// GatePlugin is for the resource plugin's report.
	GatePlugin Gate = "Plugin"
	// GateInvalidSpec is for the Rollout to be corrected.
	GateInvalidSpec Gate = "InvalidSpec"
	// GateRollback is for the pods of an aborted update to be back.
	GateRollback Gate = "Rollback"
	// GateRelease is for the workload of a deleted Rollout to be released.
	GateRelease Gate = "Release"
)
