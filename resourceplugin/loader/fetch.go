package loader

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/utils/defaults"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	// stallTimeout ends a download that receives nothing for this long, so that it can be tried again.
	stallTimeout = 15 * time.Second
	maxRedirects = 10
)

var errChecksum = errors.New("failed its sha256 check")

// fetch puts the plugin's program in the plugin folder, checks it and returns its path. Upstream's downloader cannot
// serve: it reads only its own keys of the ConfigMap, logs credentials, and checks no sha256 of a file.
func fetch(ctx context.Context, kube kubernetes.Interface, e entry) (string, error) {
	path, err := filepath.Abs(filepath.Join(defaults.DefaultRolloutPluginFolder, e.Name))
	if err != nil {
		return "", err
	}
	var sum string
	if e.isDownload() {
		sum, err = download(ctx, kube, e, path)
	} else {
		sum, err = copyFile(e.url.Host+e.url.Path, path)
	}
	if err != nil {
		return "", fmt.Errorf("could not be fetched from %s: %w; make it available", publicLocation(e.Location), err)
	}
	if e.Sha256 != "" && sum != e.Sha256 {
		return "", fmt.Errorf("from %s %w: the file has %s, not %s; correct the file or the checksum", publicLocation(e.Location), errChecksum, sum, e.Sha256)
	}
	return path, nil
}

func copyFile(source, path string) (sum string, err error) {
	info, err := os.Stat(source)
	if err != nil {
		return "", errors.Unwrap(err) // The caller names the file.
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	content, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer func() { _ = content.Close() }()
	if existing, err := os.Stat(path); err == nil && os.SameFile(info, existing) {
		// Copying it onto itself would empty it.
		return sha256Of(content)
	}
	return save(content, path)
}

func download(ctx context.Context, kube kubernetes.Interface, e entry, path string) (sum string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %s", stallTimeout)) })
	defer stall.Stop()

	request := (&http.Request{Method: http.MethodGet, URL: e.url, Header: http.Header{}}).WithContext(ctx)
	for _, from := range e.HeadersFrom {
		secret, err := kube.CoreV1().Secrets(defaults.Namespace()).Get(ctx, from.SecretRef.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		for key, value := range secret.Data {
			// A Secret made from a file ends in a newline.
			request.Header.Add(key, strings.TrimSpace(string(value)))
		}
	}
	response, err := (&http.Client{CheckRedirect: keepHeadersAtOrigin}).Do(request)
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return "", errors.New(withoutQuotations(failure.Err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return save(io.TeeReader(response.Body, progress{stall}), path)
}

// progress restarts a download's stall timer whenever bytes arrive.
type progress struct{ stall *time.Timer }

func (p progress) Write(received []byte) (int, error) {
	p.stall.Reset(stallTimeout)
	return len(received), nil
}

// keepHeadersAtOrigin sends no header to another scheme, host or port. By itself net/http drops only a few well-known
// headers, ignores the port, and adds a Referer that has the location's query.
func keepHeadersAtOrigin(next *http.Request, earlier []*http.Request) error {
	if origin := earlier[0].URL; next.URL.Scheme != origin.Scheme || next.URL.Host != origin.Host {
		clear(next.Header)
	}
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	return nil
}

// save writes a program that only we may run.
func save(content io.Reader, path string) (sum string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	sum, err = sha256Of(io.TeeReader(content, file))
	return sum, errors.Join(err, file.Chmod(0o700), file.Close())
}

func sha256Of(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}
