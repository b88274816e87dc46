package dashboard

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

// RunCommand runs a command of the CLI with this kubeconfig, and returns what it prints.
type RunCommand func(ctx context.Context, kubeconfig genericclioptions.RESTClientGetter, args []string) (string, error)

// Cluster is what the user's kubeconfig leads to.
type Cluster struct {
	// Context is the kubeconfig's name for it.
	Context string

	client     *live.Client
	kubeconfig genericclioptions.RESTClientGetter
	run        RunCommand
	// namespace is the user's own. The list is narrowed to it if it was given as a flag.
	namespace string
	narrowed  bool
}

// Connect makes no request, so the dashboard also starts while the cluster is away. An empty contextName stands for
// the kubeconfig's current context.
func Connect(kubeconfig genericclioptions.RESTClientGetter, contextName string, run RunCommand) (*Cluster, error) {
	client, err := live.Connect(kubeconfig)
	if err != nil {
		return nil, err
	}
	loaded := kubeconfig.ToRawKubeConfigLoader()
	raw, rawErr := loaded.RawConfig()
	namespace, narrowed, namespaceErr := loaded.Namespace()
	cluster := &Cluster{Context: cmp.Or(contextName, raw.CurrentContext), client: client, kubeconfig: kubeconfig, run: run, namespace: namespace, narrowed: narrowed}
	return cluster, errors.Join(rawErr, namespaceErr)
}

const probeTimeout = 8 * time.Second

// probe fails if the API server does not answer, or no longer knows the user.
func (c *Cluster) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := c.client.Kube.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error()
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
