//go:build linux

package kubelet

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLoopbackRangesDoNotCollide(t *testing.T) {
	// Chosen at random alone, this many would all but surely have two in common.
	taken := map[netip.Addr]bool{}
	for range 80 {
		reserved, err := reserveLoopback()
		require.NoError(t, err)
		t.Cleanup(reserved.release)
		require.NotContains(t, taken, reserved.last)
		taken[reserved.last] = true
	}
}

func TestMadeUpAddressesTakeNoConnection(t *testing.T) {
	k := &Kubelet{lastIP: firstMadeUpAddress}
	for range 1 << 20 {
		if address := k.nextAddress(&sandbox{}); !address.IsMulticast() {
			require.Fail(t, "a pod could be reached", address.String())
		}
	}
}
