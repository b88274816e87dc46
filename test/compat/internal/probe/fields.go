package probe

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Fields lists all that is set in a value, as "path = value". The paths are of Go names, so a message that decodes
// into the wrong field gives other lines even if it encodes as before.
func Fields(value any) []string {
	return slices.Sorted(slices.Values(fields("", reflect.ValueOf(value))))
}

func fields(path string, value reflect.Value) (lines []string) {
	if !value.IsValid() {
		return []string{path + " = nil"}
	}
	switch known := value.Interface().(type) {
	case time.Time:
		return []string{path + " = " + known.UTC().Format(time.RFC3339Nano)}
	case resource.Quantity:
		return []string{path + " = " + known.String()}
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return fields(path, value.Elem())
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() && !inner.IsZero() {
				lines = append(lines, fields(path+"."+field.Name, inner)...)
			}
		}
	case reflect.Map, reflect.Slice:
		for key, inner := range value.Seq2() {
			lines = append(lines, fields(fmt.Sprintf("%s[%v]", path, key), inner)...)
		}
	default:
		lines = []string{fmt.Sprintf("%s = %s %v", path, value.Kind(), value)}
	}
	return lines
}

// unsetFields names the fields of our own types that have no value.
func unsetFields(value reflect.Value) (names []string) {
	switch value.Kind() {
	case reflect.Pointer:
		return unsetFields(value.Elem())
	case reflect.Slice:
		for _, item := range value.Seq2() {
			names = append(names, unsetFields(item)...)
		}
	case reflect.Struct:
		if !strings.Contains(value.Type().PkgPath(), "/rollouts-resource-plugin/") {
			return nil
		}
		for field, inner := range value.Fields() {
			if inner.IsZero() {
				names = append(names, value.Type().Name()+"."+field.Name)
			} else {
				names = append(names, unsetFields(inner)...)
			}
		}
	}
	return names
}
