// One call goes through these stages:
//
//	hold     reads the workload, and holds and marks it if need be (hold.go)
//	observe  asks the Kind for its facts, and reads the pods and revisions from caches (observe.go, revisions.go)
//	report   tells the controller what was read (observe.go)
//	plan     chooses the next move, and touches nothing (internal/plan)
//	act      observes and plans again without the caches, and makes that move (drive.go)

package toolkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// New returns the plugin for a kind. Its Init refuses an incomplete Kind, and finds the cluster through KUBECONFIG.
func New(kind Kind) resourceplugin.ResourcePlugin {
	return watch.CatchingUp(&plugin{kind: kind, clusters: map[string]*workload.Cluster{}})
}

type plugin struct {
	kind    Kind
	kube    kubernetes.Interface
	dynamic dynamic.Interface

	mu sync.Mutex
	// clusters has caches for each namespace that has a Rollout, since the controller may have no rights in others.
	clusters map[string]*workload.Cluster
}

const (
	closedPartition = 1 << 30
	// deepestField is as far as the admission policies follow a pointer.
	deepestField = 6
)

// plainValue is the JSON that the admission policies can read.
var plainValue = regexp.MustCompile(`^(true|false|0|-?[1-9]\d{0,17}|"[\w./-]*")$`)

func (k Kind) holdValue() string { return cmp.Or(k.HoldValue, strconv.Itoa(closedPartition)) }

func (k Kind) check() error {
	if k.APIVersion == "" || k.Kind == "" || k.Resource == "" || k.RevisionLabel == "" || len(k.Templates) == 0 || k.Read == nil || k.BringBack == nil {
		return errors.New("set APIVersion, Kind, Resource, Templates, RevisionLabel, Read and BringBack")
	}
	for _, pointer := range append(append([]string{k.HoldField}, k.Templates...), k.Unheld...) {
		if !strings.HasPrefix(pointer, "/spec/") || len(layout.Path(pointer)) > deepestField {
			return fmt.Errorf("%q is not a JSON pointer into the spec with at most %d parts, such as /spec/template", pointer, deepestField)
		}
	}
	switch {
	case strings.HasPrefix(k.HoldField, k.covered()+"/"):
		return fmt.Errorf("the Templates must be together in a field that does not also have HoldField, but share only %s", k.covered())
	case k.Order == Partitioned && k.HoldValue != "":
		return errors.New("a Partitioned kind has no HoldValue")
	case !plainValue.MatchString(k.holdValue()):
		return fmt.Errorf(`the HoldValue %s is not the JSON of a whole number, a boolean or a plain string, such as true or "OnDelete" with its quotes`, k.HoldValue)
	}
	return nil
}

// covered is the innermost field that has all the templates.
func (k Kind) covered() string {
	common := k.Templates[0]
	for _, pointer := range k.Templates {
		for !strings.HasPrefix(pointer+"/", common+"/") {
			common = common[:strings.LastIndexByte(common, '/')]
		}
	}
	return common
}

func (p *plugin) Init() error {
	if err := p.kind.check(); err != nil {
		return fmt.Errorf("the toolkit.Kind is wrong: %w", err)
	}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	config.QPS, config.Burst = 100, 200
	if p.kube, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	p.dynamic, err = dynamic.NewForConfig(config)
	return err
}

func (p *plugin) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.serve(rollout, input, (*session).run)
}

func (p *plugin) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.serve(rollout, input, func(s *session) error {
		s.Aborting = true
		return s.run()
	})
}

func (p *plugin) Terminate(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (resourceplugin.ResourceResult, error) {
	return p.serve(rollout, input, (*session).terminate)
}

func (p *plugin) serve(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext, handle func(*session) error) (resourceplugin.ResourceResult, error) {
	resource := schema.FromAPIVersionAndKind(p.kind.APIVersion, p.kind.Kind).GroupVersion().WithResource(p.kind.Resource)
	return p.clusterFor(rollout.Namespace).Serve(rollout, input, func(call *workload.Call) error {
		err := handle(&session{Call: call, kind: p.kind, dynamic: p.dynamic, client: p.dynamic.Resource(resource).Namespace(rollout.Namespace)})
		if errors.As(err, new(waitError)) {
			call.Wait(err.Error())
			return nil
		}
		return err
	})
}

func (p *plugin) clusterFor(namespace string) *workload.Cluster {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clusters[namespace] == nil {
		cluster := workload.Live(p.kube)
		// This hub wakes no one. The controller has watches of its own, and calls the plugin.
		cluster.Source.Hub = watch.NewHub(context.Background(), p.kube, nil, namespace)
		p.clusters[namespace] = cluster
	}
	return p.clusters[namespace]
}

func (k Kind) checkReference(ref resourceplugin.WorkloadRef) error {
	if ref.FromTemplate {
		return workload.Invalidf("this plugin makes no workload from a template: create a %s, and name it in spec.resourcePlugin.workloadRef", k.Kind)
	}
	if err := workload.CheckReference(ref, k.APIVersion, k.Kind, "this plugin drives the"); err != nil {
		return workload.Invalidf("%w", err)
	}
	return nil
}
