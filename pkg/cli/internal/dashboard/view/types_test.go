package view

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write page/types.d.ts")

// The page's type checker is only as good as its idea of what the server sends.
func TestThePageHasTheseTypes(t *testing.T) {
	const declarations = "../page/types.d.ts"
	file, err := parser.ParseFile(token.NewFileSet(), "types.go", nil, 0)
	require.NoError(t, err)
	wanted := "// Generated from view/types.go by: go test ./pkg/cli/internal/dashboard/view -update\n" + typeScriptOf(file)
	if *update {
		require.NoError(t, os.WriteFile(declarations, []byte(wanted), 0o644))
	}
	stored, err := os.ReadFile(declarations)
	require.NoError(t, err)
	require.Equal(t, wanted, string(stored), "run this test with -update")
}

func typeScriptOf(file *ast.File) string {
	var specs []*ast.TypeSpec
	constants := map[string][]string{}
	for node := range ast.Preorder(file) {
		switch spec := node.(type) {
		case *ast.TypeSpec:
			specs = append(specs, spec)
		case *ast.ValueSpec:
			name := types.ExprString(spec.Type)
			constants[name] = append(constants[name], types.ExprString(spec.Values[0]))
		}
	}
	var out strings.Builder
	for _, spec := range specs {
		record, isStruct := spec.Type.(*ast.StructType)
		if !isStruct {
			fmt.Fprintf(&out, "\nexport type %s = %s;\n", spec.Name, strings.Join(constants[spec.Name.Name], " | "))
			continue
		}
		fmt.Fprintf(&out, "\nexport interface %s {\n", spec.Name)
		for _, field := range record.Fields.List {
			name, omission, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
			if omission != "" {
				name += "?"
			}
			fmt.Fprintf(&out, "  %s: %s;\n", name, typeScriptName(types.ExprString(field.Type)))
		}
		out.WriteString("}\n")
	}
	return out.String()
}

func typeScriptName(goName string) string {
	if item, isSlice := strings.CutPrefix(goName, "[]"); isSlice {
		return typeScriptName(item) + "[]"
	}
	switch goName {
	case "int", "int32", "int64", "float64", "*float64":
		return "number"
	case "bool":
		return "boolean"
	case "time.Time":
		return "string"
	}
	return goName
}
