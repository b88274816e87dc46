// Command manifests writes the install files to dist/. Run it from the root of the repository.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

func main() {
	image := flag.String("image", manifests.DefaultImage, "the controller's image")
	flag.Parse()
	if err := write("dist", *image); err != nil {
		fmt.Fprintln(os.Stderr, "manifests:", err)
		os.Exit(1)
	}
}

func write(dir, image string) error {
	rendered, err := manifests.Render(".", image)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range []struct {
		name    string
		objects manifests.Objects
	}{
		{"install.yaml", rendered.Install},
		{"namespace-install.yaml", rendered.NamespaceInstall},
		{"crds.yaml", rendered.CRDs},
		{"rbac.yaml", rendered.RBAC},
		{"namespace-rbac.yaml", rendered.NamespaceRBAC},
		{"rights.yaml", rendered.Rights},
		{"guard.yaml", rendered.Guard},
	} {
		text, err := file.objects.YAML()
		if err != nil {
			return err
		}
		path := filepath.Join(dir, file.name)
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
