package application

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	onPort     = "connection: {port: 80}, "
	withSecret = "connection: {port: 80, secretName: db}, "
	probed     = onPort + "leader: {http: {}}, "
)

func checking(call string) string { return onPort + "checks: [{name: a, " + call + "}]" }

func manyChecks(count int) string {
	var checks []string
	for i := range count {
		checks = append(checks, fmt.Sprintf("{name: c%d, http: {}}", i))
	}
	return onPort + "checks: [" + strings.Join(checks, ", ") + "]"
}

func TestValidBlocks(t *testing.T) {
	for _, fields := range []string{
		"leader: {matchLabels: {example.com/role: primary}}",
		"leader: {analysis: {templateName: leads}}",
		"preset: patroni, leader: {matchLabels: {role: primary}}, checks: []",
		"preset: etcd, connection: {port: client, secretName: db, tls: {serverName: '{{pod.name}}.db', ports: [2379]}}",
		`preset: redis, connection: {secretName: db, sendFirst: "AUTH {{secret.password}}\r\n"}`,
		withSecret + "before: [{name: stop writes, http: {method: PUT, path: '/{{pod.name}}?key={{ secret.tls.key }}', headers: {A: '{{secret.a}}'}}}]",
		probed + "handover: {http: {json: {to: ['{{successor.result.id}}', 1]}}, timeout: 1s, onTimeout: abort}",
		probed + "handover: {analysis: {templateName: switch, args: [{name: to, value: '{{successor.address}}'}]}}",
		probed + "checks: [{name: a, http: {}, pods: leaders, for: 0s}], after: [{name: a, tcp: {send: '{{pod.result}}'}}]",
		checking(`http: {}, pods: once, condition: 'asInt(default(result.lag, 0)) < 5 && !isNil(result.peers) && all(result.peers, .up)'`),
		checking("tcp: {}"),
		manyChecks(20),
	} {
		assert.NoError(t, Validate(block(t, fields)), fields)
	}
}

func TestEachMistakeIsNamedWithItsField(t *testing.T) {
	for fields, want := range map[string]string{
		"":                       " asks for nothing",
		"connection: {port: 80}": " asks for nothing",
		"preset: Redis":          `.preset is "Redis": use one of etcd, `,

		"preset: etcd, connection: {port: '2379'}":                                      `.connection.port is "2379": give the name of a container's port, or its number without quotes`,
		"preset: etcd, connection: {port: 65536}":                                       `.connection.port is "65536"`,
		"preset: etcd, connection: {secretName: other/db}":                              `.connection.secretName is "other/db"`,
		"preset: etcd, connection: {tls: {ports: [0]}}":                                 `.connection.tls.ports is "0"`,
		`preset: etcd, connection: {headers: {A: "b\r\nC: d"}}`:                         `.connection.headers has "A"`,
		"preset: etcd, connection: {basicAuth: {password: '{{secret.a}}'}}":             ".connection.basicAuth.password uses {{secret.a}}, which needs spec.resourcePlugin.application.connection.secretName",
		"preset: etcd, connection: {headers: {A: '{{pod.result}}'}}":                    ".connection.headers.A uses {{pod.result}}, which cannot be used there",
		`preset: redis, connection: {sendFirst: 'AUTH a\r\n'}`:                          `.connection.sendFirst ends in a backslash and an "n"`,
		"preset: etcd, connection: {secretName: db, tls: {serverName: '{{secret.a}}'}}": ".connection.tls.serverName uses {{secret.a}}, which cannot be used there",

		"leader: {}": ".leader needs one of matchLabels, http, tcp and analysis",
		onPort + "leader: {matchLabels: {a: b}, http: {}}":   ".leader has both matchLabels and a call",
		"leader: {matchLabels: {role: the primary}}":         ".leader.matchLabels must map pod labels to values",
		onPort + "leader: {tcp: {send: ROLE}}":               ".leader needs a condition",
		onPort + "leader: {http: {path: '/{{pod.result}}'}}": ".leader.http.path uses {{pod.result}}, which cannot be used there",

		onPort + "handover: {http: {}}":                    ".handover needs to know the leader",
		"preset: redis, handover: {onTimeout: continue}":   `.handover.onTimeout is "continue": use one of ["wait" "proceed" "abort"]`,
		"preset: redis, handover: {timeout: '60'}":         `.handover.timeout is "60": give a duration of at least 1s`,
		"preset: redis, handover: {timeout: 0s}":           `.handover.timeout is "0s"`,
		"preset: etcd, leader: {matchLabels: {role: top}}": ".handover.http.json uses {{successor.result.header.member_id}}, which needs a leader probe with http or tcp",

		manyChecks(21):                  ".checks has 21 entries, and the limit is 20",
		onPort + "before: [{http: {}}]": `.before[0].name is ""`,
		onPort + "after: [{name: a, http: {}}, {name: a, tcp: {}}]": `.after has two entries named "a"`,
		"preset: redis, checks: [{name: caughtup, for: 5s}]":        ".checks[caughtup] needs exactly one of http, tcp and analysis, and has 0",
		"checks: [{name: a, http: {}}]":                             ".checks[a].http.port is missing",

		checking(`http: {}, condition: 'result == "{{pod.result}}"'`): ".checks[a].condition uses {{pod.result}}, which cannot be used there",
		checking(`http: {}, condition: 'result == {{pod.name'`):       ".checks[a].condition is not an expression",
		checking("http: {}, tcp: {}"):                                 ".checks[a] needs exactly one of http, tcp and analysis, and has 2",
		checking("http: {}, pods: followers"):                         `.checks[a].pods is "followers", which needs to know the leader`,
		checking("http: {}, pods: any"):                               `.checks[a].pods is "any"`,
		checking("http: {}, for: -1s"):                                `.checks[a].for is "-1s"`,
		checking("http: {}, condition: lag < 5"):                      ".checks[a].condition is not an expression over result that is true or false: unknown name lag",
		checking("http: {}, condition: result.a = 5"):                 ".checks[a].condition is not an expression",
		checking("http: {}, condition: asInt(result)"):                ".checks[a].condition is not an expression",
		checking("http: {method: get}"):                               `.checks[a].http.method is "get"`,
		checking("http: {method: CONNECT}"):                           `.checks[a].http.method is "CONNECT"`,
		checking("http: {path: status}"):                              `.checks[a].http.path is "status": give a path that starts with "/"`,
		checking("http: {path: 'http://db/status'}"):                  `.checks[a].http.path is "http://db/status"`,
		checking("http: {path: '{{pod.name}}/a'}"):                    `.checks[a].http.path is "{{pod.name}}/a"`,
		checking("http: {path: /a b}"):                                `.checks[a].http.path is "/a b"`,
		checking("http: {path: '/{{pod.ip}}'}"):                       ".checks[a].http.path uses {{pod.ip}}, which is not known",
		checking("http: {path: '/{{pod.name}'}"):                      `.checks[a].http.path has a "{{" without its "}}"`,
		checking("http: {json: {a: ['{{pod.name}']}}"):                `.checks[a].http.json has a "{{" without its "}}"`,
		checking("http: {json: {a: {'{{pod.name}}': 1}}}"):            `.checks[a].http.json has a template in the key "{{pod.name}}"`,
		checking("tcp: {send: '{{successor.name}}'}"):                 ".checks[a].tcp.send uses {{successor.name}}, which only a handover has",
		checking(`tcp: {send: 'PING\r\n'}`):                           `.checks[a].tcp.send ends in a backslash and an "n", not in a line end: put the text in double quotes`,
		checking("analysis: {}"):                                      ".checks[a].analysis.templateName is missing",
		checking("analysis: {templateName: a}, condition: result"):    ".checks[a].condition cannot apply to an analysis",

		withSecret + "before: [{name: a, analysis: {templateName: a, args: [{name: b, value: '{{secret.a}}'}]}}]": ".before[a].analysis.args[0].value uses {{secret.a}}, which cannot be used there",
		probed + "after: [{name: a, analysis: {templateName: a, args: [{name: b, value: '{{pod.result}}'}]}}]":    ".after[a].analysis.args[0].value uses {{pod.result}}, which cannot be used there",
	} {
		assert.ErrorContains(t, Validate(block(t, fields)), "spec.resourcePlugin.application"+want, fields)
	}
}

func TestAMessageStaysShort(t *testing.T) {
	long := strings.Repeat("x", 900)
	for _, fields := range []string{
		"preset: " + long, checking("http: {path: " + long + "}"), checking("http: {}, condition: " + long), checking("tcp: {send: '{{" + long + "}}'}"),
		checking("http: {headers: {" + long + ": '{{a}}'}}"), "leader: {matchLabels: {a: " + long + "}}",
	} {
		if err := Validate(block(t, fields)); assert.Error(t, err) {
			assert.Less(t, len(err.Error()), 500, err)
		}
	}
}
