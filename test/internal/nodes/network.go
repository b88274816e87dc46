//go:build linux

package nodes

import (
	"context"
	"fmt"
	"strings"
	"time"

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
	return s.runEach(ctx, "/bin/ip", commands...)
}

func (s Sandbox) runEach(ctx context.Context, program string, commands ...string) error {
	for _, command := range commands {
		if err := s.Programs.run(ctx, append([]string{program}, strings.Fields(command)...)...); err != nil {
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

// SlowLink lets what one address sends to the node's pods through at 1 kB a second. All other traffic passes as before.
// A node can have one slow link at a time.
func (n *Node) SlowLink(ctx context.Context, from string) error {
	return n.sandbox.runEach(ctx, "/sbin/tc",
		"qdisc add dev "+n.Name()+" root handle 1: htb",
		"class add dev "+n.Name()+" parent 1: classid 1:1 htb rate 8kbit quantum 1500",
		"filter add dev "+n.Name()+" parent 1: protocol ip u32 match ip src "+from+" match ip dst "+n.podRange()+" flowid 1:1")
}

// RestoreLink undoes SlowLink. It lets the queue empty first, since TCP would take a minute to send its packets again.
func (n *Node) RestoreLink(ctx context.Context) error {
	if err := n.sandbox.runEach(ctx, "/sbin/tc", "class change dev "+n.Name()+" parent 1: classid 1:1 htb rate 1gbit quantum 1500"); err != nil {
		return err
	}
	time.Sleep(2 * time.Second)
	return n.sandbox.runEach(ctx, "/sbin/tc", "qdisc delete dev "+n.Name()+" root")
}
