//go:build linux

package nodes

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/ociimage"
)

// RegistryAddress is in the sandbox's own network. The registry asks for RegistryUser and RegistryPassword.
const (
	RegistryAddress  = BridgeAddress + ":5000"
	RegistryUser     = "puller"
	RegistryPassword = "let-me-in"
)

// plainHTTP tells containerd that the registry has no TLS.
const plainHTTP = `server = "http://` + RegistryAddress + `"
[host."http://` + RegistryAddress + `"]
`

// Registry serves the images that are pushed to it, which are "app" under other tags.
type Registry struct {
	mutex sync.Mutex
	// blobs are by digest, and manifests by tag and by digest.
	blobs     map[string]blob
	manifests map[string]ocispec.Descriptor
}

type blob struct {
	content []byte
	delay   time.Duration
}

// StartRegistry must be called inside the sandbox, and serves for as long as that lasts.
func StartRegistry() (*Registry, error) {
	listener, err := net.Listen("tcp", RegistryAddress)
	if err != nil {
		return nil, err
	}
	r := &Registry{blobs: map[string]blob{}, manifests: map[string]ocispec.Descriptor{}}
	go func() { _ = http.Serve(listener, r) }() // A failure shows in the pulls.
	return r, nil
}

// Push adds an image whose one layer is its own, and takes the given time to arrive. It returns the image's name.
func (r *Registry) Push(tag string, delay time.Duration) (string, error) {
	name := RegistryAddress + "/app:" + tag
	archive, err := archiveOf(name, appConfig(tag), append(appFiles(), ociimage.Regular("tag", 0o644, []byte(tag)))...)
	if err != nil {
		return "", err
	}
	files, err := untar(archive)
	if err != nil {
		return "", err
	}
	var index ocispec.Index
	var manifest ocispec.Manifest
	if err := json.Unmarshal(files[ocispec.ImageIndexFile], &index); err != nil {
		return "", err
	}
	described := index.Manifests[0]
	if err := json.Unmarshal(files[described.Digest.Encoded()], &manifest); err != nil {
		return "", err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.manifests[tag], r.manifests[described.Digest.String()] = described, described
	for part, delay := range map[*ocispec.Descriptor]time.Duration{&described: 0, &manifest.Config: 0, &manifest.Layers[0]: delay} {
		r.blobs[part.Digest.String()] = blob{files[part.Digest.Encoded()], delay}
	}
	return name, nil
}

// untar returns the files by the last part of their names.
func untar(archive []byte) (map[string][]byte, error) {
	files, reader := map[string][]byte{}, tar.NewReader(bytes.NewReader(archive))
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if files[path.Base(header.Name)], err = io.ReadAll(reader); err != nil {
			return nil, err
		}
	}
}

// ServeHTTP answers /v2/app/manifests/<tag or digest> and /v2/app/blobs/<digest>.
func (r *Registry) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	if user, password, _ := request.BasicAuth(); user != RegistryUser || password != RegistryPassword {
		writer.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
		writer.WriteHeader(http.StatusUnauthorized)
		return
	}
	wanted := path.Base(request.URL.Path)
	r.mutex.Lock()
	if described, found := r.manifests[wanted]; found && strings.Contains(request.URL.Path, "/manifests/") {
		wanted = described.Digest.String()
		writer.Header().Set("Content-Type", described.MediaType)
	}
	served, found := r.blobs[wanted]
	r.mutex.Unlock()
	if !found {
		http.NotFound(writer, request)
		return
	}
	writer.Header().Set("Docker-Content-Digest", wanted)
	writer.Header().Set("Content-Length", fmt.Sprint(len(served.content)))
	if request.Method == http.MethodGet {
		time.Sleep(served.delay)
		_, _ = writer.Write(served.content) // An error means that the node has stopped waiting.
	}
}
