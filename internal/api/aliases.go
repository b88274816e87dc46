package api

import pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"

// These types are defined in pkg/apis.
type (
	PluginSpec  = pluginapi.PluginSpec
	WorkloadRef = pluginapi.WorkloadRef
	Progress    = pluginapi.Progress
	Revision    = pluginapi.Revision
	Traffic     = pluginapi.Traffic
	Stage       = pluginapi.Stage
)

// The stages of a blue-green update.
const (
	StagePreview   = pluginapi.StagePreview
	StagePromoting = pluginapi.StagePromoting
	StageSwitched  = pluginapi.StageSwitched
	StageReplacing = pluginapi.StageReplacing
)
