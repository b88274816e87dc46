package view

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	mostAnalyses       = 10
	longestMeasurement = 200
)

// analyses are the Rollout's runs, newest first.
func (f Facts) analyses() (analyses []Analysis) {
	runs := slices.DeleteFunc(slices.Clone(f.Runs), func(run *v1alpha1.AnalysisRun) bool { return !metav1.IsControlledBy(run, f.Rollout) })
	slices.SortFunc(runs, func(a, b *v1alpha1.AnalysisRun) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	for _, run := range runs[:min(len(runs), mostAnalyses)] {
		analysis := Analysis{Name: run.Name, Phase: string(cmp.Or(run.Status.Phase, v1alpha1.AnalysisPhasePending)), Mark: markOf(run.Status.Phase),
			Message: withoutCredentials(run.Status.Message), Created: run.CreationTimestamp.Time}
		for _, metric := range run.Spec.Metrics {
			analysis.Metrics = append(analysis.Metrics, metricOf(run, metric))
		}
		analyses = append(analyses, analysis)
	}
	return analyses
}

const mayQuoteSecret = "The text is hidden, since it may quote a Secret. Use kubectl describe analysisrun."

func usesSecret(run *v1alpha1.AnalysisRun) bool {
	return slices.ContainsFunc(run.Spec.Args, func(arg v1alpha1.Argument) bool { return arg.ValueFrom != nil && arg.ValueFrom.SecretKeyRef != nil })
}

var simpleCondition = regexp.MustCompile(`^\s*(?:asFloat\(|asInt\()?result(?:\[0\]|\.\w+)?\)?\s*[<>]=?\s*(\S+)\s*$`)

func metricOf(run *v1alpha1.AnalysisRun, spec v1alpha1.Metric) Metric {
	var metric Metric
	if spec.SuccessCondition != "" {
		metric.Condition = "passes if " + spec.SuccessCondition
	} else if spec.FailureCondition != "" {
		metric.Condition = "fails if " + spec.FailureCondition
	}
	if match := simpleCondition.FindStringSubmatch(cmp.Or(spec.SuccessCondition, spec.FailureCondition)); match != nil {
		metric.Limit = numberIn(match[1])
	}
	metric.Name = spec.Name
	for _, result := range run.Status.MetricResults {
		if result.Name != spec.Name {
			continue
		}
		for _, taken := range result.Measurements {
			point := Measurement{At: cmp.Or(taken.StartedAt, taken.FinishedAt, &run.CreationTimestamp).Time, Phase: string(taken.Phase), Mark: markOf(taken.Phase),
				Text: withoutCredentials(cmp.Or(taken.Value, taken.Message)), Value: numberIn(taken.Value)}
			if text := []rune(point.Text); point.Value == nil && len(text) > 0 && usesSecret(run) {
				point.Text = mayQuoteSecret
			} else if len(text) > longestMeasurement {
				point.Text = string(text[:longestMeasurement]) + "…"
			}
			metric.Measurements = append(metric.Measurements, point)
		}
	}
	return metric
}

// numberIn reads a number, also as Prometheus's "[0.5]". It is nil for what cannot be plotted, such as NaN.
func numberIn(text string) *float64 {
	number, err := strconv.ParseFloat(strings.Trim(text, `[]" `), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return &number
}

func markOf(phase v1alpha1.AnalysisPhase) Mark {
	switch phase {
	case v1alpha1.AnalysisPhaseSuccessful:
		return Passed
	case v1alpha1.AnalysisPhaseFailed, v1alpha1.AnalysisPhaseError:
		return Failed
	case v1alpha1.AnalysisPhaseInconclusive:
		return Waiting
	case v1alpha1.AnalysisPhaseRunning:
		return Running
	}
	return Pending
}
