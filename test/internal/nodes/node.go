//go:build linux

package nodes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// Count is how many nodes there are.
const Count = 3

const bootTimeout = 3 * time.Minute

// noRegistry makes the pull of a missing image fail at once. containerd ignores the file if it names no host.
const noRegistry = `server = "http://127.0.0.1:1"
[host."http://127.0.0.1:1"]
`

// Node is a machine of the cluster.
type Node struct {
	sandbox Sandbox
	index   int
	cluster *cluster.Cluster
	process *cluster.Process
}

func (s Sandbox) node(index int) *Node { return &Node{sandbox: s, index: index} }

// Name is that of the Node object.
func (n *Node) Name() string { return fmt.Sprintf("node-%d", n.index) }

// disk is the node's root file system, which lasts while it is off.
func (n *Node) disk() string { return filepath.Join(scratch, n.Name()) }

// CgroupVersion is "v1" or "v2".
func (s Sandbox) CgroupVersion() string { return s.Cgroup.version() }

// StartNodes boots the nodes of a cluster that listens on BridgeAddress, and waits until they are ready.
func (s Sandbox) StartNodes(ctx context.Context, c *cluster.Cluster) ([]*Node, error) {
	// The tests run the controller as a process, so no kubelet should look for its image.
	_, err := c.Kube.AppsV1().Deployments(cluster.Namespace).Patch(ctx, "argo-rollouts", types.MergePatchType,
		[]byte(`{"spec":{"replicas":0}}`), metav1.PatchOptions{})
	if err != nil {
		return nil, err
	}
	nodes := make([]*Node, Count)
	for index := range nodes {
		nodes[index] = &Node{sandbox: s, index: index, cluster: c}
		if err := nodes[index].formatDisk(); err != nil {
			return nil, err
		}
		if err := nodes[index].PowerOn(ctx); err != nil {
			return nil, err
		}
	}
	for _, node := range nodes {
		if err := node.WaitReady(ctx); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (n *Node) formatDisk() error {
	failures := []error{
		copyFile(n.cluster.Kubeconfig, n.disk()+"/etc/kubernetes/kubeconfig"),
		write(n.disk()+"/etc/kubernetes/kubelet.yaml", string(file("kubelet.yaml"))),
		write(n.disk()+"/etc/containerd/config.toml", string(file("containerd.toml"))),
		write(n.disk()+"/etc/containerd/registries/docker.io/hosts.toml", noRegistry),
		write(n.disk()+"/etc/containerd/registries/"+RegistryAddress+"/hosts.toml", plainHTTP),
		write(n.disk()+"/etc/cni/net.d/pods.conflist", strings.Replace(string(file("cni.json")), "POD_RANGE", n.podRange(), 1)),
		write(n.disk()+"/etc/hosts", "127.0.0.1 localhost\n"),
		write(n.disk()+"/etc/resolv.conf", ""),
		write(n.disk()+"/etc/passwd", "root:x:0:0::/:/bin/sh\n"),
		write(n.disk()+"/etc/machine-id", fmt.Sprintf("%032d\n", n.index+1)),
		writeImages(n.disk()+"/images", n.sandbox.Programs.Userland),
	}
	for _, dir := range linksIntoUsr {
		failures = append(failures, os.Symlink("usr/"+dir, filepath.Join(n.disk(), dir)))
	}
	return errors.Join(failures...)
}

// MakeVolume makes a folder on the node's disk, and returns its path there. Any user may write to it, since a kubelet
// applies no fsGroup to a host path.
func (n *Node) MakeVolume(name string) (string, error) {
	path := filepath.Join("/volumes", name)
	return path, errors.Join(os.MkdirAll(n.disk()+path, 0o755), os.Chmod(n.disk()+path, 0o777))
}

// PowerOn boots the node. It does not wait.
func (n *Node) PowerOn(ctx context.Context) error {
	command, err := role{Sandbox: n.sandbox, Node: &n.index}.command(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	if n.process, err = cluster.StartProcess(command, n.logFile()); err != nil {
		return err
	}
	return errors.Join(n.plugIn(ctx), n.process.Err())
}

// PowerOff ends every process of the node at once, and nothing answers at its address.
func (n *Node) PowerOff(ctx context.Context) error {
	err := n.unplug(ctx)
	n.process.Kill()
	return errors.Join(err, n.sandbox.Cgroup.child(n.Name()).remove())
}

// WaitReady waits until Kubernetes would put pods on the node.
func (n *Node) WaitReady(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, bootTimeout, true, func(ctx context.Context) (bool, error) {
		node, err := n.cluster.Kube.CoreV1().Nodes().Get(ctx, n.Name(), metav1.GetOptions{})
		return err == nil && kubelet.NodeReadiness(node) == corev1.ConditionTrue && len(node.Spec.Taints) == 0, n.process.Err()
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w\n%s", n.Name(), err, n.Log())
	}
	return nil
}

func (n *Node) logFile() string { return n.disk() + ".log" }

// Log returns the last lines that the node's programs printed.
func (n *Node) Log() string { return cluster.Tail(n.logFile(), 15) }
