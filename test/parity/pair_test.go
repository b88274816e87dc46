package parity

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

const (
	name     = "app"
	replicas = 2

	healthy     = harness.Healthy
	progressing = harness.Progressing
	paused      = harness.Paused
	degraded    = harness.Degraded

	// noStep is the step index of a strategy that has no steps.
	noStep = -1
)

// The analysis never takes a measurement, so that a test says when and how each run ends.
const fixtures = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: check}
spec:
  args: [{name: stable, value: ""}, {name: latest, value: ""}, {name: field, value: ""}]
  metrics:
  - name: check
    initialDelay: 1h
    provider: {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: check, image: check}]}}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules:
  - http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: main, port: {number: 80}}}}]}
`

// twin is one of the two Rollouts, in a namespace of its own.
type twin struct {
	*harness.H
	rollout  *harness.Rollout
	setImage func(version string)
	// versions names the image tag of each revision hash, since the two kinds of Rollout hash differently.
	versions map[string]string
	// seenEvents is how often each reason had been sent when the twins last agreed.
	seenEvents map[string]int
}

// pair is an ordinary Rollout and a plugin Rollout with the same strategy.
type pair struct {
	ordinary, plugin *twin
}

// start brings up both Rollouts on v1. Further fragments of YAML are merged into their specs.
func start(t *testing.T, strategy string, spec ...string) *pair {
	t.Helper()
	p := &pair{ordinary: newTwin(harness.New(t), strategy), plugin: newTwin(harness.Serial(t), strategy)}

	shared := slices.DeleteFunc(slices.Clone(spec), func(fragment string) bool { return strings.HasPrefix(fragment, "resourcePlugin:") })
	p.ordinary.rollout = p.ordinary.NewRollout(name, append(shared, "strategy: {"+strategy+"}", fmt.Sprintf(`
replicas: %d
selector: {matchLabels: {app: %[2]s}}
template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: "app:v1"}]}}`, replicas, name))...)
	p.ordinary.setImage = p.ordinary.rollout.SetImage

	set := p.plugin.StatefulSet(name, replicas, harness.Parallel)
	p.plugin.rollout, p.plugin.setImage = set.NewRollout("{"+strategy+"}", spec...), set.SetImage

	for _, twin := range p.twins() {
		twin.versions[twin.rollout.WaitPhase(healthy).Status.StableRS] = "v1"
	}
	// One is created and the other adopted, so their events are compared from here on.
	p.ordinary.rollout.WaitEvent("RolloutCompleted")
	p.plugin.rollout.WaitEvent("RolloutCompleted")
	if strings.Contains(strategy, "Service:") {
		p.plugin.rollout.WaitEvent("SwitchService", "trial")
	}
	metrics := p.plugin.Metrics()
	p.ordinary.seenEvents, p.plugin.seenEvents = p.ordinary.events(metrics), p.plugin.events(metrics)
	return p
}

func newTwin(h *harness.H, strategy string) *twin {
	h.Apply(fixtures)
	if strings.Contains(strategy, "Service:") {
		h.Service("main", name)
		h.Service("trial", name)
	}
	return &twin{H: h, versions: map[string]string{}}
}

func (p *pair) twins() []*twin { return []*twin{p.ordinary, p.plugin} }

// update changes the image, and waits until both Rollouts have noticed.
func (p *pair) update(version string) {
	p.plugin.T.Helper()
	before := map[*twin]string{}
	for _, twin := range p.twins() {
		before[twin] = twin.rollout.Get().Status.CurrentPodHash
		twin.setImage(version)
	}
	for _, twin := range p.twins() {
		rollout := twin.rollout.Wait(func(rollout *api.Rollout) error {
			return harness.Equal("a new revision has been noticed", rollout.Status.CurrentPodHash != before[twin], true)
		})
		twin.versions[rollout.Status.CurrentPodHash] = version
	}
}

// cli runs the released CLI on both Rollouts.
func (p *pair) cli(command string) {
	p.plugin.T.Helper()
	for _, twin := range p.twins() {
		twin.CLI(append(strings.Fields(command), name)...)
	}
}

func (p *pair) patch(patch string) {
	p.plugin.T.Helper()
	for _, twin := range p.twins() {
		twin.rollout.Patch(patch)
	}
}

// conclude ends the one running AnalysisRun of each Rollout.
func (p *pair) conclude(phase v1alpha1.AnalysisPhase) {
	p.plugin.T.Helper()
	for _, twin := range p.twins() {
		var running []v1alpha1.AnalysisRun
		twin.Eventually(func() error {
			running = slices.DeleteFunc(twin.AnalysisRuns(), func(run v1alpha1.AnalysisRun) bool {
				return run.Status.Phase != v1alpha1.AnalysisPhaseRunning || run.Spec.Terminate
			})
			return harness.Equal("running AnalysisRuns", len(running), 1)
		})
		twin.Patch(v1alpha1.AnalysisRunGVR, running[0].Name, fmt.Sprintf("status: {phase: %s}", phase))
	}
}

// agree waits until both Rollouts are in the phase and at the step, and then until they look alike and as expected.
func (p *pair) agree(phase v1alpha1.RolloutPhase, step int32, expectations ...expectation) {
	p.plugin.T.Helper()
	position := func(rollout *api.Rollout) error {
		return errors.Join(harness.Equal("phase", rollout.Status.Phase, phase), harness.Equal("step", ptr.Deref(rollout.Status.CurrentStepIndex, noStep), step))
	}
	p.plugin.Eventually(func() error {
		p.plugin.T.Helper()
		ordinaryRollout, pluginRollout := p.ordinary.rollout.Wait(position), p.plugin.rollout.Wait(position)
		ordinary, plugin := p.ordinary.look(ordinaryRollout), p.plugin.look(pluginRollout)
		// Counting the events is dear, so it waits until the rest agrees.
		if err := compare(ordinary, plugin, slices.DeleteFunc(slices.Clone(expectations), expectation.isOfAnEvent)); err != nil {
			return fmt.Errorf("%s at step %d:\n%w", phase, step, err)
		}
		metrics := p.plugin.Metrics()
		ordinaryEvents, pluginEvents := p.ordinary.events(metrics), p.plugin.events(metrics)
		ordinary.addEvents(p.ordinary.seenEvents, ordinaryEvents)
		plugin.addEvents(p.plugin.seenEvents, pluginEvents)
		if err := compare(ordinary, plugin, expectations); err != nil {
			return fmt.Errorf("%s at step %d:\n%w", phase, step, err)
		}
		p.ordinary.seenEvents, p.plugin.seenEvents = ordinaryEvents, pluginEvents
		return nil
	})
}

// expectation fixes what an aspect of the two Rollouts is.
type expectation struct {
	aspect, ordinary, plugin string
}

func (e expectation) isOfAnEvent() bool {
	return strings.HasPrefix(e.aspect, "Normal ") || strings.HasPrefix(e.aspect, "Warning ")
}

func both(aspect, value string) expectation { return expectation{aspect, value, value} }

func compare(ordinary, plugin view, expectations []expectation) error {
	ordinary, plugin = maps.Clone(ordinary), maps.Clone(plugin)
	var faults []error
	for _, expected := range expectations {
		faults = append(faults,
			harness.Equal(expected.aspect+" of the ordinary Rollout", ordinary[expected.aspect], expected.ordinary),
			harness.Equal(expected.aspect+" of the plugin Rollout", plugin[expected.aspect], expected.plugin))
		delete(ordinary, expected.aspect)
		delete(plugin, expected.aspect)
	}
	aspects := maps.Clone(ordinary)
	maps.Copy(aspects, plugin)
	for _, aspect := range slices.Sorted(maps.Keys(aspects)) {
		if _, intended := uncompared[aspect]; !intended && ordinary[aspect] != plugin[aspect] {
			faults = append(faults, fmt.Errorf("%s: ordinary %q, plugin %q", aspect, ordinary[aspect], plugin[aspect]))
		}
	}
	return errors.Join(faults...)
}
