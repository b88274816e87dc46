package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/decide"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/stepplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/traffic"
)

// invalidError is a plugin's reason why the Rollout cannot work as written.
type invalidError struct{ error }

// act carries out a decision, and decides again on what came of it. The fault is the first that it met.
func (p *pass) act(plugin caller, in decide.Input, decision decide.Decision) (decide.Decision, error) {
	if decision.Goal == nil {
		return decision, nil
	}
	labelFault, routeFault := p.moveTraffic(&decision)
	goal := *decision.Goal
	if routeFault != nil && !decision.Abort {
		// Pods never run ahead of the traffic. An abort goes on, since the goal protects every side that may have some.
		goal.Paused = true
	}
	var runFault error
	if routeFault == nil {
		runFault = p.startRuns(&decision, &in)
	}
	stepFault := stepplugin.Drive(&decision, p.workload)
	if stepFault != nil {
		p.emit(p.rollout, []decide.Event{{Warning: true, Reason: conditions.RolloutReconciliationErrorReason, Message: fmt.Sprintf(conditions.RolloutReconciliationErrorMessage, stepFault)}})
	}

	method := plugin.plugin.Run
	if decision.Abort {
		method = plugin.plugin.Abort
	}
	reply := plugin.call(method, decision.Rollout, &goal)
	if reply.Invalid != "" {
		return decision, invalidError{errors.New(reply.Invalid)}
	}
	if reply.hasWorkload() {
		p.workload = reply.Workload
	}
	p.goalHolds = reply.Phase == resourceplugin.PhaseSuccessful
	fault := cmp.Or(routeFault, reply.fault, runFault, stepFault, labelFault)

	in.Rollout, in.Now = decision.Rollout, time.Now()
	in.Outcome = &decide.Outcome{Goal: goal, Phase: reply.Phase, Message: reply.Message, Status: reply.Status}
	for _, warning := range reply.Warnings {
		if !slices.Contains(in.Warnings, warning) {
			in.Warnings = append(in.Warnings, warning)
		}
	}
	if fault != nil && !apierrors.IsConflict(fault) && !errors.Is(fault, errWaiting) {
		in.Trouble = fault.Error()
	}
	next := decide.Decide(in)
	next.Events, next.After = slices.Concat(decision.Events, next.Events), decide.Sooner(decision.After, next.After)
	return next, fault
}

// moveTraffic labels the pods first, because a mesh may select on those labels.
func (p *pass) moveTraffic(decision *decide.Decision) (labelFault, routeFault error) {
	complete, labelFault := p.memory.labeller.Mark(p.ctx, p.rollout, p.workload, decision.PodMetadata)
	if !complete && labelFault == nil {
		p.comeBackIn(atOnce)
	}
	if !complete && traffic.SelectsOnHash(p.rollout.Rollout) {
		return labelFault, cmp.Or(labelFault, errWaiting)
	}
	routeFault = p.memory.router.Apply(p.ctx, decision, p.workload)
	if errors.As(routeFault, new(traffic.RouterError)) && !isRoutine(routeFault) {
		p.emit(p.rollout, []decide.Event{{Warning: true, Reason: "TrafficRoutingError", Message: routeFault.Error()}})
	}
	return labelFault, routeFault
}

// startRuns names what it starts in the decision's status, and adds it to what has been observed. A name that is
// stored but has no object yet is a reservation.
func (p *pass) startRuns(decision *decide.Decision, in *decide.Input) error {
	status := &decision.Rollout.Status
	for _, kind := range decision.StartRuns {
		var reserved string
		if stored := *kind.Slot(&p.rollout.Status); stored != nil {
			if _, exists := in.Runs[stored.Name]; !exists {
				reserved = stored.Name
			}
		}
		name, run, err := p.Analyses.Start(p.ctx, standin.Rollout(decision.Rollout, p.workload), kind, reserved)
		if name != "" {
			in.Runs[name], *kind.Slot(status) = run, &v1alpha1.RolloutAnalysisRunStatus{Name: name, Status: v1alpha1.AnalysisPhasePending}
		}
		if err != nil {
			return err
		}
		if name != reserved {
			p.comeBackIn(atOnce)
		}
	}
	if decision.StartExperiment {
		return p.startExperiment(decision, in)
	}
	return nil
}

func (p *pass) startExperiment(decision *decide.Decision, in *decide.Input) error {
	var reserved string
	if in.Experiment == nil {
		reserved = p.rollout.Status.Canary.CurrentExperiment
	}
	name, experiment, err := p.Experiments.Start(p.ctx, decision.Rollout, p.workload, reserved)
	if name != "" {
		in.Experiment, decision.Rollout.Status.Canary.CurrentExperiment = experiment, name
	}
	switch {
	case err != nil:
	case name == reserved:
		decision.Events = append(decision.Events, decide.Event{Reason: "ExperimentCreated", Message: "Started Experiment " + name})
	default:
		p.comeBackIn(atOnce)
	}
	return err
}
