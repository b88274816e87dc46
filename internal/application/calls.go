package application

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// DefaultTimeout is that of a call which gives none.
const DefaultTimeout = 5 * time.Minute

// Timeout is the longest that a call may delay an abort.
func Timeout(call pluginapi.Call) time.Duration {
	return cmp.Or(Duration(call.Timeout), DefaultTimeout)
}

// Duration reads a duration that has been validated. An empty one is 0.
func Duration(text string) time.Duration {
	duration, _ := time.ParseDuration(text)
	return duration
}

// Port is where an http or tcp call goes, or nil if nothing says so.
func Port(call pluginapi.Call, connection *pluginapi.Connection) *intstr.IntOrString {
	switch {
	case call.HTTP != nil:
		return cmp.Or(call.HTTP.Port, connection.Port)
	case call.TCP != nil:
		return cmp.Or(call.TCP.Port, connection.Port)
	}
	return nil
}

func kindsOf(call pluginapi.Call) (kinds []string) {
	if call.HTTP != nil {
		kinds = append(kinds, "http")
	}
	if call.TCP != nil {
		kinds = append(kinds, "tcp")
	}
	if call.Analysis != nil {
		kinds = append(kinds, "analysis")
	}
	return kinds
}

// Field is a call and where the block has it.
type Field struct {
	pluginapi.Call
	Path string
}

const (
	blockPath    = "spec.resourcePlugin.application"
	leaderPath   = blockPath + ".leader"
	handoverPath = blockPath + ".handover"
)

// entryPath goes by name, since a preset's entries shift the indexes.
func entryPath(list, name string) string { return fmt.Sprintf("%s.%s[%.63s]", blockPath, list, name) }

// Calls lists every call of a resolved block.
func Calls(spec *pluginapi.Application) (fields []Field) {
	if spec.Leader != nil && len(spec.Leader.MatchLabels) == 0 {
		fields = append(fields, Field{spec.Leader.Call, leaderPath})
	}
	for _, check := range spec.Checks {
		fields = append(fields, Field{check.Call, entryPath("checks", check.Name)})
	}
	if spec.Handover != nil {
		fields = append(fields, Field{spec.Handover.Call, handoverPath})
	}
	for _, action := range spec.Before {
		fields = append(fields, Field{action.Call, entryPath("before", action.Name)})
	}
	for _, action := range spec.After {
		fields = append(fields, Field{action.Call, entryPath("after", action.Name)})
	}
	return fields
}
