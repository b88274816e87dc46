// Package mergepatch edits string maps, such as labels and selectors, in a way that can be undone.
package mergepatch

import "maps"

// Strings is a JSON merge patch for a map of strings. A nil value removes its key.
type Strings map[string]*string

// Between returns the patch that turns one map into the other.
func Between(before, after map[string]string) Strings {
	patch := Strings{}
	for key := range before {
		if _, kept := after[key]; !kept {
			patch[key] = nil
		}
	}
	for key, value := range after {
		if old, found := before[key]; !found || old != value {
			patch[key] = &value
		}
	}
	return patch
}

// Apply returns a patched copy, which is never nil.
func (p Strings) Apply(target map[string]string) map[string]string {
	result := make(map[string]string, len(target))
	maps.Copy(result, target)
	for key, value := range p {
		if value == nil {
			delete(result, key)
		} else {
			result[key] = *value
		}
	}
	return result
}

// Overlay returns a copy of base with the additions, and the patch that takes them off again.
func Overlay(base, additions map[string]string) (result map[string]string, undo Strings) {
	result = Between(nil, additions).Apply(base)
	return result, Between(result, base)
}
