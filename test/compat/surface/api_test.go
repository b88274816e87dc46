package surface

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
)

// A package's API is recorded as Go declarations with no bodies, which any later toolchain can read. The file's
// name is the package's folder, with dots for slashes.
const (
	module    = "github.com/argoproj-labs/rollouts-resource-plugin"
	apiFolder = "api"
	apiSuffix = ".go.txt"
)

func TestRecordGoAPI(t *testing.T) {
	recording, source := release.Recording(t), released(t, "RELEASED_SOURCE")
	listed := output(t, source, exec.Command("go", "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."))
	importable := slices.DeleteFunc(strings.Fields(string(listed)), isInternal)
	require.NotEmpty(t, importable)
	packages := compiled(t, source, importable)
	for _, path := range importable {
		pkg, err := packages.Import(path)
		require.NoError(t, err)
		text := declarations(t, pkg, nil)
		require.False(t, slices.ContainsFunc(importsOf(t, text), isInternal), "%s exposes an internal type, which is free to change", path)
		require.Empty(t, apidiff.Changes(typeCheck(t, path, text, packages), pkg).Changes, "the record of %s is not faithful", path)
		recording.Write(t, apiFolder+"/"+strings.ReplaceAll(strings.TrimPrefix(path, module+"/"), "/", ".")+apiSuffix, text)
	}
}

func TestGoAPI(t *testing.T) {
	release.Each(t, func(t *testing.T, r release.Release) {
		records := map[string][]byte{}
		var needed []string
		for _, file := range r.List(t, apiFolder) {
			path := module + "/" + strings.ReplaceAll(strings.TrimSuffix(file, apiSuffix), ".", "/")
			records[path] = r.Read(t, apiFolder+"/"+file)
			needed = slices.Concat(needed, []string{path}, importsOf(t, records[path]))
		}
		packages := compiled(t, repository(t), needed)
		for path, record := range records {
			today, err := packages.Import(path)
			require.NoError(t, err)
			assertNoBreaks(t, r, apiBreaks(t, record, today, packages))
		}
	})
}

func TestGoAPICheckFindsBreaks(t *testing.T) {
	const source = `package p
		type Plugin interface{ Run(Goal) error }
		type Goal struct { Units int32; note string; inner }
		type inner struct{ Paused bool }
		type List[T any] []T
		type Phase string
		const Done Phase = "Done"
		var Default = Goal{}
		func (g Goal) Fits(units ...int) bool { return true }
		func (l List[T]) First() T { return l[0] }
		func Serve(Plugin) {}`
	record := declarations(t, typeCheck(t, "p", []byte(source), nil), nil)
	for _, test := range []struct{ from, to, finding string }{
		{"note string", "Added, remark string", ""},
		{"func Serve", "func Start", "Serve: removed"},
		{"Serve(Plugin)", "Serve(Plugin, int)", "Serve: changed"},
		{"Units int32", "Units int64", "Goal.Units: changed"},
		{"Paused bool", "", "Paused: removed"},
		{"note string", "notes []string", "comparable"},
		{"Run(Goal) error", "Run(Goal) error; Stop()", "Plugin.Stop: added"},
		{`"Done"`, `"Finished"`, "Done: value changed"},
		{"(g Goal)", "(g *Goal)", "Fits: removed"},
	} {
		today := typeCheck(t, "p", []byte(strings.Replace(source, test.from, test.to, 1)), nil)
		findings := strings.Join(apiBreaks(t, record, today, nil), "\n")
		if test.finding == "" {
			assert.Empty(t, findings)
		} else {
			assert.Contains(t, findings, test.finding)
		}
	}
}

func TestGoAPICheckFollowsAMovedType(t *testing.T) {
	const goal = "type Goal struct{ Units int32 }; func (Goal) Fits() bool"
	record := []byte("package p; func Run(Goal); " + goal)
	breaks := func(moved string) []string {
		packages := onlyPackage{typeCheck(t, "q", []byte("package q; "+moved), nil)}
		return apiBreaks(t, record, typeCheck(t, "p", []byte(`package p; import "q"; type Goal = q.Goal; func Run(q.Goal)`), packages), packages)
	}
	assert.Empty(t, breaks(goal))
	assert.Equal(t, []string{"p: Goal.Units: changed from int32 to int64"}, breaks(strings.Replace(goal, "int32", "int64", 1)))
	assert.Equal(t, []string{"p: Goal.Fits: removed"}, breaks(strings.Replace(goal, "Fits", "Suits", 1)))
}

type onlyPackage struct{ *types.Package }

func (p onlyPackage) Import(string) (*types.Package, error) { return p.Package, nil }

// apiBreaks compares a record with today's package. A type that has moved to another package and left an alias
// breaks no one, but apidiff would call it changed and look no further, so it is first put back.
func apiBreaks(t *testing.T, record []byte, today *types.Package, packages types.Importer) (findings []string) {
	before, moved := typeCheck(t, today.Path(), record, packages), map[string]*types.Named{}
	for _, name := range before.Scope().Names() {
		old, wasType := before.Scope().Lookup(name).(*types.TypeName)
		now, isType := today.Scope().Lookup(name).(*types.TypeName)
		if wasType && isType && !old.IsAlias() {
			if target, isNamed := types.Unalias(now.Type()).(*types.Named); isNamed && target.Obj().Pkg() != today {
				moved[name] = target
			}
		}
	}
	if len(moved) > 0 {
		today = typeCheck(t, today.Path(), declarations(t, today, moved), packages)
	}
	for _, change := range apidiff.Changes(before, today).Changes {
		if !change.Compatible {
			findings = append(findings, strings.TrimPrefix(before.Path(), module+"/")+": "+change.Message)
		}
	}
	return findings
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// compiled imports packages from the build cache, which costs far less than checking their sources would.
func compiled(t *testing.T, dir string, paths []string) types.Importer {
	exportData := map[string]string{}
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Export}}\t{{.Dir}}"}, paths...)...)
	for line := range strings.Lines(string(output(t, dir, list))) {
		columns := strings.Split(strings.TrimSpace(line), "\t")
		exportData[columns[0]] = columns[1]
		if strings.HasPrefix(columns[0], module) {
			dependOn(t, columns[2])
		}
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportData[path]) })
}

func parse(t *testing.T, files *token.FileSet, source []byte) *ast.File {
	file, err := parser.ParseFile(files, "api.go", source, parser.SkipObjectResolution)
	require.NoError(t, err)
	return file
}

func importsOf(t *testing.T, source []byte) (paths []string) {
	for _, imported := range parse(t, token.NewFileSet(), source).Imports {
		paths = append(paths, strings.Trim(imported.Path.Value, `"`))
	}
	return paths
}

func typeCheck(t *testing.T, path string, source []byte, packages types.Importer) *types.Package {
	files := token.NewFileSet()
	config := types.Config{Importer: packages, IgnoreFuncBodies: true}
	pkg, err := config.Check(path, files, []*ast.File{parse(t, files, source)}, nil)
	require.NoError(t, err)
	return pkg
}

var notInIdentifier = regexp.MustCompile(`\W+`)

// declarations writes what a package exports, and the unexported types that can be reached from that. The
// moved types, which are keyed by the name of their alias, are written as if they were the package's own.
func declarations(t *testing.T, pkg *types.Package, moved map[string]*types.Named) []byte {
	imports := map[string]string{}
	qualify := func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		name := other.Name()
		for imports[name] != "" && imports[name] != other.Path() {
			name += "_"
		}
		imports[name] = other.Path()
		return name
	}
	var body string
	for written, grew := map[string]bool{}, true; grew; {
		grew = false
		mentioned := notInIdentifier.Split(body, -1)
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			_, isType := object.(*types.TypeName)
			if !written[name] && (object.Exported() || (isType && slices.Contains(mentioned, name))) {
				if target := moved[name]; target != nil {
					object = target.Obj()
				}
				body += declaration(object, qualify) + "\n\n"
				written[name], grew = true, true
			}
		}
	}
	for name, target := range moved {
		body = regexp.MustCompile(`\b`+regexp.QuoteMeta(types.TypeString(target, qualify))+`\b`).ReplaceAllString(body, name)
	}
	header := "package " + pkg.Name() + "\n\n"
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		header += fmt.Sprintf("import %s %q\n", name, imports[name])
	}
	text, err := format.Source([]byte(header + body))
	require.NoError(t, err)
	return text
}

func declaration(object types.Object, qualify types.Qualifier) string {
	if constant, isConstant := object.(*types.Const); isConstant {
		kind := types.TypeString(constant.Type(), qualify)
		if strings.HasPrefix(kind, "untyped ") {
			kind = ""
		}
		return fmt.Sprintf("const %s %s = %s", constant.Name(), kind, constant.Val().ExactString())
	}
	named, isNamed := object.Type().(*types.Named)
	if !isNamed || named.Obj() != object {
		return types.ObjectString(object, qualify)
	}
	var text bytes.Buffer
	// This spreads a struct's fields and an interface's methods over lines.
	spread := strings.NewReplacer("; ", "\n", "struct{", "struct{\n", "interface{", "interface{\n")
	fmt.Fprintf(&text, "type %s %s", types.TypeString(named, qualify), spread.Replace(types.TypeString(visible(named.Underlying()), qualify)))
	for method := range named.Methods() {
		if method.Exported() {
			fmt.Fprintf(&text, "\nfunc (%s) %s", types.TypeString(method.Signature().Recv().Type(), qualify), method.Name())
			types.WriteSignature(&text, method.Signature(), qualify)
		}
	}
	return text.String()
}

// visible drops the fields of a struct that its users cannot see, and keeps whether it can be compared.
func visible(underlying types.Type) types.Type {
	structure, isStruct := underlying.(*types.Struct)
	if !isStruct {
		return underlying
	}
	fields := slices.DeleteFunc(slices.Collect(structure.Fields()), func(field *types.Var) bool { return !field.Exported() && !field.Embedded() })
	if types.Comparable(types.NewStruct(fields, nil)) && !types.Comparable(structure) {
		fields = append(fields, types.NewField(token.NoPos, nil, "_", types.NewSlice(types.Typ[types.Int]), false))
	}
	return types.NewStruct(fields, nil)
}
