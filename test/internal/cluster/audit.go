package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strings"
)

// Request is one call, as the API server logged it.
type Request struct {
	Verb       string
	RequestURI string
	ObjectRef  struct{ Resource, Subresource, Namespace, Name string }
	User       struct{ Groups []string }
}

// IsControllers reports whether a controller under test made the request.
func (r Request) IsControllers() bool { return slices.Contains(r.User.Groups, controllersGroup) }

// String gives the verb and resource, as in "patch rollouts/status".
func (r Request) String() string {
	return r.Verb + " " + path.Join(r.ObjectRef.Resource, r.ObjectRef.Subresource)
}

// IsWrite reports whether the request asked for a change, even if it was refused. A dry run asks for none.
func (r Request) IsWrite() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) && !strings.Contains(r.RequestURI, "dryRun=All")
}

// Audit reads the audit log of a cluster that was started with Options.Audit.
type Audit struct {
	file   string
	offset int64
}

// Audit returns a reader that starts at the beginning of the log.
func (c *Cluster) Audit() *Audit { return &Audit{file: c.AuditLog} }

// Next returns the requests since the last call. A watch counts when it starts.
func (a *Audit) Next() ([]Request, error) {
	file, err := os.Open(a.file)
	if errors.Is(err, os.ErrNotExist) && a.file != "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, a.offset, math.MaxInt64-a.offset))
	if err != nil {
		return nil, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	a.offset += int64(len(text))

	var requests []Request
	for line := range bytes.Lines(text) {
		var entry struct {
			Request
			Stage string
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, err
		}
		if entry.Verb != "watch" || entry.Stage == "ResponseStarted" {
			requests = append(requests, entry.Request)
		}
	}
	return requests, nil
}
