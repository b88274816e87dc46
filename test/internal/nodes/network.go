//go:build linux

package nodes

import (
	"context"
	"fmt"
	"strings"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// The sandbox and its nodes share one bridge. Each node has a range of pods, which the others reach by a static route.
const (
	// BridgeAddress is the sandbox's own address, at which nodes find the API server.
	BridgeAddress = "10.77.0.1"
	bridge        = "nodes"
	podRange      = "10.78.0.0/16"
)

// Address is where the node's kubelet and host ports are.
func (n *Node) Address() string { return fmt.Sprintf("10.77.0.%d", 10+n.index) }

func (n *Node) podRange() string { return fmt.Sprintf("10.78.%d.0/24", n.index) }

func (s Sandbox) ip(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		if err := s.Programs.run(ctx, append([]string{"/bin/ip"}, strings.Fields(command)...)...); err != nil {
			return err
		}
	}
	return nil
}

func (s Sandbox) createNetwork(ctx context.Context) error {
	commands := []string{
		"link set lo up",
		// A bridge without an address of its own changes it as nodes come and go.
		"link add " + bridge + " address 02:00:00:00:00:01 type bridge",
		"address add " + BridgeAddress + "/24 dev " + bridge,
		"link set " + bridge + " up",
		// The sandbox has no kube-proxy, so it reaches Services through the first node.
		"route add " + cluster.ServiceRange + " via " + s.node(0).Address(),
	}
	for index := range Count {
		commands = append(commands, "route add "+s.node(index).route())
	}
	return s.ip(ctx, commands...)
}

func (n *Node) route() string { return n.podRange() + " via " + n.Address() }

// plugIn connects the running node to the bridge. It has the same hardware address after every boot.
func (n *Node) plugIn(ctx context.Context) error {
	return n.sandbox.ip(ctx,
		fmt.Sprintf("link add %s type veth peer name eth0 address 02:00:00:00:01:%02d netns %d", n.Name(), n.index, n.process.PID()),
		"link set "+n.Name()+" master "+bridge+" up")
}

func (n *Node) unplug(ctx context.Context) error { return n.sandbox.ip(ctx, "link delete "+n.Name()) }
