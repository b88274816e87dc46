// Package transient keeps what is costly to hold and cheap to make again, such as the decoded form of a cached object.
package transient

import (
	"sync"
	"weak"
)

// Value keeps a T until a garbage collection finds no one using it. So a burst of reads shares one, and thousands of
// objects at rest keep none. The zero Value is empty.
type Value[T any] struct {
	mu   sync.Mutex
	kept weak.Pointer[T]
}

// Get returns the T that is kept, or else the one that build returns. It is shared, and must not be changed.
func (v *Value[T]) Get(build func() *T) *T {
	v.mu.Lock()
	defer v.mu.Unlock()
	value := v.kept.Value()
	if value == nil {
		value = build()
		v.kept = weak.Make(value)
	}
	return value
}
