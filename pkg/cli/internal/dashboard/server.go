// Package dashboard serves the page of `kubectl argo rollouts dashboard`, keeps it up to date, and carries out its actions.
package dashboard

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"mime"
	"net"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
)

//go:embed page/*.html page/*.js page/*.css page/*.svg
var page embed.FS

// Options are the command's flags.
type Options struct {
	Address  string
	Port     int
	RootPath string
	// AllowedHosts are further names by which the server may be reached.
	AllowedHosts []string
	ReadOnly     bool
}

var plainPath = regexp.MustCompile(`^[\w./~-]*$`)

func (o Options) validate() error {
	if !plainPath.MatchString(o.RootPath) {
		return fmt.Errorf(`--root-path %q may have only letters, digits and "/._~-"`, o.RootPath)
	}
	for _, host := range o.AllowedHosts {
		if net.ParseIP(host) == nil && len(validation.IsDNS1123Subdomain(strings.ToLower(host))) > 0 {
			return fmt.Errorf("--allow-host %q is not a host name: give it without a scheme, a port or a wildcard", host)
		}
	}
	return nil
}

// root starts and ends with a slash.
func (o Options) root() string { return strings.TrimSuffix(path.Join("/", o.RootPath), "/") + "/" }

// Serve runs the dashboard until the context ends.
func Serve(ctx context.Context, options Options, cluster *Cluster, out io.Writer) error {
	if err := options.validate(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(options.Address, strconv.Itoa(options.Port)))
	if err != nil {
		return fmt.Errorf("%w: choose another --address or --port", err)
	}
	server := &http.Server{Handler: options.handler(cluster), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()

	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	fmt.Fprintf(out, "The dashboard is at http://%s%s\n", &address, options.root())
	if !options.isOnLoopback() {
		fmt.Fprintf(out, "Warning: it listens on %s and asks for no password. Whoever can reach it uses it with your rights.\n", listener.Addr())
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (o Options) handler(cluster *Cluster) http.Handler {
	index := template.Must(template.ParseFS(page, "page/index.html"))
	servePage := func(w http.ResponseWriter, _ *http.Request) {
		_ = index.Execute(w, struct { // It fails only when the browser has gone.
			Root, Context string
			ReadOnly      bool
		}{o.root(), cluster.Context, o.ReadOnly})
	}

	mux, root := http.NewServeMux(), o.root()
	const rollout = "rollout/{namespace}/{name}"
	if root != "/" {
		mux.Handle("GET /{$}", http.RedirectHandler(root, http.StatusFound))
	}
	mux.HandleFunc("GET "+root+"{$}", servePage)
	mux.HandleFunc("GET "+root+rollout, servePage)
	mux.HandleFunc("GET "+root+"assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, page, "page/"+r.PathValue("file"))
	})
	mux.HandleFunc("GET "+root+"api/rollouts", func(w http.ResponseWriter, r *http.Request) {
		stream(w, r, cluster.probe, cluster.followList)
	})
	mux.HandleFunc("GET "+root+"api/"+rollout, func(w http.ResponseWriter, r *http.Request) {
		stream(w, r, cluster.probe, func() look[view.Detail] { return cluster.followRollout(targetOf(r)) })
	})
	mux.HandleFunc("POST "+root+"api/"+rollout+"/preview", answering(o, cluster.preview))
	mux.HandleFunc("POST "+root+"api/"+rollout+"/action", answering(o, cluster.act))
	return o.guard(mux)
}

func targetOf(r *http.Request) types.NamespacedName {
	return types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
}

const (
	longestRequest = 16 << 10
	actionTimeout  = 30 * time.Second
)

// answering handles a request for an action or its preview.
func answering[T any](o Options, answer func(context.Context, types.NamespacedName, view.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if o.ReadOnly {
			fail(w, &view.Problem{Kind: view.Forbidden, Message: "This dashboard is read-only."})
			return
		}
		request, err := decodeRequest(w, r)
		if err != nil {
			fail(w, fmt.Errorf("the request cannot be read: %w", err))
			return
		}
		// An action of several writes is not left half done because its tab was closed.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actionTimeout)
		defer cancel()
		result, err := answer(ctx, targetOf(r), request)
		if err != nil {
			fail(w, err)
			return
		}
		reply(w, http.StatusOK, result)
	}
}

func decodeRequest(w http.ResponseWriter, r *http.Request) (request view.Request, err error) {
	// No form can send this type, which also stops a browser too old to say where a request comes from.
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return request, errors.New("it is not application/json")
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, longestRequest))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&request)
	return request, err
}

var statusCodes = map[view.ProblemKind]int{
	view.Unreachable: http.StatusBadGateway,
	view.Missing:     http.StatusNotFound,
	view.Forbidden:   http.StatusForbidden,
	view.MovedOn:     http.StatusConflict,
	view.Refused:     http.StatusBadRequest,
}

func fail(w http.ResponseWriter, err error) {
	problem := explain(err)
	reply(w, statusCodes[problem.Kind], problem)
}

func reply[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // It fails only when the browser has gone.
}
