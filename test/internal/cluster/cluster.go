// Package cluster runs a real Kubernetes control plane with the product installed. Unless real nodes are to
// join it, it listens on loopback and its kubelets are simulated.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	// Namespace is where the product is installed, and ConfigMap its configuration there.
	Namespace = "argo-rollouts"
	ConfigMap = "argo-rollouts-config"

	startTimeout = 3 * time.Minute
	defaultNodes = 6
)

// Options shape a cluster. The zero value suits most uses.
type Options struct {
	// Nodes is how many untainted nodes there are, spread over three zones. The default is six.
	Nodes   int
	Kubelet kubelet.Options
	// RealNodesAddress is for a cluster that real nodes will join. The API server listens there instead of on loopback,
	// Kubernetes watches over the nodes' health, and no kubelet is simulated.
	RealNodesAddress string
	// FeatureGates is passed to every component, as in "MaxUnavailableStatefulSet=true".
	FeatureGates  string
	APIServerArgs []string
	// Audit logs every request of the controllers under test to Cluster.AuditLog.
	Audit bool
	// AuditEveryone adds the requests of Kubernetes' own controllers, the kubelets and the test.
	AuditEveryone bool
	// Manifests are files or folders of YAML, such as a router's CRDs, to apply after the product's.
	Manifests []string
	// NotInstalled leaves out the product's manifests, for a test that installs it another way.
	NotInstalled bool
}

func (o Options) hasRealNodes() bool { return o.RealNodesAddress != "" }

// Cluster is a running control plane. Its clients are an administrator's and are not rate-limited.
type Cluster struct {
	// Dir holds the cluster's data and logs, and is removed by Stop.
	Dir        string
	Kubeconfig string
	AuditLog   string
	// Certificate is the API server's. A proxy that serves it is trusted by every client.
	Certificate tls.Certificate
	Config      *rest.Config
	Kube        kubernetes.Interface
	Dynamic     dynamic.Interface
	// Version is the API server's own word, since AssetsVariable outranks the version that was asked for.
	Version string
	// Kubelet is nil where the nodes are real.
	Kubelet *kubelet.Kubelet
	// Manifests are the product's, as installed.
	Manifests *manifests.Rendered

	assets       string
	options      Options
	authority    []byte
	mapper       *restmapper.DeferredDiscoveryRESTMapper
	controlPlane []*Process

	mutex       sync.Mutex
	controllers []*Controller
}

// Start brings up a cluster with the product's manifests but no controller. The context covers only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	assets, err := Assets(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "rollouts-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), assets: assets, options: options}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	if err := c.startAPIServer(ctx, options); err != nil {
		return err
	}
	server, err := c.Kube.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	c.Version = server.GitVersion
	// The garbage collector looks for new kinds only twice a minute, so the CRDs go in before it starts.
	if err := c.install(ctx, options.Manifests); err != nil {
		return err
	}
	if err := c.startKubeControllers(options); err != nil {
		return err
	}
	if !options.hasRealNodes() {
		if err := c.simulateNodes(ctx); err != nil {
			return err
		}
	}
	return c.await(ctx, "the controller manager", func(ctx context.Context) error {
		_, err := c.Kube.CoreV1().ServiceAccounts("default").Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) simulateNodes(ctx context.Context) (err error) {
	if c.Kubelet, err = kubelet.Start(ctx, c.Kube, c.options.Kubelet); err != nil {
		return err
	}
	return c.Kubelet.AddNodes(ctx, kubelet.Nodes("node", cmp.Or(c.options.Nodes, defaultNodes))...)
}

func (c *Cluster) connect() (err error) {
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	if c.Kube, c.Dynamic, err = Clients(c.Config); err != nil {
		return err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Kube.Discovery()))
	return nil
}

// Clients returns a typed client, which speaks the cheaper protobuf, and a dynamic one.
func Clients(config *rest.Config) (kubernetes.Interface, dynamic.Interface, error) {
	protobuf := rest.CopyConfig(config)
	protobuf.ContentType = runtime.ContentTypeProtobuf
	protobuf.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	kube, kubeErr := kubernetes.NewForConfig(protobuf)
	dyn, dynErr := dynamic.NewForConfig(config)
	return kube, dyn, errors.Join(kubeErr, dynErr)
}

// Stop ends every process of the cluster and removes its files.
func (c *Cluster) Stop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, controller := range c.controllers {
		controller.Kill()
	}
	if c.Kubelet != nil {
		c.Kubelet.Stop()
	}
	for _, process := range slices.Backward(c.controlPlane) {
		process.Kill()
	}
	if err := os.RemoveAll(c.Dir); err != nil {
		Say("Could not remove the cluster's files: %v", err)
	}
}

// CreateNamespace makes a namespace in which pods can be created at once.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := c.Kube.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	if _, err := c.Kube.CoreV1().ServiceAccounts(name).Create(ctx, account, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// Command prepares a program to run as the administrator. The cluster's kubectl is on its PATH, and is what
// the name "kubectl" means.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if program == "kubectl" {
		program = filepath.Join(c.assets, program)
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl-cache"),
		"PATH="+c.assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

// await repeats the check until it passes, and gives up early if part of the control plane has died.
func (c *Cluster) await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		for _, process := range c.controlPlane {
			if err := process.Err(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w (last: %w)", what, ctx.Err(), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
