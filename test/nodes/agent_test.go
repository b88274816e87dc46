//go:build linux

package nodes

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestDaemonSetWithAHostPort(t *testing.T) {
	w := deploy(harness.New(t), "DaemonSet", "DaemonSet", "agent", len(machines))
	for _, node := range machines {
		w.clients = append(w.clients, page("http://"+node.Address()+":9100/").fetch)
	}
	w.check = func(seen figures) {
		for i, client := range seen.clients {
			for j, other := range seen.clients[:i] {
				assert.False(t, failedTogether(client, other), "in %q, %s and %s had no agent at the same time", seen.change, machines[j].Name(), machines[i].Name())
			}
		}
	}
	w.goThroughReleases()
}
