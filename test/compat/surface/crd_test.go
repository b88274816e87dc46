package surface

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
)

const (
	crdFile      = "crd-fields.yaml"
	keepsUnknown = "x-kubernetes-preserve-unknown-fields"
)

// keywords are what a schema says of one field, leaving out its documentation and the fields inside it.
type keywords = map[string]any

// crdFields are by path, such as Rollout/v1alpha1.spec.resourcePlugin. A list's items end in ".[]", and a map's
// values in ".*".
type crdFields map[string]keywords

func TestRecordCRDs(t *testing.T) {
	recording, source := release.Recording(t), released(t, "RELEASED_SOURCE")
	output(t, source, exec.Command("go", "run", "./hack/manifests"))
	ours, err := manifests.Read(filepath.Join(source, "dist", "crds.yaml"))
	require.NoError(t, err)
	upstreamDir, err := manifests.UpstreamDir(source)
	require.NoError(t, err)
	theirs, err := manifests.Read(filepath.Join(upstreamDir, "manifests", "install.yaml"))
	require.NoError(t, err)

	// The fields around ours are kept too, since it is they that say what is required.
	all, upstream, added := fieldsOf(t, ours), fieldsOf(t, theirs), crdFields{}
	for path, field := range all {
		if !reflect.DeepEqual(field, upstream[path]) {
			for ; path != ""; path = parentOf(path) {
				added[path] = all[path]
			}
		}
	}
	text, err := yaml.Marshal(added)
	require.NoError(t, err)
	recording.Write(t, crdFile, text)
}

func TestCRDs(t *testing.T) {
	rendered, err := manifests.Render(repository(t), manifests.DefaultImage)
	require.NoError(t, err)
	today := fieldsOf(t, rendered.CRDs)
	release.Each(t, func(t *testing.T, r release.Release) {
		var before crdFields
		require.NoError(t, yaml.Unmarshal(r.Read(t, crdFile), &before))
		assertNoBreaks(t, r, crdBreaks(before, today))
	})
}

func TestCRDsCheckFindsBreaks(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {scope: Namespaced, names: {kind: A, plural: as},
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: {required: [name], properties: {
    name: {type: string, minLength: 1, maxLength: 9}, modes: {items: {enum: [a, b]}}, config: {` + keepsUnknown + `: true}}}}}}}]}}`
	parse := func(text string) crdFields {
		objects, err := manifests.Parse([]byte("---\n" + text))
		require.NoError(t, err)
		return fieldsOf(t, objects)
	}
	for _, test := range []struct{ from, to, finding string }{
		{"maxLength: 9", "maxLength: 10, description: Longer", ""},
		{"minLength: 1, ", "", ""},
		{"[a, b]", "[a, b, c]", ""},
		{"required: [name], ", "", ""},
		{"modes:", "added: {type: object, required: [a]}, modes:", ""},
		{"modes:", "kinds:", "A/v1.spec.modes: removed"},
		{"type: string", "type: integer", "A/v1.spec.name: type"},
		{"[name]", "[name, modes]", "A/v1.spec: required"},
		{"[a, b]", "[a]", "A/v1.spec.modes.[]: enum"},
		{"type: string", "type: string, enum: [a]", "A/v1.spec.name: enum"},
		{"maxLength: 9", "maxLength: 8", "A/v1.spec.name: maxLength"},
		{"minLength: 1", "minLength: 2", "A/v1.spec.name: minLength"},
		{"type: string", "type: string, pattern: a", "A/v1.spec.name: pattern"},
		{"type: string", "type: string, default: a", "A/v1.spec.name: default"},
		{"type: string", "type: string, x-kubernetes-validations: [{rule: self != 'a'}]", "A/v1.spec.name: new rule self != 'a'"},
		{"required: [name], ", "x-kubernetes-validations: [{rule: has(self.name) != has(self.names)}], ", ""},
		{"required: [name], ", "x-kubernetes-validations: [{rule: has(self.name) != has(self.modes)}], ", "A/v1.spec: new rule"},
		{"required: [name], ", "x-kubernetes-validations: [{rule: has(self.modes) != has(self.names)}], ", "A/v1.spec: new rule"},
		{keepsUnknown + ": true", "", "A/v1.spec.config: " + keepsUnknown},
		{keepsUnknown + ": true", keepsUnknown + ": true, properties: {a: {type: string}}", "A/v1.spec.config.a: declared"},
		{"served: true", "served: false", "A/v1: served"},
		{"plural: as", "plural: bs", "A/v1: plural"},
	} {
		findings := strings.Join(crdBreaks(parse(crd), parse(strings.Replace(crd, test.from, test.to, 1))), "\n")
		if test.finding == "" {
			assert.Empty(t, findings, test.to)
		} else {
			assert.Contains(t, findings, test.finding)
		}
	}
}

func parentOf(path string) string { return path[:max(strings.LastIndex(path, "."), 0)] }

func fieldsOf(t *testing.T, objects manifests.Objects) crdFields {
	fields := crdFields{}
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		var spec struct {
			Scope    string
			Names    struct{ Kind, Plural string }
			Versions []struct {
				Name         string
				Served       bool
				Subresources keywords
				Schema       struct{ OpenAPIV3Schema keywords }
			}
		}
		encoded, err := json.Marshal(object.Object["spec"])
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(encoded, &spec))
		for _, version := range spec.Versions {
			root := spec.Names.Kind + "/" + version.Name
			fields.add(root, version.Schema.OpenAPIV3Schema)
			maps.Copy(fields[root], keywords{"scope": spec.Scope, "plural": spec.Names.Plural, "served": version.Served, "statusSubresource": version.Subresources["status"] != nil})
		}
	}
	return fields
}

func (f crdFields) add(path string, schema keywords) {
	f[path] = keywords{}
	for keyword, value := range schema {
		inner, isSchema := value.(keywords)
		switch {
		case keyword == "description":
		case keyword == "properties":
			for name, property := range inner {
				f.add(path+"."+name, property.(keywords))
			}
		case keyword == "items":
			f.add(path+".[]", inner)
		case keyword == "additionalProperties" && isSchema:
			f.add(path+".*", inner)
		case keyword == "x-kubernetes-validations":
			var rules []any
			for _, validation := range listOf(value) {
				rules = append(rules, strings.Join(strings.Fields(fmt.Sprint(validation.(keywords)["rule"])), " "))
			}
			f[path]["rules"] = rules
		default:
			f[path][keyword] = value
		}
	}
}

// crdBreaks lists the ways in which today's CRDs may refuse, prune or change something that was accepted before.
func crdBreaks(before, today crdFields) (findings []string) {
	for path, old := range before {
		now, exists := today[path]
		if !exists {
			findings = append(findings, path+": removed")
			continue
		}
		// In general, nothing can tell whether one rule allows all that another does.
		for _, rule := range notIn(now["rules"], old["rules"]) {
			if !before.alwaysMet(path, fmt.Sprint(rule)) {
				findings = append(findings, fmt.Sprintf("%s: new rule %s", path, rule))
			}
		}
		either := maps.Clone(old)
		maps.Copy(either, now)
		delete(either, "rules")
		for keyword := range either {
			if narrows(keyword, old[keyword], now[keyword]) {
				findings = append(findings, fmt.Sprintf("%s: %s was %v and is %v", path, keyword, old[keyword], now[keyword]))
			}
		}
	}
	for path := range today {
		// Only the controller writes a status, and the stored objects show that what it wrote still fits.
		_, wasDeclared := before[path]
		if !wasDeclared && before[parentOf(path)][keepsUnknown] == true && strings.Split(path, ".")[1] != "status" {
			findings = append(findings, path+": declared where any value was allowed")
		}
	}
	slices.Sort(findings)
	return findings
}

// oneOfTwo is a rule that asks for exactly one of two fields.
var oneOfTwo = regexp.MustCompile(`^has\(self\.(\w+)\) != has\(self\.(\w+)\)$`)

// alwaysMet reports whether a rule only gives a required field an alternative that no object could have had.
func (f crdFields) alwaysMet(path, rule string) bool {
	names := oneOfTwo.FindStringSubmatch(rule)
	if names == nil {
		return false
	}
	_, hadAlternative := f[path+"."+names[2]]
	return slices.Contains(listOf(f[path]["required"]), any(names[1])) && !hadAlternative && f[path][keepsUnknown] != true
}

// narrows takes nil for a keyword that is absent. Any change to a keyword that it does not know counts.
func narrows(keyword string, old, now any) bool {
	oldBound, _ := old.(float64)
	bound, hasBound := now.(float64)
	switch keyword {
	case "required":
		return len(notIn(now, old)) > 0
	case "enum":
		return now != nil && (old == nil || len(notIn(old, now)) > 0)
	case "minimum", "minLength", "minItems", "minProperties":
		return hasBound && (old == nil || bound > oldBound)
	case "maximum", "maxLength", "maxItems", "maxProperties":
		return hasBound && (old == nil || bound < oldBound)
	case "pattern", "format":
		return now != nil && now != old
	case "nullable", keepsUnknown:
		return old == true && now != true
	}
	return !reflect.DeepEqual(old, now)
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

// notIn returns the items of one list that the other lacks.
func notIn(list, other any) []any {
	return slices.DeleteFunc(slices.Clone(listOf(list)), func(item any) bool { return slices.Contains(listOf(other), item) })
}
