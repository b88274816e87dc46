//go:build !linux

package bench_test

// evictFromPageCache matters only to the memory figures, which need Linux.
func evictFromPageCache(string) error { return nil }
