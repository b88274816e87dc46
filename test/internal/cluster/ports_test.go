package cluster

import (
	"net"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPortIsHandedOutOnceEvenIfNothingListensOnIt(t *testing.T) {
	port, err := FreePort()
	require.NoError(t, err)
	runtime.GC()
	assert.False(t, reserve(port))

	listener, err := net.Listen("tcp", loopback(port))
	require.NoError(t, err)
	assert.NoError(t, listener.Close())
}
