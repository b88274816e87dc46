package transient_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/transient"
)

func TestAValueIsSharedWhileInUseAndDroppedAfter(t *testing.T) {
	var value transient.Value[[]string]
	builds := 0
	build := func() *[]string { builds++; return &[]string{"built"} }

	inUse := value.Get(build)
	runtime.GC()
	assert.Same(t, inUse, value.Get(build))
	assert.Equal(t, 1, builds)

	runtime.GC()
	assert.Equal(t, []string{"built"}, *value.Get(build))
	assert.Equal(t, 2, builds)
}
