// Command manifests writes the install files, or the Helm chart, to dist/. Run it from the root of the repository.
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
	chart := flag.Bool("chart", false, "write the Helm chart instead of the manifests")
	flag.Parse()
	if err := write("dist", *image, *chart); err != nil {
		fmt.Fprintln(os.Stderr, "manifests:", err)
		os.Exit(1)
	}
}

func write(dir, image string, chart bool) error {
	rendered, err := manifests.Render(".", image)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if chart {
		fmt.Println(filepath.Join(dir, "chart"))
		return rendered.WriteChart(".", filepath.Join(dir, "chart"))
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
		{"restore-secrets.yaml", rendered.RestoreSecrets},
		{"guard.yaml", rendered.Guard},
		{"hold-policy.yaml", rendered.HoldPolicy},
		{"hold-policy-v1beta1.yaml", rendered.HoldPolicyBeta},
	} {
		path := filepath.Join(dir, file.name)
		if err := file.objects.Write(path); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
