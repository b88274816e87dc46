package application

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// mostEntries bounds each list, since every check is sent to every pod.
const mostEntries = 20

// Validate returns the first reason why a block cannot work as written. No block is a valid one.
func Validate(block *pluginapi.Application) error {
	if block == nil {
		return nil
	}
	if block.Preset != "" && presets[block.Preset] == nil {
		return fmt.Errorf("%s.preset is %.80q: use one of %s", blockPath, block.Preset, strings.Join(PresetNames(), ", "))
	}
	if err := cmp.Or(checkNames("checks", block.Checks, checkName), checkNames("before", block.Before, actionName), checkNames("after", block.After, actionName)); err != nil {
		return err
	}
	spec := Resolve(block)
	if spec.Leader == nil && len(Calls(spec)) == 0 {
		return fmt.Errorf("%s asks for nothing: give a preset, a leader, checks or actions, or remove it", blockPath)
	}
	problems := []error{checkConnection(spec), checkLeader(spec), checkHandover(spec)}
	for _, check := range spec.Checks {
		problems = append(problems, checkCheck(spec, check))
	}
	for _, field := range Calls(spec) {
		problems = append(problems, checkCall(spec, field))
	}
	return cmp.Or(problems...)
}

var entryName = regexp.MustCompile(`^\w([\w. -]{0,61}\w)?$`)

func checkNames[T any](list string, entries []T, nameOf func(T) string) error {
	if len(entries) > mostEntries {
		return fmt.Errorf("%s.%s has %d entries, and the limit is %d: use fewer", blockPath, list, len(entries), mostEntries)
	}
	for i, entry := range entries {
		name := nameOf(entry)
		if !entryName.MatchString(name) {
			return fmt.Errorf("%s.%s[%d].name is %.80q: give up to 63 letters, digits, dots, dashes and spaces", blockPath, list, i, name)
		}
		if slices.ContainsFunc(entries[:i], func(other T) bool { return nameOf(other) == name }) {
			return fmt.Errorf("%s.%s has two entries named %q: rename one", blockPath, list, name)
		}
	}
	return nil
}

func checkConnection(spec *pluginapi.Application) error {
	const path = blockPath + ".connection"
	connection := spec.Connection
	if name := connection.SecretName; name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%s.secretName is %.80q: give the name alone of a Secret in the Rollout's namespace", path, name)
	}
	// The leader probe uses the connection too, so there is no result to use here.
	names := templateNames{spec: spec, secrets: true}
	problems := []error{checkPort(path+".port", connection.Port), checkHeaders(path, connection.Headers, names), checkSend(path+".sendFirst", connection.SendFirst, names)}
	if auth := connection.BasicAuth; auth != nil {
		problems = append(problems, names.check(path+".basicAuth.username", auth.Username), names.check(path+".basicAuth.password", auth.Password))
	}
	if tls := connection.TLS; tls != nil {
		problems = append(problems, templateNames{spec: spec}.check(path+".tls.serverName", tls.ServerName))
		for _, port := range tls.Ports {
			problems = append(problems, checkPort(path+".tls.ports", new(intstr.FromInt32(port))))
		}
	}
	return cmp.Or(problems...)
}

func checkLeader(spec *pluginapi.Application) error {
	leader := spec.Leader
	switch {
	case leader == nil:
		return nil
	case len(leader.MatchLabels) > 0 && (len(kindsOf(leader.Call)) > 0 || leader.Condition != ""):
		return fmt.Errorf("%s has both matchLabels and a call: keep one", leaderPath)
	case len(leader.MatchLabels) == 0 && len(kindsOf(leader.Call)) == 0:
		return fmt.Errorf("%s needs one of matchLabels, http, tcp and analysis", leaderPath)
	case leader.TCP != nil && leader.Condition == "":
		return fmt.Errorf(`%s needs a condition that tells a leader's reply from a follower's, such as: result contains "role:master"`, leaderPath)
	}
	if _, err := labels.ValidatedSelectorFromSet(leader.MatchLabels); err != nil {
		return fmt.Errorf("%s.matchLabels must map pod labels to values: %.300s", leaderPath, err.Error())
	}
	return nil
}

func checkHandover(spec *pluginapi.Application) error {
	switch {
	case spec.Handover == nil:
		return nil
	case spec.Leader == nil:
		return fmt.Errorf("%s needs to know the leader: add %s", handoverPath, leaderPath)
	}
	return oneOf(handoverPath+".onTimeout", spec.Handover.OnTimeout, pluginapi.OnTimeoutWait, pluginapi.OnTimeoutProceed, pluginapi.OnTimeoutAbort)
}

func checkCheck(spec *pluginapi.Application, check pluginapi.Check) error {
	path := entryPath("checks", check.Name)
	if byRole := check.Pods == pluginapi.CheckFollowers || check.Pods == pluginapi.CheckLeaders; byRole && spec.Leader == nil {
		return fmt.Errorf("%s.pods is %q, which needs to know the leader: add %s", path, check.Pods, leaderPath)
	}
	return cmp.Or(checkDuration(path+".for", check.For, 0),
		oneOf(path+".pods", check.Pods, pluginapi.CheckAll, pluginapi.CheckFollowers, pluginapi.CheckLeaders, pluginapi.CheckOnce))
}

func oneOf[T ~string](path string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %.80q: use one of %q", path, value, allowed)
}

func checkDuration(path, text string, least time.Duration) error {
	if duration, err := time.ParseDuration(text); text != "" && (err != nil || duration < least) {
		return fmt.Errorf("%s is %.80q: give a duration of at least %s, in s, m or h, such as 30s or 5m", path, text, least)
	}
	return nil
}

func checkPort(path string, port *intstr.IntOrString) error {
	switch {
	case port == nil:
	case port.Type == intstr.Int && len(validation.IsValidPortNum(port.IntValue())) > 0, port.Type == intstr.String && len(validation.IsValidPortName(port.StrVal)) > 0:
		return fmt.Errorf("%s is %.80q: give the name of a container's port, or its number without quotes", path, port.String())
	}
	return nil
}

func checkCall(spec *pluginapi.Application, field Field) error {
	kinds := kindsOf(field.Call)
	if len(kinds) != 1 {
		return fmt.Errorf("%s needs exactly one of http, tcp and analysis, and has %d", field.Path, len(kinds))
	}
	path, port := field.Path+"."+kinds[0], Port(field.Call, spec.Connection)
	// An AnalysisRun is stored, so its arguments may have neither a reply nor a credential.
	isStored := field.Analysis != nil
	names := templateNames{spec: spec, secrets: !isStored, results: !isStored && field.Path != leaderPath, successor: field.Path == handoverPath}
	problems := []error{checkDuration(field.Path+".timeout", field.Timeout, time.Second), checkCondition(field, templateNames{spec: spec, successor: names.successor}), checkPort(path+".port", port)}
	switch {
	case field.Analysis != nil:
		problems = append(problems, checkAnalysis(path, field.Analysis, names))
	case port == nil:
		return fmt.Errorf("%s.port is missing: give it there or in %s.connection.port", path, blockPath)
	case field.HTTP != nil:
		problems = append(problems, checkHTTP(path, field.HTTP, names))
	default:
		problems = append(problems, checkSend(path+".send", field.TCP.Send, names))
	}
	return cmp.Or(problems...)
}

// conditionNames has what an AnalysisTemplate's condition may use. Upstream can only compile one against a real result.
type conditionNames struct {
	Result  any                `expr:"result"`
	AsInt   func(any) int64    `expr:"asInt"`
	AsFloat func(any) float64  `expr:"asFloat"`
	IsNaN   func(float64) bool `expr:"isNaN"`
	IsInf   func(float64) bool `expr:"isInf"`
	IsNil   func(any) bool     `expr:"isNil"`
	Default func(any, any) any `expr:"default"`
}

// checkCondition allows only templates of names and addresses, which cannot end the string that they stand in.
func checkCondition(field Field, names templateNames) error {
	switch {
	case field.Condition == "":
		return nil
	case field.Analysis != nil:
		return fmt.Errorf("%s.condition cannot apply to an analysis: put it in the AnalysisTemplate", field.Path)
	}
	condition, err := Expand(field.Condition, names.lookup)
	if err != nil {
		return fmt.Errorf("%s.condition %w", field.Path, err)
	}
	if _, err := expr.Compile(condition, expr.Env(conditionNames{}), expr.AsBool()); err != nil {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("%s.condition is not an expression over result that is true or false: %.200s", field.Path, firstLine)
	}
	return nil
}

func checkHTTP(path string, call *pluginapi.HTTPCall, names templateNames) error {
	target, err := ExpandPath(cmp.Or(call.Path, "/"), names.lookup)
	if err != nil {
		return fmt.Errorf("%s.path %w", path, err)
	}
	if _, err := url.ParseRequestURI(target); err != nil || !strings.HasPrefix(target, "/") || strings.ContainsAny(target, " #") {
		return fmt.Errorf("%s.path is %.80q: give a path that starts with \"/\", without a host and with special characters escaped", path, call.Path)
	}
	return cmp.Or(oneOf(path+".method", call.Method, "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"), names.check(path+".path", call.Path),
		checkHeaders(path, call.Headers, names), checkJSON(path+".json", map[string]any(call.JSON), names))
}

func checkJSON(path string, value any, names templateNames) error {
	var problems []error
	switch value := value.(type) {
	case string:
		return names.check(path, value)
	case []any:
		for _, item := range value {
			problems = append(problems, checkJSON(path, item, names))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if strings.Contains(key, "{{") {
				return fmt.Errorf("%s has a template in the key %.80q: only values are filled in", path, key)
			}
			problems = append(problems, checkJSON(path, value[key], names))
		}
	}
	return cmp.Or(problems...)
}

// checkSend catches a line end that YAML has left as a backslash and a letter. The pod would wait for the real one.
func checkSend(path, text string, names templateNames) error {
	if strings.HasSuffix(text, `\n`) {
		return fmt.Errorf(`%s ends in a backslash and an "n", not in a line end: put the text in double quotes`, path)
	}
	return names.check(path, text)
}

func checkHeaders(path string, headers map[string]string, names templateNames) error {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers[name]) {
			return fmt.Errorf("%s.headers has %.80q, whose name or value is not allowed in HTTP: remove any space from the name, and any line break", path, name)
		}
		if err := names.check(fmt.Sprintf("%s.headers.%.80s", path, name), headers[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkAnalysis(path string, call *pluginapi.AnalysisCall, names templateNames) error {
	if call.TemplateName == "" {
		return fmt.Errorf("%s.templateName is missing: name an AnalysisTemplate", path)
	}
	for i, arg := range call.Args {
		if err := names.check(fmt.Sprintf("%s.args[%d].value", path, i), arg.Value); err != nil {
			return err
		}
	}
	return nil
}

// templateNames says what a template may use beside the pod's name and address.
type templateNames struct {
	spec                        *pluginapi.Application
	secrets, results, successor bool
}

func (n templateNames) check(path, template string) error {
	filled, err := Expand(template, n.lookup)
	if err == nil && strings.Contains(filled, "{{") {
		err = errors.New(`has a "{{" without its "}}"`)
	}
	if err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return nil
}

// lookup is a Lookup that gives a made-up value for every name that is allowed.
func (n templateNames) lookup(name string) (string, error) {
	subject, field, _ := strings.Cut(name, ".")
	isMember, isResult := subject == "pod" || subject == "successor", field == "result" || strings.HasPrefix(field, "result.")
	isSecret := subject == "secret" && len(validation.IsConfigMapKey(field)) == 0
	leaderReplies := n.spec.Leader != nil && (n.spec.Leader.HTTP != nil || n.spec.Leader.TCP != nil)
	var problem string
	switch {
	case !isSecret && (!isMember || (field != "name" && field != "address" && !isResult)):
		problem = "is not known: use the name, address or result of pod or successor, or secret.<key>"
	case subject == "successor" && !n.successor:
		problem = "only a handover has"
	case isSecret && !n.secrets, isMember && isResult && !n.results:
		problem = "cannot be used there"
	case isSecret && n.spec.Connection.SecretName == "":
		problem = "needs " + blockPath + ".connection.secretName"
	case isMember && isResult && !leaderReplies:
		problem = "needs a leader probe with http or tcp"
	default:
		return "x", nil
	}
	return "", fmt.Errorf("uses {{%.80s}}, which %s", name, problem)
}
