package pluginreply_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/internal/pluginreply"
)

type result = resourceplugin.ResourceResult

func sensible() result {
	return result{
		Phase:    resourceplugin.PhaseRunning,
		Status:   map[string]any{"moved": 1},
		Watches:  []resourceplugin.Watch{{APIVersion: "v1", Kind: "Pod", Selector: "app=db"}},
		Warnings: []resourceplugin.Warning{{Reason: "Slow", Message: "db-1 is slow"}},
		Proposed: []resourceplugin.Proposal{{Unit: "db-1", Revision: "7c9f"}},
		Workload: resourceplugin.WorkloadState{
			Total: 2, Revision: "7c9f", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
			Groups: []resourceplugin.Group{
				{Name: "old", Revision: "5d4b", Units: []string{"db-0", "db-1"}, Ready: 2, Available: 1},
				{Name: "new", Revision: "7c9f"},
			},
		},
	}
}

func TestSenselessRepliesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*result){
		`Phase ""`:                 func(r *result) { r.Phase = "" },
		`Phase "running"`:          func(r *result) { r.Phase = "running" },
		"RequeueAfter is negative": func(r *result) { r.RequeueAfter = -time.Second },
		"Total is negative":        func(r *result) { r.Workload.Total = -1 },
		`revision "V 2"`:           func(r *result) { r.Workload.Revision = "V 2" },
		"at most 63":               func(r *result) { r.Workload.StableRevision = strings.Repeat("a", 64) },
		"its Selector is bad":      func(r *result) { r.Workload.Selector.MatchLabels["a b"] = "c" },
		"-1 Available":             func(r *result) { r.Workload.Groups[0].Available = -1 },
		"1 Available, 0 Ready":     func(r *result) { r.Workload.Groups[0].Ready = 0 },
		"3 Ready and 2 Units":      func(r *result) { r.Workload.Groups[0].Ready = 3 },
		`are named "old"`:          func(r *result) { r.Workload.Groups[1].Name = "old" },
		"has no Name":              func(r *result) { r.Workload.Groups[1].Name = "" },
		"lacks an APIVersion":      func(r *result) { r.Watches[0].Kind = "" },
		"has a bad Selector":       func(r *result) { r.Watches[0].Selector = "app in" },
		"has no Reason":            func(r *result) { r.Warnings[0].Reason = "" },
		`proposes the Unit ""`:     func(r *result) { r.Proposed[0].Unit = "" },
		"1 to 253 bytes":           func(r *result) { r.Proposed[0].Unit = strings.Repeat("a", 254) },
		`proposes "db-1" twice`:    func(r *result) { r.Proposed = append(r.Proposed, r.Proposed[0]) },
		`but its revision ""`:      func(r *result) { r.Proposed[0].Revision = "" },
		`but its revision "V 2"`:   func(r *result) { r.Proposed[0].Revision = "V 2" },
		"written as JSON":          func(r *result) { r.Status["done"] = make(chan int) },
	} {
		reply := sensible()
		spoil(&reply)
		_, err := pluginreply.Accept(reply)
		require.ErrorContains(t, err, want)
	}
}

func TestStatusMayBeExactly64KiB(t *testing.T) {
	reply := sensible()
	room := 64<<10 - len(`{"a":""}`)
	reply.Status = map[string]any{"a": strings.Repeat("x", room)}
	_, err := pluginreply.Accept(reply)
	require.NoError(t, err)

	reply.Status["a"] = strings.Repeat("x", room+1)
	_, err = pluginreply.Accept(reply)
	require.ErrorContains(t, err, "65537 bytes")
}

func TestAnAcceptedReplyCanBeStored(t *testing.T) {
	long := "x" + strings.Repeat("é", 1<<20)
	reply, err := pluginreply.Accept(result{
		Invalid: long, Message: long, Warnings: []resourceplugin.Warning{{Reason: "Wordy", Message: long}},
		Status: map[string]any{"count": uint8(3), "whole": 2.0, "names": []string{"a"}, "pair": struct{ A float32 }{0.5}},
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"count": int64(3), "whole": int64(2), "names": []any{"a"}, "pair": map[string]any{"A": 0.5}}, reply.Status)
	for _, text := range []string{reply.Invalid, reply.Message, reply.Warnings[0].Message} {
		assert.Less(t, len(text), 5000)
		assert.True(t, utf8.ValidString(text))
	}
}

func TestOnlyTheFirst500ProposalsAreKept(t *testing.T) {
	reply := sensible()
	for i := range 5000 {
		reply.Proposed = append(reply.Proposed, resourceplugin.Proposal{Unit: fmt.Sprint("agent-", i), Revision: "7c9f"})
	}
	accepted, err := pluginreply.Accept(reply)
	require.NoError(t, err)
	assert.Equal(t, reply.Proposed[:500], accepted.Proposed)
}

func BenchmarkAccept(b *testing.B) {
	reply := sensible()
	for b.Loop() {
		if _, err := pluginreply.Accept(reply); err != nil {
			b.Fatal(err)
		}
	}
}
