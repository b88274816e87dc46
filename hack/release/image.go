package main

import (
	"archive/tar"
	"bytes"
	_ "crypto/sha256" // The digest package does not link its algorithms.
	"encoding/json"
	"encoding/pem"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/distribution/reference"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

// The install manifests and the Helm chart of Argo Rollouts expect these.
const (
	user         = 999
	home         = "home/argo-rollouts"
	certificates = "etc/ssl/certs/ca-certificates.crt"
)

// writeImage writes image.tar. The image runs the controller, and holds the CLI for post-sync checks.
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
	files := []file{
		folder("bin", 0o755, 0), folder("etc", 0o755, 0), folder("etc/ssl", 0o755, 0), folder("etc/ssl/certs", 0o755, 0),
		folder("home", 0o755, 0), folder(home, 0o755, user), folder(home+"/plugin-bin", 0o755, user), folder("tmp", 0o1777, 0),
		regular(certificates, 0o644, rootCertificates()),
	}
	for _, program := range programs {
		content, err := build(program, "linux", arch, s)
		if err != nil {
			return err
		}
		files = append(files, regular("bin/"+program, 0o755, content))
	}
	archive, err := imageArchive(reference.TagNameOnly(name).(reference.NamedTagged), files, ocispec.Image{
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

type file struct {
	header  tar.Header
	content []byte
}

func folder(name string, mode int64, owner int) file {
	return file{header: tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: mode, Uid: owner}}
}

func regular(name string, mode int64, content []byte) file {
	return file{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: mode, Size: int64(len(content))}, content}
}

func tarOf(files []file, modified time.Time) ([]byte, error) {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	for _, f := range files {
		f.header.ModTime = modified
		if err := writer.WriteHeader(&f.header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return buffer.Bytes(), err
}

// imageArchive returns a one-layer image as an OCI layout that also has Docker's manifest.json, so that tools of
// either kind read it. The layer is not compressed; pushing does that.
func imageArchive(name reference.NamedTagged, root []file, config ocispec.Image) ([]byte, error) {
	content, err := tarOf(root, *config.Created)
	if err != nil {
		return nil, err
	}
	files := []file{folder("blobs", 0o755, 0), folder("blobs/sha256", 0o755, 0)}
	addBlob := func(mediaType string, content []byte) ocispec.Descriptor {
		blob := ocispec.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
		files = append(files, regular(blobPath(blob), 0o644, content))
		return blob
	}
	layer := addBlob(ocispec.MediaTypeImageLayer, content)
	config.RootFS = ocispec.RootFS{Type: "layers", DiffIDs: []digest.Digest{layer.Digest}}
	configBlob := addBlob(ocispec.MediaTypeImageConfig, jsonOf(config))
	schema := specs.Versioned{SchemaVersion: 2}
	manifest := addBlob(ocispec.MediaTypeImageManifest, jsonOf(ocispec.Manifest{
		Versioned: schema, MediaType: ocispec.MediaTypeImageManifest, Config: configBlob, Layers: []ocispec.Descriptor{layer},
	}))
	manifest.Platform = &config.Platform
	manifest.Annotations = map[string]string{"io.containerd.image.name": name.String(), ocispec.AnnotationRefName: name.Tag()}

	type dockerManifest struct {
		Config           string
		RepoTags, Layers []string
	}
	return tarOf(append(files,
		regular(ocispec.ImageLayoutFile, 0o644, jsonOf(ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})),
		regular(ocispec.ImageIndexFile, 0o644, jsonOf(ocispec.Index{
			Versioned: schema, MediaType: ocispec.MediaTypeImageIndex, Manifests: []ocispec.Descriptor{manifest},
		})),
		regular("manifest.json", 0o644, jsonOf([]dockerManifest{{
			Config: blobPath(configBlob), RepoTags: []string{reference.FamiliarString(name)}, Layers: []string{blobPath(layer)},
		}})),
	), *config.Created)
}

func blobPath(blob ocispec.Descriptor) string {
	return path.Join(ocispec.ImageBlobsDir, blob.Digest.Algorithm().String(), blob.Digest.Encoded())
}

// jsonOf is for values that are known to marshal.
func jsonOf[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
