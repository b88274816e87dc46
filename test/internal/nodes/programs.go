//go:build linux

package nodes

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

// Programs says where the programs of the nodes and their workloads are. All are in the user's cache.
type Programs struct {
	// Userland is a root file system whose /usr is that of every node and container.
	Userland string
	// Kubernetes holds kubelet and kube-proxy.
	Kubernetes string
	Traefik    string
}

// FindPrograms fetches or builds whatever is not in the cache yet.
func FindPrograms(ctx context.Context) (programs Programs, err error) {
	script := file("userland.sh")
	programs.Userland, err = cluster.Cached(fmt.Sprintf("userland-%.4x", sha256.Sum256(script)), func(dir string) error {
		cluster.Say("Unpacking Debian's packages of containerd, etcd, PostgreSQL, Patroni and Redis. This happens once and installs nothing.")
		return cluster.Run(ctx, "", "bash", "-c", string(script), "userland.sh", dir)
	})
	if err != nil {
		return programs, err
	}
	// A kubelet may be three versions behind its control plane, and the oldest still accepts cgroups v1 and containerd 1.6.
	if programs.Kubernetes, err = cluster.KubernetesPrograms(ctx, cluster.OldestVersion, "kubelet", "kube-proxy"); err != nil {
		return programs, err
	}
	programs.Traefik, err = cluster.Tool(ctx, "traefik", "traefik=3.7")
	return programs, err
}

// run runs a program of the userland, in this process's network.
func (p Programs) run(ctx context.Context, args ...string) error {
	return cluster.Run(ctx, "", "chroot", append([]string{p.Userland}, args...)...)
}
