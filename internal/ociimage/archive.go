// Package ociimage writes container images without a container engine.
package ociimage

import (
	"archive/tar"
	"bytes"
	_ "crypto/sha256" // The digest package does not link its algorithms.
	"encoding/json"
	"path"
	"time"

	"github.com/distribution/reference"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// File is an entry of an image's file system.
type File struct {
	header  tar.Header
	content []byte
}

// Folder is a directory that belongs to the user with that number.
func Folder(name string, mode int64, owner int) File {
	return File{header: tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: mode, Uid: owner}}
}

// Regular is a plain file.
func Regular(name string, mode int64, content []byte) File {
	return File{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: mode, Size: int64(len(content))}, content}
}

// Link is a symbolic link.
func Link(name, target string) File {
	return File{header: tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}}
}

func tarOf(files []File, modified time.Time) ([]byte, error) {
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

// Archive returns a one-layer image as an OCI layout that also has Docker's manifest.json, so that tools of
// either kind read it. The layer is not compressed; pushing does that.
func Archive(name reference.NamedTagged, root []File, config ocispec.Image) ([]byte, error) {
	content, err := tarOf(root, *config.Created)
	if err != nil {
		return nil, err
	}
	files := []File{Folder("blobs", 0o755, 0), Folder("blobs/sha256", 0o755, 0)}
	addBlob := func(mediaType string, content []byte) ocispec.Descriptor {
		blob := ocispec.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
		files = append(files, Regular(blobPath(blob), 0o644, content))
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
		Regular(ocispec.ImageLayoutFile, 0o644, jsonOf(ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})),
		Regular(ocispec.ImageIndexFile, 0o644, jsonOf(ocispec.Index{
			Versioned: schema, MediaType: ocispec.MediaTypeImageIndex, Manifests: []ocispec.Descriptor{manifest},
		})),
		Regular("manifest.json", 0o644, jsonOf([]dockerManifest{{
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
