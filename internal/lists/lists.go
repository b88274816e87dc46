// Package lists has what package slices lacks.
package lists

import "slices"

// AppendNew appends those of the items that the list does not have yet, and so keeps the order that a set would lose.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Find returns the first item that matches, or the zero value if none does.
func Find[T any](list []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		found = list[i]
	}
	return found
}
