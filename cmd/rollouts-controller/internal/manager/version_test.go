package manager

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyUntestedVersionsGetAWarning(t *testing.T) {
	for _, tested := range []string{"v1.34.0", "v1.34.3-eks-4096722", "v1.34.1+k3s1"} {
		assert.Empty(t, versionWarning(tested), tested)
	}
	for _, other := range []string{"v1.33.9", "v1.35.0", "v2.34.0", "custom"} {
		assert.Contains(t, versionWarning(other), other)
	}
}
