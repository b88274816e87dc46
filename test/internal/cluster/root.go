package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const ourModule = "github.com/argoproj-labs/rollouts-resource-plugin"

// Root returns the root of the repository: the one that holds the working directory, or else the clone that the
// working directory's module depends on.
var Root = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if isRoot(dir) {
			return dir, nil
		}
	}
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", ourModule)
	list.Stderr = os.Stderr
	output, err := list.Output()
	if dir = strings.TrimSpace(string(output)); err == nil && isRoot(dir) {
		return dir, nil
	}
	return "", fmt.Errorf("found no clone of %s: run this inside one, or in a module whose go.mod replaces it with one", ourModule)
})

// isRoot looks for a nested module, which a clone has and a copy in the module cache lacks.
func isRoot(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "test", "controlplane", OldestVersion))
	return err == nil && filepath.IsAbs(dir)
}
