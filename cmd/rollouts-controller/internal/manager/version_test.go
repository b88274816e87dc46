package manager

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyUntestedVersionsGetAWarning(t *testing.T) {
	for _, tested := range []string{"v1.34.0", "v1.34.3-eks-4096722", "v1.35.1+k3s1", "v1.36.2-gke.1000", "v1.37.12"} {
		assert.Empty(t, versionWarning(tested), tested)
	}
	for _, other := range []string{"v1.33.9", "v1.38.0-rc.0", "v1.4.0", "v2.35.0", "custom"} {
		assert.Contains(t, versionWarning(other), other)
	}
}

func TestVersionsWithoutAWarningAreThoseThatTheTestsRunOn(t *testing.T) {
	modules, err := os.ReadDir("../../../../test/controlplane")
	require.NoError(t, err)
	var tested, withoutWarning []string
	for _, module := range modules {
		tested = append(tested, module.Name())
	}
	for minor := range 100 {
		if version := fmt.Sprintf("1.%d", minor); versionWarning("v"+version+".1") == "" {
			withoutWarning = append(withoutWarning, version)
		}
	}
	assert.Equal(t, tested, withoutWarning)
}
