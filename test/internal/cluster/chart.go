package cluster

import (
	"context"
	"fmt"
	"path/filepath"
)

// Chart writes our Helm chart, as `make chart` does, and returns its folder.
func (c *Cluster) Chart() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := c.path("chart")
	return dir, c.Manifests.WriteChart(root, dir)
}

// RunHelm runs Helm as the administrator, with none of the user's settings, and returns its output.
func (c *Cluster) RunHelm(ctx context.Context, version string, args ...string) (string, error) {
	program, err := Helm(ctx, version)
	if err != nil {
		return "", err
	}
	command := c.Command(ctx, program, args...)
	for _, folder := range []string{"CACHE", "CONFIG", "DATA"} {
		command.Env = append(command.Env, "HELM_"+folder+"_HOME="+filepath.Join(c.Dir, "helm", folder))
	}
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return string(output), err
}
