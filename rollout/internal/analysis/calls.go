package analysis

// This file runs the analyses of spec.resourcePlugin.application. There is one for each pod, so the status does not
// name them. Each run's name follows from its call instead, and it exists for as long as passes ask for that call.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	analysisutil "github.com/argoproj/argo-rollouts/utils/analysis"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/standin"
)

const (
	// callAnnotation has the run's pass.CallID as JSON.
	callAnnotation = "resourceplugin.argoproj.io/application-call"
	// rerunDelay is how long a run that has ended stays on show before it is run again.
	rerunDelay = 10 * time.Second
	// mostWrites keeps a pass over a large workload short.
	mostWrites = 20
)

func isCall(run *v1alpha1.AnalysisRun) bool { return run.Annotations[callAnnotation] != "" }

// callNamer names runs. An edit of the block changes every name, so that no answer to an earlier question counts.
func callNamer(rollout *api.Rollout, spec *pluginapi.Application) func(pass.CallID) string {
	text, _ := json.Marshal(spec)
	stem := strings.TrimRight(fmt.Sprintf("%.40s", rollout.Name), ".-")
	return func(id pass.CallID) string {
		return fmt.Sprintf("%s-call-%.6x", stem, sha256.Sum256(fmt.Append(nil, rollout.UID, id, string(text))))
	}
}

// Readings returns what has come of the application's analyses.
func (r *Runner) Readings(rollout *api.Rollout, spec *pluginapi.Application) map[pass.CallID]pass.Reading {
	readings, nameOf := map[pass.CallID]pass.Reading{}, callNamer(rollout, spec)
	for name, run := range r.Runs.By(rollout) {
		var id pass.CallID
		if json.Unmarshal([]byte(run.Annotations[callAnnotation]), &id) == nil && name == nameOf(id) {
			readings[id] = readingOf(run)
		}
	}
	return readings
}

// readingOf leaves out the run's message, which may quote a reply.
func readingOf(run *v1alpha1.AnalysisRun) pass.Reading {
	ended := fmt.Sprintf("AnalysisRun %s ended as %s", run.Name, run.Status.Phase)
	switch phase := run.Status.Phase; {
	case !phase.Completed():
		return pass.Reading{Problem: "AnalysisRun " + run.Name + " is running"}
	case run.Spec.Terminate:
		// Upstream calls such a run Successful.
		return pass.Reading{Verdict: pass.Unreadable, Problem: "AnalysisRun " + run.Name + " was terminated"}
	case phase == v1alpha1.AnalysisPhaseSuccessful:
		return pass.Reading{Verdict: pass.Passed, PassedSince: run.CreationTimestamp.Time}
	case phase == v1alpha1.AnalysisPhaseFailed:
		return pass.Reading{Verdict: pass.Failed, Problem: ended}
	}
	return pass.Reading{Verdict: pass.Unreadable, Problem: ended}
}

func isDueAgain(call pass.Call, run *v1alpha1.AnalysisRun) bool {
	verdict := readingOf(run).Verdict
	hasAnswered := verdict == pass.Passed || (verdict == pass.Failed && call.Purpose == pass.AsksRole)
	endedAt := ptr.Deref(run.Status.CompletedAt, run.CreationTimestamp)
	return verdict != pass.Unanswered && (!hasAnswered || call.Recurs) && time.Since(endedAt.Time) > rerunDelay
}

// SyncCalls creates the runs that the calls need, and deletes the others and those that are to be run again.
func (r *Runner) SyncCalls(ctx context.Context, rollout *api.Rollout, spec *pluginapi.Application, calls []pass.Call) error {
	client, nameOf, unwanted := r.Client.AnalysisRuns(rollout.Namespace), callNamer(rollout, spec), r.Runs.By(rollout)
	var errs []error
	for _, call := range calls {
		if call.Analysis == nil {
			continue
		}
		name := nameOf(call.ID)
		if run, exists := unwanted[name]; exists && !isDueAgain(call, run) {
			delete(unwanted, name)
		} else if !exists && len(errs) < mostWrites {
			run, err := r.buildCall(rollout, name, call)
			if err == nil {
				_, err = client.Create(ctx, run, metav1.CreateOptions{})
			}
			if apierrors.IsAlreadyExists(err) {
				err = r.runs(rollout.Namespace).takeOver(ctx, rollout, name)
			}
			errs = append(errs, err)
		}
	}
	for name, run := range unwanted {
		if isCall(run) && run.DeletionTimestamp == nil && len(errs) < 2*mostWrites {
			errs = append(errs, client.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(run.UID))))
		}
	}
	// The cache may not show our last writes yet.
	isDoneAlready := func(err error) bool {
		return err == nil || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err)
	}
	if errs = slices.DeleteFunc(errs, isDoneAlready); len(errs) > 0 {
		return fmt.Errorf("running an analysis of the application: %w", errs[0])
	}
	return nil
}

func (r *Runner) buildCall(rollout *api.Rollout, name string, call pass.Call) (*v1alpha1.AnalysisRun, error) {
	templates, err := r.resolve(rollout.Namespace, []v1alpha1.AnalysisTemplateRef{{TemplateName: call.Analysis.TemplateName, ClusterScope: &call.Analysis.ClusterScope}})
	args := []v1alpha1.Argument{{Name: "pod-name", Value: &call.Pod.Name}, {Name: "pod-address", Value: &call.Pod.Address}}
	if call.Successor.Name != "" {
		args = append(args, v1alpha1.Argument{Name: "successor-name", Value: &call.Successor.Name}, v1alpha1.Argument{Name: "successor-address", Value: &call.Successor.Address})
	}
	for _, arg := range call.Analysis.Args {
		value, expandErr := application.Expand(arg.Value, call.Lookup)
		args, err = append(args, v1alpha1.Argument{Name: arg.Name, Value: &value}), errors.Join(err, expandErr)
	}
	if err != nil {
		return nil, err
	}
	id, _ := json.Marshal(call.ID)
	ownLabels := labels.Set{v1alpha1.RolloutTypeLabel: "Application", v1alpha1.DefaultRolloutUniqueLabelKey: rollout.Status.CurrentPodHash}
	if instance := analysisutil.GetInstanceID(rollout.Rollout); instance != "" {
		ownLabels[v1alpha1.LabelKeyControllerInstanceID] = instance
	}
	run, err := analysisutil.NewAnalysisRunFromTemplates(templates.AnalysisTemplates, templates.ClusterAnalysisTemplates, args, nil, nil,
		ownLabels, labels.Merge(standin.RevisionAnnotation(rollout), labels.Set{callAnnotation: string(id)}), name, "", rollout.Namespace)
	if err != nil {
		return nil, err
	}
	run.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(rollout, standin.RolloutKind)}
	return run, nil
}

// CheckCalls says why one of the application's analyses could not start, or could never end.
func (r *Runner) CheckCalls(rollout *api.Rollout, spec *pluginapi.Application) error {
	anyPod := application.Member{Name: "pod", Address: "address"}
	for _, field := range application.Calls(spec) {
		if field.Analysis == nil {
			continue
		}
		call := pass.Call{Call: field.Call, Pod: anyPod}
		if spec.Handover != nil && field.Analysis == spec.Handover.Analysis {
			call.Successor = anyPod
		}
		run, err := r.buildCall(rollout, "check", call)
		if err != nil {
			return fmt.Errorf("%s.analysis: %w", field.Path, err)
		}
		for _, metric := range run.Spec.Metrics {
			if metric.EffectiveCount() == nil {
				return fmt.Errorf("%s.analysis: metric %q has an interval and no count, so it would never end: give it a count", field.Path, metric.Name)
			}
		}
	}
	return nil
}
