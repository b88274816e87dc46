package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: auth, labels: {resourceplugin.argoproj.io/application-secret: \"true\"}}\nstringData: {password: hunter2}\n"

var (
	listening = with(statefulSet, probe, probe+", ports: [{name: api, containerPort: 8008}, {containerPort: 53, protocol: UDP}]")
	patroni   = withApplication(referring, "preset: patroni")
	loggingIn = withApplication(referring, "preset: patroni, connection: {secretName: auth, basicAuth: {username: db, password: '{{secret.password}}'}}")
)

func withApplication(text, fields string) string {
	return with(text, "name: statefulset", "application: {"+fields+"}, name: statefulset")
}

func selecting(labels string) string { return with(service, "app: db", "app: db, "+labels) }

func labelled(labels string) string {
	return with(listening, "{labels: {app: db}}", "{labels: {app: db, "+labels+"}}")
}

func TestLintIsSilentOnGoodApplications(t *testing.T) {
	for name, content := range map[string]string{
		"preset":                        patroni + listening + service,
		"DaemonSet":                     asDaemonSet(patroni + listening),
		"RolloutPlugin":                 withApplication(rolloutPlugin, "preset: patroni") + listening,
		"named port":                    withApplication(referring, "preset: redis, connection: {port: api}") + listening,
		"no port to declare":            withApplication(referring, "checks: [{name: a, analysis: {templateName: a}}]") + statefulSet,
		"no workload in the file":       patroni,
		"Secret":                        loggingIn + listening + secret,
		"Secret with data":              loggingIn + with(secret, "stringData: {password: hunter2}", "data: {password: YQ==}"),
		"no Secret in the file":         loggingIn,
		"role in the template":          patroni + labelled("role: database") + selecting("role: database"),
		"Service that is left as it is": patroni + listening + with(selecting("role: primary"), "stable", "writer"),
	} {
		output, err := runLint(content)
		assert.NoError(t, err, name)
		assert.Empty(t, output, name)
	}
}

func TestLintWarnsAboutApplications(t *testing.T) {
	byLabels := withApplication(referring, "leader: {matchLabels: {app: db, writes: here}}")
	for warning, content := range map[string]string{
		`Service "stable" selects by role (spilo-role=master)`:        patroni + listening + selecting("spilo-role: master"),
		"selects by role (state=replica)":                             patroni + listening + selecting("state: replica"),
		"selects by role (role=primary)":                              patroni + labelled("role: starting") + selecting("role: primary"),
		"selects by role (writes=here)":                               byLabels + listening + selecting("writes: here"),
		"selects by role (writes=elsewhere)":                          byLabels + labelled("writes: elsewhere") + selecting("writes: elsewhere"),
		"matches every new pod":                                       byLabels + labelled("writes: here"),
		`uses {{secret.password}}, but Secret "auth" has no such key`: loggingIn + with(secret, "password:", "pass:"),
	} {
		output, err := runLint(content)
		assert.NoError(t, err, warning)
		assert.Contains(t, output, warning)
		assert.Equal(t, 1, strings.Count(output, "Warning: "), output)
	}
}

func TestLintRefusesApplications(t *testing.T) {
	for _, c := range []struct{ cause, content string }{
		{`application.leader cannot be sent to the pods of StatefulSet "db", as no container declares TCP port 8008`, patroni + statefulSet},
		{"spec.resourcePlugin.application.after[a] cannot be sent", withApplication(referring, "preset: patroni, after: [{name: a, tcp: {port: 53}}]") + listening},
		{"no container declares TCP port 2379", withApplication(templated, "preset: etcd")},
		{"spec.plugin.application.leader cannot be sent", withApplication(rolloutPlugin, "preset: redis") + listening},
		{`spec.plugin.application.preset is "mysql"`, withApplication(rolloutPlugin, "preset: mysql")},
		{`unknown field "spec.plugin.application.check"`, withApplication(rolloutPlugin, "preset: redis, check: []")},
		{`unknown field "spec.application"`, referring + "  application: {preset: redis}\n"},
		{"application.handover.timeout must be of type string, not number", withApplication(referring, "preset: redis, handover: {timeout: 60}")},
		{"application.checks must be of type array, not object", withApplication(referring, "checks: {name: a}")},
		{"handover.http.json must be of type object, not string", withApplication(referring, "preset: etcd, handover: {http: {json: '{}'}}")},
		{`line 7 has a value that starts with "{{": put it in quotes`, withApplication(referring, "preset: etcd, handover: {http: {json: {id: {{pod.name}}}}}")},
		{`may not use Secret "auth": give that the label`, loggingIn + with(secret, "application-secret", "other")},
		{`"true", with the quotes`, loggingIn + with(secret, `"true"`, "true")},
		{`the selector of Service "stable" is "app=web,role=primary"`, patroni + listening + with(selecting("role: primary"), "app: db", "app: web")},
		{"the limit is 32 KiB", withApplication(referring, "preset: redis, connection: {sendFirst: "+strings.Repeat("x", 32<<10)+"}")},
	} {
		output, err := runLint(c.content)
		if assert.ErrorContains(t, err, c.cause) {
			assert.NotContains(t, output+err.Error(), "hunter2")
		}
	}
}
