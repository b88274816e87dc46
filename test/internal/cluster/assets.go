package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// AssetsVariable names a folder that already holds the control plane's programs.
const AssetsVariable = "CONTROL_PLANE_ASSETS"

// kubernetesMinor must agree with test/controlplane/go.mod.
const kubernetesMinor = "34"

var assetNames = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}

// Assets returns the folder with the control plane's programs, filling the user's cache on first use.
func Assets(ctx context.Context) (string, error) {
	if dir := os.Getenv(AssetsVariable); dir != "" {
		if missing := missingAssets(dir); missing != "" {
			return "", fmt.Errorf("%s is %q, which lacks %s: add them, or unset it", AssetsVariable, dir, missing)
		}
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: set %s", err, AssetsVariable)
	}
	prefix := filepath.Join(cache, "rollouts-resource-plugin", "control-plane-1."+kubernetesMinor)
	dir := filepath.Join(prefix, "bin")
	return dir, locked(prefix+".lock", func() error {
		if missingAssets(dir) == "" {
			return nil
		}
		// Filled aside and renamed, so that an interrupted run leaves nothing that looks complete.
		partial := prefix + ".partial"
		if err := obtainAssets(ctx, partial); err != nil {
			return err
		}
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		say("The control plane is now cached in %s.", dir)
		return os.Rename(partial, prefix)
	})
}

func missingAssets(dir string) string {
	var missing []string
	for _, name := range assetNames {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			missing = append(missing, name)
		}
	}
	return strings.Join(missing, ", ")
}

func obtainAssets(ctx context.Context, prefix string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		say("Installing Kubernetes 1.%s from conda-forge and building etcd. This happens once and takes about 2 minutes.", kubernetesMinor)
		// Its etcd is too old for the API server to answer lists from its cache, as a real cluster's does.
		err := run(ctx, "", "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels",
			"--channel", "conda-forge", "kubernetes-server=1."+kubernetesMinor, "kubernetes-client=1."+kubernetesMinor)
		if err == nil {
			return buildAssets(ctx, filepath.Join(prefix, "bin"), []string{"etcd"})
		}
		if ctx.Err() != nil {
			return err
		}
		say("That failed, so they are built instead: %v", err)
	}
	say("Building etcd and Kubernetes 1.%s from source. This happens once and takes about 5 minutes on two cores.", kubernetesMinor)
	return buildAssets(ctx, filepath.Join(prefix, "bin"), assetNames)
}

func buildAssets(ctx context.Context, dir string, names []string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	module := filepath.Join(root, "test", "controlplane")
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	list.Dir, list.Stderr = module, os.Stderr
	version, err := list.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", list, err)
	}
	// Unstamped programs call themselves v0.0.0, which clients that check the server's version refuse.
	flags := "-ldflags=-s -w"
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s",
			pkg, strings.TrimSpace(string(version)), kubernetesMinor)
	}
	for i, name := range names {
		pkg := "k8s.io/kubernetes/cmd/" + name
		if name == "etcd" {
			pkg = "go.etcd.io/etcd/server/v3"
		}
		say("  %d of %d: %s", i+1, len(names), name)
		if err := run(ctx, module, "go", "build", "-buildvcs=false", flags, "-o", filepath.Join(dir, name), pkg); err != nil {
			return err
		}
	}
	return nil
}
