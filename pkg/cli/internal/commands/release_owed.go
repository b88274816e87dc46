package commands

// This file tells the user of the "after" actions that go unsent when a Rollout is removed. Only the controller calls pods.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// noteOwed goes by the Rollout as it is last seen, since a running controller may have sent some actions meanwhile.
func (r *releaser) noteOwed(object *unstructured.Unstructured) {
	last, err := api.FromUnstructured(object)
	if err != nil {
		last = r.rollout
	}
	r.owed = owedActions(last)
}

// owedActions returns a warning for each pod. It spells the actions out, because the Rollout that has them is going.
func owedActions(rollout *api.Rollout) (warnings []string) {
	status := rollout.ApplicationStatus()
	if status.LastValid == nil {
		return nil
	}
	spec := application.Resolve(status.LastValid)
	for _, turn := range status.Turns {
		actions := stillOwed(turn, spec.After)
		if len(actions) == 0 {
			continue
		}
		var warning strings.Builder
		fmt.Fprintf(&warning, `these "after" actions are still owed to pod %q (on node %s) or its replacement, so send them yourself:`, turn.Pod, cmp.Or(turn.Node, "<none>"))
		for _, action := range actions {
			fmt.Fprintf(&warning, "\n  %s: %s", action.Name, describeCall(action.Call, spec.Connection))
		}
		warnings = append(warnings, warning.String())
	}
	return warnings
}

func stillOwed(turn pluginapi.Turn, after []pluginapi.Action) []pluginapi.Action {
	hasEnded := turn.Stage == pluginapi.TurnAfter && turn.Action == ""
	switch {
	case turn.Stage == pluginapi.TurnHandover, hasEnded:
		return nil
	case turn.Stage == pluginapi.TurnAfter:
		// If an edit has removed the turn's action, the list starts again.
		current := slices.IndexFunc(after, func(action pluginapi.Action) bool { return action.Name == turn.Action })
		return after[max(current, 0):]
	}
	return after
}

// describeCall leaves the templates as they are, so it shows nothing of the Secret.
func describeCall(call pluginapi.Call, connection *pluginapi.Connection) string {
	shown := call.DeepCopy()
	shown.Timeout = ""
	switch port := application.Port(call, connection); {
	case shown.HTTP != nil:
		shown.HTTP.Port = port
	case shown.TCP != nil:
		shown.TCP.Port = port
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// The call was read from JSON, so it can be written as that.
	_ = encoder.Encode(shown)
	return strings.TrimSpace(text.String())
}
