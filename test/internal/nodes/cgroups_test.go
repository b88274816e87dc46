//go:build linux

package nodes

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOwnCgroupsAreReadInBothVersions(t *testing.T) {
	assert.Equal(t, cgroup{"cpu,cpuacct": "/sys/fs/cgroup/cpu,cpuacct/ci:1", "name=systemd": "/sys/fs/cgroup/systemd"},
		parseCgroups("4:cpu,cpuacct:/ci:1\n1:name=systemd:/\n"))
	assert.Equal(t, cgroup{"": "/sys/fs/cgroup/user.slice/session-1.scope"}, parseCgroups("0::/user.slice/session-1.scope\n"))
}

func TestVersion2GoesUpToACgroupThatHandsDownEveryController(t *testing.T) {
	root := t.TempDir()
	for dir, controllers := range map[string]string{"": "cpu io memory pids", "user": "memory pids", "user/session": ""} {
		require.NoError(t, write(filepath.Join(root, dir, "cgroup.subtree_control"), controllers+"\n"))
	}
	found, err := nearestDelegating(root, root+"/user/session")
	require.NoError(t, err)
	assert.Equal(t, root, found)

	_, err = nearestDelegating(root+"/user", root+"/user/session")
	assert.ErrorContains(t, err, "cpu, memory, pids")
}
