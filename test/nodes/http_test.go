//go:build linux

package nodes

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// pageTimeout is generous, so that a page fails because nothing serves it and not because the machine is busy.
const pageTimeout = 10 * time.Second

// call sends a request, and returns the body of an answer of 200.
func call(ctx context.Context, method, url, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s at %s: %s: %s", url, time.Now().Format("04:05.000"), response.Status, answer)
	}
	return answer, err
}

// page is the URL of a server that answers with its image's tag.
type page string

func (p page) version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	answer, err := call(ctx, http.MethodGet, string(p), "")
	return strings.TrimSpace(string(answer)), err
}

func (p page) fetch(ctx context.Context) error {
	_, err := p.version(ctx)
	return err
}
