package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// VersionVariable picks the Kubernetes of every cluster, as in "1.36".
const VersionVariable = "K8S"

// OldestVersion is the default, as it alone can be installed without a build.
const OldestVersion = "1.34"

// Version returns the Kubernetes that was asked for.
func Version() string { return cmp.Or(os.Getenv(VersionVariable), OldestVersion) }

// sourceModule returns the folder of the module that builds a version's programs.
func sourceModule(version string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "test", "controlplane")
	modules, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var versions []string
	for _, module := range modules {
		versions = append(versions, module.Name())
	}
	if !slices.Contains(versions, version) {
		return "", fmt.Errorf("%s is %q, but the tests run on Kubernetes %s", VersionVariable, version, strings.Join(versions, ", "))
	}
	return filepath.Join(dir, version), nil
}
