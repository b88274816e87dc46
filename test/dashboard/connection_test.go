package dashboard_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestThePageOutlivesTheDashboard(t *testing.T) {
	h := harness.New(t)
	_, rollout := pausedSet(h)
	port, err := cluster.FreePort()
	require.NoError(t, err)
	u := newUser(h, fmt.Sprint("--port=", port))
	u.openRollout("db")
	u.counts(".tile.new", 1)

	u.dashboard.Stop()
	u.sees("#offline", "The connection to the dashboard is lost", "What you see is from")
	u.sees("#connection", "Offline")
	u.fitsEveryScreen("offline")
	rollout.Promote()
	u.startDashboard(fmt.Sprint("--port=", port))
	u.counts(".tile.new", 2)
	u.reads("#offline", "")
}

func TestThePageOutlivesALossOfTheCluster(t *testing.T) {
	h := harness.New(t)
	_, rollout := pausedSet(h)
	port, err := cluster.FreePort()
	require.NoError(t, err)
	address := fmt.Sprint("127.0.0.1:", port)
	cut := forwardToCluster(h, address)
	u := newUser(h, "--server=https://"+address)
	u.openRollout("db")
	u.counts(".tile.new", 1)

	cut()
	u.sees("#offline", "The cluster does not answer", "What you see is from")
	u.begin("promote")
	u.sees("dialog [role=alert]", "The cluster does not answer")
	u.press("Escape")
	rollout.Promote()
	forwardToCluster(h, address)
	u.counts(".tile.new", 2)
	u.reads("#offline", "")
}

// forwardToCluster makes the API server reachable at the address, until cut is called or the test ends.
func forwardToCluster(h *harness.H, address string) (cut func()) {
	h.T.Helper()
	server, err := url.Parse(h.Cluster.Config.Host)
	require.NoError(h.T, err)
	listener, err := net.Listen("tcp", address)
	require.NoError(h.T, err)
	ctx, cut := context.WithCancel(h.Ctx)
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { near.Close() })
			if far, err := net.Dial("tcp", server.Host); err == nil {
				go relay(far, near)
				go relay(near, far)
			}
		}
	}()
	return cut
}

func relay(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(to, from) // It ends when either side is closed.
}
