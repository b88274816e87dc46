package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// AssetsVariable names a folder that already holds the control plane's programs.
const AssetsVariable = "CONTROL_PLANE_ASSETS"

var controlPlanePrograms = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}

// Assets returns the folder with the control plane's programs, filling the user's cache on first use.
func Assets(ctx context.Context) (string, error) {
	dir := os.Getenv(AssetsVariable)
	if dir == "" {
		return KubernetesPrograms(ctx, Version(), controlPlanePrograms...)
	}
	if missing := missingFrom(dir, controlPlanePrograms); len(missing) > 0 {
		return "", fmt.Errorf("%s is %q, which lacks %s: add them, or unset it", AssetsVariable, dir, strings.Join(missing, ", "))
	}
	return filepath.Abs(dir)
}

// KubernetesPrograms returns a folder in the user's cache that has these programs of a Kubernetes version.
func KubernetesPrograms(ctx context.Context, version string, names ...string) (string, error) {
	module, err := sourceModule(version)
	if err != nil {
		return "", err
	}
	prefix, err := Cached("control-plane-"+version, func(dir string) error { return installPackaged(ctx, version, dir) })
	if err != nil {
		return "", err
	}
	dir := filepath.Join(prefix, "bin")
	return dir, locked(prefix+".lock", func() error { return buildPrograms(ctx, module, dir, missingFrom(dir, names)) })
}

// Cached returns a folder in the user's cache, which fill makes on first use.
func Cached(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "rollouts-resource-plugin", name)
	return dir, locked(dir+".lock", func() error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		// Filled aside and renamed, so that an interrupted run leaves nothing that looks complete.
		partial := dir + ".partial"
		defer os.RemoveAll(partial)
		if err := os.RemoveAll(partial); err != nil {
			return err
		}
		if err := fill(partial); err != nil {
			return err
		}
		return os.Rename(partial, dir)
	})
}

// InstallFromCondaForge puts packages in a new folder, with their programs in its bin.
func InstallFromCondaForge(ctx context.Context, dir string, packages ...string) error {
	Say("Installing %s from conda-forge. This happens once.", strings.Join(packages, " and "))
	args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
	return Run(ctx, "", "micromamba", append(args, packages...)...)
}

// installPackaged saves what building it can. It leaves out conda-forge's etcd, which is too old for the API server to
// answer lists from its cache, as a real cluster's does.
func installPackaged(ctx context.Context, version, dir string) error {
	if _, err := exec.LookPath("micromamba"); err == nil && version == OldestVersion {
		err := InstallFromCondaForge(ctx, dir, "kubernetes-server="+version, "kubernetes-client="+version)
		if err == nil || ctx.Err() != nil {
			return err
		}
		Say("That failed, so they are built instead: %v", err)
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o755)
}

func missingFrom(dir string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func buildPrograms(ctx context.Context, module, dir string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	list.Dir, list.Stderr = module, os.Stderr
	output, err := list.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", list, err)
	}
	version := strings.TrimSpace(string(output))
	// Unstamped programs call themselves v0.0.0, which clients that check the server's version refuse.
	flags := "-ldflags=-s -w"
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s", pkg, version, strings.Split(version, ".")[1])
	}
	Say("Building programs of Kubernetes %s into %s. This happens once, and a whole control plane takes about 6 minutes on two cores.", version, dir)
	for i, name := range names {
		pkg := "k8s.io/kubernetes/cmd/" + name
		if name == "etcd" {
			pkg = "go.etcd.io/etcd/server/v3"
		}
		Say("  %d of %d: %s", i+1, len(names), name)
		program := filepath.Join(dir, name)
		// The linker drops the debugging information, so the compiler need not spend time on it.
		if err := Run(ctx, module, "go", "build", "-buildvcs=false", "-gcflags=all=-dwarf=false", flags, "-o", program+".partial", pkg); err != nil {
			return err
		}
		if err := os.Rename(program+".partial", program); err != nil {
			return err
		}
	}
	return nil
}
