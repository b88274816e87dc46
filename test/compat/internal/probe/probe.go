// Package probe is a plugin that reports what it is sent. It is also compiled inside the checkout of a release that
// is being recorded, so it imports nothing of ours but the contract.
package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Sample is the input of a call.
type Sample struct {
	Rollout *v1alpha1.Rollout              `json:"rollout"`
	Context resourceplugin.ResourceContext `json:"context"`
}

// Call is what the plugin saw and said, as Fields gives them.
type Call struct {
	Method   string   `json:"method"`
	Received []string `json:"received,omitempty"`
	Returned []string `json:"returned,omitempty"`
}

// Main prints a Sample if its argument is "sample". Otherwise it serves, and notes each Call in the file that the
// argument names.
func Main(argument string) error {
	if argument != "sample" {
		resourceplugin.Serve(plugin{lastCall: argument})
		return nil
	}
	if unset := slices.Concat(unsetFields(reflect.ValueOf(sample().Context)), unsetFields(reflect.ValueOf(result()))); len(unset) > 0 {
		return fmt.Errorf("the probe must fill every field of the contract, but leaves out %q", unset)
	}
	return json.NewEncoder(os.Stdout).Encode(sample())
}

type plugin struct{ lastCall string }

func (p plugin) note(call Call) error {
	encoded, err := json.Marshal(call)
	return errors.Join(err, os.WriteFile(p.lastCall, encoded, 0o600))
}

func (p plugin) Init() error { return p.note(Call{Method: "Init"}) }

func (p plugin) Run(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.answer("Run", Sample{rollout, context})
}

func (p plugin) Abort(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.answer("Abort", Sample{rollout, context})
}

func (p plugin) Terminate(rollout *v1alpha1.Rollout, context resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.answer("Terminate", Sample{rollout, context})
}

// answer does as the config key "outcome" says: "error", "panic", or the phase to return.
func (p plugin) answer(method string, input Sample) (resourceplugin.ResourceResult, error) {
	call := Call{Method: method, Received: Fields(input)}
	outcome := fmt.Sprint(input.Context.Config["outcome"])
	switch outcome {
	case "error":
		return resourceplugin.ResourceResult{}, errors.Join(errors.New("the probe was told to fail"), p.note(call))
	case "panic":
		panic(errors.Join(errors.New("the probe was told to panic"), p.note(call)))
	}
	answer := result()
	answer.Phase = resourceplugin.Phase(outcome)
	call.Returned = Fields(answer)
	return answer, p.note(call)
}

func template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "db"}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "app", Image: "app:v2",
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}},
		}}},
	}
}

func sample() Sample {
	return Sample{
		Rollout: &v1alpha1.Rollout{
			ObjectMeta: metav1.ObjectMeta{Name: "db", Namespace: "shop", UID: "rollout-uid"},
			Spec:       v1alpha1.RolloutSpec{Replicas: new(int32(0)), Template: template()},
			Status:     v1alpha1.RolloutStatus{StableRS: "old", CurrentPodHash: "new"},
		},
		Context: resourceplugin.ResourceContext{
			PluginName: "test/probe",
			Config:     map[string]any{"outcome": "Running", "whole": int64(3), "fraction": 0.5, "list": []any{"a", true}},
			Status:     map[string]any{"attempts": int64(1)},
			Workload:   resourceplugin.WorkloadRef{APIVersion: "example.com/v1", Kind: "Database", Name: "db", FromTemplate: true},
			Goal: &resourceplugin.Goal{
				StableRevision: "old", NewRevision: "new", StableUnits: 4, NewUnits: 3, SideBySide: true,
				Serving: []string{"main"}, Paused: true, RestartAt: &metav1.Time{Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)},
			},
		},
	}
}

func result() resourceplugin.ResourceResult {
	return resourceplugin.ResourceResult{
		Phase: resourceplugin.PhaseRunning, Message: "waiting for db-2", RequeueAfter: 1500 * time.Millisecond,
		Status: map[string]any{"attempts": int64(2), "share": 0.25},
		Workload: resourceplugin.WorkloadState{
			UID: "workload-uid", Generation: 7, Total: 4, Revision: "new", StableRevision: "old", AwaitingRestart: 5,
			Groups: []resourceplugin.Group{{
				Name: "preview", Revision: "new", Labels: map[string]string{"version": "new"}, Units: []string{"db-0", "db-1", "db-2"},
				Ready: 2, Available: 1, Temporary: true, Template: new(template()),
			}},
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
			UnitsArePods: true, UsesReplicas: true, CannotRevert: true, SideBySide: true, ProtectedServices: []string{"peers"},
		},
		Watches:  []resourceplugin.Watch{{APIVersion: "v1", Kind: "Pod", Name: "db-2", Selector: "app=db"}},
		Warnings: []resourceplugin.Warning{{Reason: "LowDisk", Message: "db-1 is nearly full", Lasting: true}},
		Invalid:  "the config lacks a password",
	}
}
