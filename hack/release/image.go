package main

import (
	"encoding/pem"
	"fmt"
	"slices"

	"github.com/distribution/reference"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ociimage"
)

// The install manifests and the Helm chart of Argo Rollouts expect these.
const (
	user         = 999
	home         = "home/argo-rollouts"
	certificates = "etc/ssl/certs/ca-certificates.crt"
)

// writeImage writes image.tar. The image runs the controller, and holds the CLI for post-sync checks and the
// LeaderWorkerSet plugin.
func writeImage(dir string, s stamp, image, arch string) error {
	name, err := manifests.ParseImage(image)
	if err != nil {
		return err
	}
	if _, pinned := name.(reference.Digested); pinned {
		return fmt.Errorf("%q has a digest, which is known only once the image is built: give IMAGE a tag instead", image)
	}
	if !slices.Contains(architectures, arch) {
		return fmt.Errorf("ARCH is %q: use one of %q", arch, architectures)
	}
	files := []ociimage.File{
		ociimage.Folder("bin", 0o755, 0), ociimage.Folder("etc", 0o755, 0),
		ociimage.Folder("etc/ssl", 0o755, 0), ociimage.Folder("etc/ssl/certs", 0o755, 0),
		ociimage.Folder("home", 0o755, 0), ociimage.Folder(home, 0o755, user),
		ociimage.Folder(home+"/plugin-bin", 0o755, user), ociimage.Folder("tmp", 0o1777, 0),
		ociimage.Regular(certificates, 0o644, rootCertificates()),
	}
	for _, program := range append(slices.Clone(programs), leaderWorkerSetPlugin) {
		content, err := build(program, "linux", arch, s)
		if err != nil {
			return err
		}
		files = append(files, ociimage.Regular("bin/"+program, 0o755, content))
	}
	archive, err := ociimage.Archive(reference.TagNameOnly(name).(reference.NamedTagged), files, ocispec.Image{
		Created:  &s.time,
		Platform: ocispec.Platform{OS: "linux", Architecture: arch},
		Config: ocispec.ImageConfig{
			Entrypoint: []string{"/bin/" + controller},
			User:       fmt.Sprint(user),
			WorkingDir: "/" + home,
			Env:        []string{"PATH=/usr/local/bin:/usr/bin:/bin", "SSL_CERT_FILE=/" + certificates},
			Labels:     map[string]string{ocispec.AnnotationVersion: "v" + s.version, ocispec.AnnotationRevision: s.commit},
		},
	})
	if err != nil {
		return err
	}
	return write(dir, "image.tar", archive, 0o644)
}

// rootCertificates are Mozilla's rather than the build machine's, which may have none or trust a private authority.
// A root that is trusted only under a constraint is left out, because a PEM file cannot say so.
func rootCertificates() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
