// Package application reads spec.resourcePlugin.application: its presets, its rules and its templates. It sends nothing.
package application

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

//go:embed presets/*.yaml
var presetFiles embed.FS

var presets = loadPresets()

// loadPresets panics on a file that cannot be read, which any test of this package then shows.
func loadPresets() map[string]*pluginapi.Application {
	loaded := map[string]*pluginapi.Application{}
	entries, _ := presetFiles.ReadDir("presets")
	for _, entry := range entries {
		text, _ := presetFiles.ReadFile("presets/" + entry.Name())
		preset := &pluginapi.Application{}
		if err := yaml.UnmarshalStrict(text, preset); err != nil {
			panic(fmt.Sprintf("preset %s: %v", entry.Name(), err))
		}
		loaded[strings.TrimSuffix(entry.Name(), ".yaml")] = preset
	}
	return loaded
}

// PresetNames lists the presets.
func PresetNames() []string { return slices.Sorted(maps.Keys(presets)) }

// Resolve returns the block laid over its preset, always with a Connection, or nil for nil. The result shares memory
// with both, and must not be changed.
func Resolve(block *pluginapi.Application) *pluginapi.Application {
	if block == nil {
		return nil
	}
	preset := cmp.Or(presets[block.Preset], &pluginapi.Application{})
	connection := ptr.Deref(block.Connection, pluginapi.Connection{})
	connection.Port = cmp.Or(connection.Port, ptr.Deref(preset.Connection, pluginapi.Connection{}).Port)
	return &pluginapi.Application{
		Preset: block.Preset, Connection: &connection,
		Leader:   overridePointer(preset.Leader, block.Leader, overrideLeader),
		Handover: overridePointer(preset.Handover, block.Handover, overrideHandover),
		Checks:   overrideByName(preset.Checks, block.Checks, checkName, overrideCheck),
		Before:   overrideByName(preset.Before, block.Before, actionName, overrideAction),
		After:    overrideByName(preset.After, block.After, actionName, overrideAction),
	}
}

func checkName(check pluginapi.Check) string    { return check.Name }
func actionName(action pluginapi.Action) string { return action.Name }

func overridePointer[T any](preset, given *T, override func(preset, given T) T) *T {
	if preset == nil || given == nil {
		return cmp.Or(given, preset)
	}
	return new(override(*preset, *given))
}

// overrideByName keeps the preset's entries beside the given ones, so that adding a check never drops another.
func overrideByName[T any](preset, given []T, name func(T) string, override func(preset, given T) T) []T {
	if givenAsEmpty := given != nil && len(given) == 0; givenAsEmpty {
		return nil
	}
	merged := slices.Clone(preset)
	for _, entry := range given {
		if i := slices.IndexFunc(preset, func(other T) bool { return name(other) == name(entry) }); i >= 0 {
			merged[i] = override(merged[i], entry)
		} else {
			merged = append(merged, entry)
		}
	}
	return merged
}

func overrideLeader(preset, given pluginapi.Leader) pluginapi.Leader {
	if len(given.MatchLabels) == 0 {
		given.Call = overrideCall(preset.Call, given.Call)
	}
	return given
}

func overrideHandover(preset, given pluginapi.Handover) pluginapi.Handover {
	return pluginapi.Handover{Call: overrideCall(preset.Call, given.Call), OnTimeout: cmp.Or(given.OnTimeout, preset.OnTimeout)}
}

func overrideCheck(preset, given pluginapi.Check) pluginapi.Check {
	return pluginapi.Check{Name: given.Name, Call: overrideCall(preset.Call, given.Call), For: cmp.Or(given.For, preset.For), Pods: cmp.Or(given.Pods, preset.Pods)}
}

func overrideAction(preset, given pluginapi.Action) pluginapi.Action {
	return pluginapi.Action{Name: given.Name, Call: overrideCall(preset.Call, given.Call)}
}

// overrideCall keeps nothing of a call of another kind, since its condition was written for another reply.
func overrideCall(preset, given pluginapi.Call) pluginapi.Call {
	given.Timeout = cmp.Or(given.Timeout, preset.Timeout)
	if kinds := kindsOf(given); len(kinds) > 0 && !slices.Equal(kinds, kindsOf(preset)) {
		return given
	}
	return pluginapi.Call{
		HTTP: overridePointer(preset.HTTP, given.HTTP, overrideHTTP), TCP: overridePointer(preset.TCP, given.TCP, overrideTCP),
		Analysis: cmp.Or(given.Analysis, preset.Analysis), Condition: cmp.Or(given.Condition, preset.Condition), Timeout: given.Timeout,
	}
}

func overrideHTTP(preset, given pluginapi.HTTPCall) pluginapi.HTTPCall {
	return pluginapi.HTTPCall{
		Method: cmp.Or(given.Method, preset.Method), Port: cmp.Or(given.Port, preset.Port), Path: cmp.Or(given.Path, preset.Path),
		Headers: overrideKeys(preset.Headers, given.Headers), JSON: overrideKeys(preset.JSON, given.JSON),
	}
}

func overrideTCP(preset, given pluginapi.TCPCall) pluginapi.TCPCall {
	return pluginapi.TCPCall{Port: cmp.Or(given.Port, preset.Port), Send: cmp.Or(given.Send, preset.Send)}
}

func overrideKeys[M ~map[string]V, V any](preset, given M) M {
	if preset == nil {
		return given
	}
	merged := maps.Clone(preset)
	maps.Copy(merged, given)
	return merged
}
