package appcall

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

func TestAReplyIsJudgedAndNeverQuoted(t *testing.T) {
	// The status is 0 for a tcp reply.
	cases := map[string]struct {
		status          int
		body, condition string
		want            pass.Verdict
	}{
		"any 2xx":                       {204, "private", "", pass.Passed},
		"an error status says no":       {503, "private", "", pass.Failed},
		"a refusal says nothing":        {401, "private", "", pass.Unreadable},
		"nor does a redirect":           {302, "private", "", pass.Unreadable},
		"a condition needs a 2xx":       {500, `{"private": 1}`, "result.private == 1", pass.Unreadable},
		"JSON is decoded":               {200, `{"private": 999}`, "result.private < 1000", pass.Passed},
		"a false condition":             {200, `{"private": 1000}`, "result.private < 1000", pass.Failed},
		"other text stays text":         {200, "private ok", `result contains "ok"`, pass.Passed},
		"a field that is missing":       {200, `{"private": 1}`, "result.lag < 1000", pass.Unreadable},
		"a function that panics":        {200, `{"lag": "private"}`, "asInt(result.lag) < 1000", pass.Unreadable},
		"a tcp reply is never decoded":  {0, "1", `result == "1"`, pass.Passed},
		"a condition names the pod":     {200, `{"private": "db-1"}`, `result.private == "{{pod.name}}"`, pass.Passed},
		"any tcp reply, without a test": {0, "private", "", pass.Passed},
	}
	for name, c := range cases {
		call := pass.Call{Call: pluginapi.Call{Condition: c.condition}, Purpose: pass.AsksHealth}
		call.Pod.Name = "db-1"
		if c.status == 0 {
			call.TCP = &pluginapi.TCPCall{}
		}
		reading := judge(call, reply{c.status, []byte(c.body)})
		assert.Equal(t, c.want, reading.Verdict, name)
		assert.Equal(t, c.want == pass.Passed, reading.Problem == "", name)
		assert.NotContains(t, reading.Problem, "private", name)
		assert.Nil(t, reading.Result, name)
	}
}
