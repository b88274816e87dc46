//go:build linux

package nodes

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/distribution/reference"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ociimage"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

// imageTags are those of the image "app", which runs a container's args with the tag in $VERSION. The broken ones have
// the names that the simulated kubelet knows, and any other tag cannot be pulled.
var imageTags = []string{"v1", "v2", "v3", "v4", "v5", kubelet.ImageCrashLoop, kubelet.ImageFlapping}

const accounts = "root:x:0:0::/:/bin/sh\npostgres:x:999:999::/tmp:/bin/sh\n"

// writeImages writes an archive for each image. They are tiny, because containerd mounts the node's /usr in every
// container but a pod's first, which only has to sleep.
func writeImages(dir, userland string) error {
	busybox, err := os.ReadFile(userland + "/usr/bin/busybox")
	if err != nil {
		return err
	}
	failures := []error{writeImage(dir, "pause:local", ocispec.ImageConfig{Entrypoint: []string{"/sleep", "inf"}},
		ociimage.Regular("sleep", 0o755, busybox))}
	for _, tag := range imageTags {
		failures = append(failures, writeImage(dir, "app:"+tag, appConfig(tag), appFiles()...))
	}
	return errors.Join(failures...)
}

func appFiles() []ociimage.File {
	app := []ociimage.File{
		ociimage.Folder("tmp", 0o1777, 0), ociimage.Folder("etc", 0o755, 0), ociimage.Folder("etc/ssl", 0o755, 0), ociimage.Folder("etc/ssl/certs", 0o755, 0),
		ociimage.Regular("etc/passwd", 0o644, []byte(accounts)), ociimage.Regular("entrypoint", 0o755, file("entrypoint.sh")),
	}
	for _, dir := range linksIntoUsr {
		app = append(app, ociimage.Link(dir, "usr/"+dir))
	}
	return app
}

func appConfig(tag string) ocispec.ImageConfig {
	return ocispec.ImageConfig{Entrypoint: []string{"/entrypoint"}, Env: []string{searchPath, "VERSION=" + tag}}
}

func archiveOf(image string, config ocispec.ImageConfig, root ...ociimage.File) ([]byte, error) {
	name, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return nil, err
	}
	return ociimage.Archive(name.(reference.NamedTagged), root, ocispec.Image{
		Created: new(time.Unix(0, 0)), Platform: ocispec.Platform{OS: "linux", Architecture: runtime.GOARCH}, Config: config,
	})
}

func writeImage(dir, image string, config ocispec.ImageConfig, root ...ociimage.File) error {
	archive, err := archiveOf(image, config, root...)
	if err != nil {
		return err
	}
	return write(filepath.Join(dir, strings.Replace(image, ":", "-", 1)+".tar"), string(archive))
}
