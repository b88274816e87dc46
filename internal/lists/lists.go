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
