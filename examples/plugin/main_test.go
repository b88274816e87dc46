package main

import (
	"testing"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/toolkit"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/testcluster"
)

const manifest = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "app:v1"}]}
`

// For a kind of your own, give its CRD in Options.Manifests, and start its controller with cluster.Exec.
func TestConformance(t *testing.T) {
	cluster := testcluster.Start(t, testcluster.Options{})
	conformance.Run(t, conformance.Workload{
		Cluster:  cluster.Config,
		New:      func() resourceplugin.ResourcePlugin { return toolkit.New(kind) },
		Manifest: manifest,
		Pods:     3,
	}.Subject)
}
