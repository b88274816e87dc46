package harness

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
)

// CanSimulateDatabases is false on macOS, which has only one loopback address.
const CanSimulateDatabases = runtime.GOOS == "linux"

// Database runs a simulated database in the namespace's later pods, if they have its ports. Every test whose Rollout
// has an application block must call this first, or the controller would call made-up addresses.
func (h *H) Database() *database.Database {
	h.T.Helper()
	if !CanSimulateDatabases {
		h.T.Skip("a simulated database needs a loopback address for each pod")
	}
	db := database.New()
	require.NoError(h.T, h.Cluster.Kubelet.Run(h.Namespace, db))
	h.T.Cleanup(func() {
		if assert.NoError(h.T, db.Close()); h.T.Failed() {
			h.logLines("the database's story", db.Story())
		}
	})
	return db
}

// WithDatabase is an edit that makes a StatefulSet's pods members of the simulated database.
func WithDatabase(set *appsv1.StatefulSet) { database.Declare(&set.Spec.Template.Spec) }

// Application is the fragment of a Rollout's spec whose application block has these fields, each in YAML's flow style.
func Application(fields ...string) string {
	return fmt.Sprintf("resourcePlugin: {application: {%s}}", strings.Join(fields, ", "))
}

// Fields of an application block that suit the simulated database.
const (
	ByRole     = `leader: {http: {port: http, path: /status}, condition: 'result.role == "primary"'}`
	CaughtUp   = `checks: [{name: caught-up, http: {port: http, path: /status}, condition: result.lag < 1000}]`
	Switchover = `handover: {http: {port: http, path: /switchover, json: {candidate: "{{successor.name}}"}}}`
	Drain      = `before: [{name: drain, http: {method: POST, port: http, path: /drain}}]`
	Undrain    = `after: [{name: undrain, http: {method: POST, port: http, path: /undrain}}]`
)
