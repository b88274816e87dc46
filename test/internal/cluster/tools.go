package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Tool returns a program of a conda-forge package, given as in "traefik=3.7". Without micromamba, it must be on the PATH.
func Tool(ctx context.Context, program, release string) (string, error) {
	if _, err := exec.LookPath("micromamba"); err != nil {
		path, err := exec.LookPath(program)
		if err != nil {
			return "", fmt.Errorf("install %s, or micromamba to fetch it: %w", program, err)
		}
		return path, nil
	}
	dir, err := Cached(strings.Replace(release, "=", "-", 1), func(dir string) error { return InstallFromCondaForge(ctx, dir, release) })
	return filepath.Join(dir, "bin", program), err
}

// HelmVersions has one release of each major version of Helm.
var HelmVersions = []string{"3.19.0", "4.2.0"}

// Helm returns one of HelmVersions. Without micromamba it is built, since the PATH can hold only one.
func Helm(ctx context.Context, version string) (string, error) {
	if _, err := exec.LookPath("micromamba"); err == nil {
		return Tool(ctx, "helm", "kubernetes-helm="+version)
	}
	dir, err := Cached("helm-"+version, func(dir string) error {
		Say("Building Helm %s. This happens once.", version)
		return runWith(ctx, os.TempDir(), []string{"GOBIN=" + dir}, "go", "install", fmt.Sprintf("helm.sh/helm/v%.1s/cmd/helm@v%[1]s", version))
	})
	return filepath.Join(dir, "helm"), err
}
