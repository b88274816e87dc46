package install

import (
	"archive/tar"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func untar(t *testing.T, archive string) string {
	dir := t.TempDir()
	file, err := os.Open(archive)
	require.NoError(t, err)
	defer file.Close()
	for reader := tar.NewReader(file); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		require.NoError(t, err)
		path := filepath.Join(dir, header.Name)
		if header.Typeflag == tar.TypeDir {
			require.NoError(t, os.Mkdir(path, 0o700))
		} else {
			content, err := io.ReadAll(reader)
			require.NoError(t, errors.Join(err, os.WriteFile(path, content, 0o600)))
		}
		require.NoError(t, os.Chmod(path, header.FileInfo().Mode()))
	}
}

func readJSON[T any](t *testing.T, path string) (value T) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &value))
	return value
}

// container is an unpacked image.
type container struct {
	t      *testing.T
	root   string
	config ocispec.ImageConfig
	user   int
}

// unpack reads the archive as a runtime would, checking every digest.
func unpack(t *testing.T, archive, name string) container {
	layout := untar(t, archive)
	blob := func(descriptor ocispec.Descriptor) string {
		path := filepath.Join(layout, "blobs", "sha256", descriptor.Digest.Encoded())
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, descriptor.Digest, digest.FromBytes(content))
		require.EqualValues(t, descriptor.Size, len(content))
		return path
	}
	manifest := readJSON[ocispec.Manifest](t, blob(readJSON[ocispec.Index](t, filepath.Join(layout, "index.json")).Manifests[0]))
	image := readJSON[ocispec.Image](t, blob(manifest.Config))
	require.Len(t, manifest.Layers, 1)
	assert.Equal(t, []digest.Digest{manifest.Layers[0].Digest}, image.RootFS.DiffIDs)
	assert.Equal(t, ocispec.Platform{OS: "linux", Architecture: runtime.GOARCH}, image.Platform)

	docker := readJSON[[]struct {
		Config           string
		RepoTags, Layers []string
	}](t, filepath.Join(layout, "manifest.json"))[0]
	assert.Equal(t, []string{name}, docker.RepoTags)
	assert.Equal(t, image, readJSON[ocispec.Image](t, filepath.Join(layout, docker.Config)))
	layer := blob(manifest.Layers[0])
	assert.Equal(t, layer, filepath.Join(layout, docker.Layers[0]))

	user, err := strconv.Atoi(image.Config.User)
	require.NoError(t, err, "runAsNonRoot needs a numeric user")
	require.NotZero(t, user)
	return container{t, untar(t, layer), image.Config, user}
}

func (c container) mount(path string, content []byte) {
	path = filepath.Join(c.root, path)
	require.NoError(c.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755)))
}

// makeReadOnly leaves only the volumes writable.
func (c container) makeReadOnly(volumes ...string) {
	setFolders := func(mode fs.FileMode) {
		require.NoError(c.t, filepath.WalkDir(c.root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			return os.Chmod(path, mode)
		}))
	}
	setFolders(0o555)
	c.t.Cleanup(func() { setFolders(0o755) })
	for _, volume := range volumes {
		require.NoError(c.t, os.Chmod(filepath.Join(c.root, volume), 0o777))
	}
}

// confined runs a program as the image's user, seeing only the image's files.
func (c container) confined(args ...string) *exec.Cmd {
	command := &exec.Cmd{Path: args[0], Args: args, Dir: c.config.WorkingDir, Env: slices.Clone(c.config.Env)}
	command.SysProcAttr = &syscall.SysProcAttr{Chroot: c.root, Credential: &syscall.Credential{Uid: uint32(c.user), NoSetGroups: true}}
	if os.Getuid() != 0 {
		command.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: c.user, HostID: os.Getuid(), Size: 1}}
		command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Getgid(), Size: 1}}
	}
	return command
}

// unconfined is for systems that let no ordinary user change root.
func (c container) unconfined(args ...string) *exec.Cmd {
	return &exec.Cmd{
		Path: filepath.Join(c.root, args[0]), Args: args, Dir: filepath.Join(c.root, c.config.WorkingDir),
		Env: slices.Clone(c.config.Env), SysProcAttr: &syscall.SysProcAttr{},
	}
}

func TestImageRunsWhereTheReleasedOneDoes(t *testing.T) {
	h := harness.New(t)
	const name = "registry.example.com/rollouts:v1.2.3"
	dist := t.TempDir()
	output(t, exec.Command("make", "image", "IMAGE="+name, "VERSION=v1.2.3", "DIST="+dist))
	c := unpack(t, filepath.Join(dist, "image.tar"), name)
	assert.Equal(t, "/home/argo-rollouts", c.config.WorkingDir)
	roots, err := os.ReadFile(filepath.Join(c.root, "etc/ssl/certs/ca-certificates.crt"))
	require.NoError(t, err)
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM(roots))

	// What a kubelet gives the pod, and a plugin in a volume of the user's.
	h.Apply(yamlOf(t, h.Cluster.Manifests.NamespaceInstall))
	h.Kubectl("create", "configmap", cluster.ConfigMap, `--from-literal=resourcePlugins=[{name: example/sample, location: "file://./sample"},
		{name: argoproj-labs/leaderworkerset, location: "file://../../bin/leaderworkerset-plugin"}]`)
	sample, err := cluster.Build(h.Ctx, "./test/cmd/resource-plugin-sample")
	require.NoError(t, err)
	program, err := os.ReadFile(sample)
	require.NoError(t, err)
	c.mount(c.config.WorkingDir+"/sample", program)
	token := h.Kubectl("create", "token", "argo-rollouts")
	for file, content := range map[string]string{"token": token, "namespace": h.Namespace, "ca.crt": string(h.Cluster.Config.CAData)} {
		c.mount("/var/run/secrets/kubernetes.io/serviceaccount/"+file, []byte(content))
	}
	server, err := url.Parse(h.Cluster.Config.Host)
	require.NoError(t, err)
	env := []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	c.makeReadOnly("/tmp", c.config.WorkingDir+"/plugin-bin")

	run := c.confined
	if err := run(append(c.config.Entrypoint, "--version")...).Run(); errors.Is(err, fs.ErrPermission) && os.Getuid() != 0 {
		t.Logf("user namespaces are not allowed (%v), so the image's programs see this system's files", err)
		run, env = c.unconfined, []string{"POD_NAMESPACE=" + h.Namespace, "KUBECONFIG=" + kubeconfigFor(h, token)}
	}
	for _, args := range [][]string{append(c.config.Entrypoint, "--version"), {"/bin/kubectl-argo-rollouts", "version", "--short"}} {
		version, err := run(args...).CombinedOutput()
		require.NoError(t, err, string(version))
		assert.Contains(t, string(version), "v1.2.3")
	}

	healthPort, healthErr := cluster.FreePort()
	metricsPort, metricsErr := cluster.FreePort()
	require.NoError(t, errors.Join(healthErr, metricsErr))
	// The chart's arguments, and then the test's.
	controller := run(append(c.config.Entrypoint, fmt.Sprint("--healthzPort=", healthPort), fmt.Sprint("--metricsport=", metricsPort),
		"--loglevel=info", "--logformat=text", "--kloglevel=0", "--namespaced", "--leader-elect",
		"--bind-address=127.0.0.1", "--instance-id=trial")...)
	controller.Env = append(controller.Env, env...)
	runUntilTheTestEnds(t, controller)

	for _, probe := range []string{fmt.Sprintf("http://127.0.0.1:%d/healthz", healthPort), fmt.Sprintf("http://127.0.0.1:%d/metrics", metricsPort)} {
		h.Eventually(func() error {
			response, err := http.Get(probe)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			return harness.Equal(probe, response.StatusCode, http.StatusOK)
		})
	}
	db := h.StatefulSet("db", 2)
	rollout := trialRollout(h, "db", "statefulset", "{apiVersion: apps/v1, kind: StatefulSet, name: db}")
	rollout.WaitPhase(harness.Healthy)
	db.SetImage("v2")
	rollout.WaitPausedAt(1)
	// Only a plugin that was copied, started and connected can answer this.
	trialRollout(h, "settings", "example/sample", "{apiVersion: v1, kind: ConfigMap, name: absent}").WaitInvalid(`ConfigMap "absent" does not exist`)
	trialRollout(h, "model", "argoproj-labs/leaderworkerset", "{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, name: absent}").
		WaitInvalid(`LeaderWorkerSet "absent" was not found`)
}

func runUntilTheTestEnds(t *testing.T, command *exec.Cmd) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	command.Stdout, command.Stderr, command.SysProcAttr.Pdeathsig = log, log, syscall.SIGKILL
	// That signal comes when the thread that started the child ends.
	runtime.LockOSThread()
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		assert.NoError(t, command.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, errors.Join(command.Wait(), log.Close()))
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the controller's log:\n%s", text)
		}
	})
}

func kubeconfigFor(h *harness.H, token string) string {
	config, err := clientcmd.LoadFromFile(h.Cluster.Kubeconfig)
	require.NoError(h.T, err)
	context := config.Contexts[config.CurrentContext]
	context.Namespace, config.AuthInfos[context.AuthInfo] = h.Namespace, &clientcmdapi.AuthInfo{Token: token}
	path := filepath.Join(h.T.TempDir(), "kubeconfig")
	require.NoError(h.T, clientcmd.WriteToFile(*config, path))
	return path
}
