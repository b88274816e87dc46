package loader

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/utils/config"
	"github.com/argoproj/argo-rollouts/utils/defaults"
	"github.com/argoproj/argo-rollouts/utils/plugin"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	attempts   = 3
	retryDelay = 500 * time.Millisecond
)

// fetch puts the plugin's program in the plugin folder, checks it and returns its path.
func fetch(ctx context.Context, kube kubernetes.Interface, item types.PluginItem) (string, error) {
	var path string
	err := retry(ctx, func() (err error) {
		path, err = fetchThroughUpstream(ctx, kube, item)
		return err
	})
	location := publicLocation(item.Location)
	if err != nil {
		return "", fmt.Errorf("could not be fetched from %s: %w; make it available", location, rootCause(err))
	}
	if item.Sha256 == "" {
		return path, nil
	}
	sum, err := sha256Of(path)
	if err != nil {
		return "", fmt.Errorf("from %s could not be read for its sha256 check: %w; fix that", location, err)
	}
	if sum != item.Sha256 {
		return "", fmt.Errorf("from %s failed its sha256 check: the file has %s, not %s; correct the file or the checksum", location, sum, item.Sha256)
	}
	return path, nil
}

// upstreamConfig guards upstream's global configuration.
var upstreamConfig sync.Mutex

// fetchThroughUpstream shows upstream's loader a ConfigMap with this one plugin, as a step plugin. The loader
// knows only its own keys, and stops at the first plugin that fails.
func fetchThroughUpstream(ctx context.Context, kube kubernetes.Interface, item types.PluginItem) (string, error) {
	item.Sha256 = "" // the loader would not check it for a file
	list, err := json.Marshal([]types.PluginItem{item})
	if err != nil {
		return "", err
	}
	upstreamConfig.Lock()
	release := sync.OnceFunc(upstreamConfig.Unlock)
	defer release()

	if _, err := config.InitializeConfig(fixedClient{data: map[string]string{stepPluginsKey: string(list)}}, defaults.DefaultRolloutsConfigMapName); err != nil {
		return "", err
	}
	path, _, err := plugin.GetPluginInfo(item.Name, types.PluginTypeStep)
	if err != nil {
		return "", err
	}
	if source, isFile := strings.CutPrefix(item.Location, "file://"); isFile && sameFile(source, path) {
		return path, nil // copying it onto itself would empty it
	}
	return path, plugin.DownloadPlugins(downloader(func(url string, header http.Header) (*http.Response, error) {
		release() // the loader has read the global by now, and a slow server must not hold up other plugins
		return download(ctx, url, header)
	}), kube)
}

type downloader func(url string, header http.Header) (*http.Response, error)

func (d downloader) Get(url string, header http.Header) (*http.Response, error) {
	return d(url, header)
}

func download(ctx context.Context, url string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	for key := range header {
		for _, value := range header[key] {
			request.Header.Add(key, strings.TrimSpace(value)) // a Secret made from a file ends in a newline
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response, err
}

// fixedClient answers the one request that upstream's InitializeConfig makes.
type (
	fixedClient struct {
		kubernetes.Interface
		data map[string]string
	}
	fixedCore struct {
		typedcorev1.CoreV1Interface
		data map[string]string
	}
	fixedConfigMaps struct {
		typedcorev1.ConfigMapInterface
		data map[string]string
	}
)

func (f fixedClient) CoreV1() typedcorev1.CoreV1Interface { return fixedCore{data: f.data} }

func (f fixedCore) ConfigMaps(string) typedcorev1.ConfigMapInterface {
	return fixedConfigMaps{data: f.data}
}

func (f fixedConfigMaps) Get(context.Context, string, metav1.GetOptions) (*corev1.ConfigMap, error) {
	return &corev1.ConfigMap{Data: f.data}, nil
}

// retry returns the error of the last attempt it had time for.
func retry(ctx context.Context, attempt func() error) error {
	for tried := 1; ; tried++ {
		err := attempt()
		if err == nil || tried == attempts || errors.Is(err, os.ErrNotExist) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Duration(tried) * retryDelay):
		}
	}
}

// rootCause drops the loader's wrapping, which repeats the location with its credentials.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func sha256Of(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
