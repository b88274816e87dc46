package playground

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
)

// firstLeader is the pod that Kubernetes would take first.
const firstLeader = "db-4"

// startDatabase runs the simulated database in db's pods. Once those are up, electLeader makes firstLeader lead.
func (p *Playground) startDatabase(ctx context.Context, objects manifests.Objects) (electLeader func() error, err error) {
	if runtime.GOOS != "linux" {
		cluster.Say("This system has only one loopback address, so db's pods answer no call: it has a leader, but no check and no handover.")
		for _, object := range objects {
			unstructured.RemoveNestedField(object.Object, "spec", "resourcePlugin", "application", "checks")
			unstructured.RemoveNestedField(object.Object, "spec", "resourcePlugin", "application", "handover")
		}
		return func() error { return p.setRole(ctx, firstLeader, `"primary"`) }, nil
	}

	db := database.New()
	ctx, cancel := context.WithCancel(ctx)
	p.stops = append(p.stops, func() { _ = db.Close() }, cancel) // Nothing is judged by this database.
	return func() error {
		db.SetLeaders(firstLeader)
		go p.labelLeader(ctx, db)
		return p.setRole(ctx, firstLeader, `"primary"`)
	}, p.Cluster.Kubelet.Run(metav1.NamespaceDefault, db)
}

// labelLeader keeps the label on the pod that leads, as Patroni does.
func (p *Playground) labelLeader(ctx context.Context, db *database.Database) {
	labelled := firstLeader
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		db.Forget()
		for _, member := range db.Leaders() {
			leader, _, _ := strings.Cut(member, ":")
			if leader != labelled && p.setRole(ctx, leader, `"primary"`) == nil && p.setRole(ctx, labelled, "null") == nil {
				labelled = leader
			}
		}
	}, 100*time.Millisecond)
}

// setRole takes the label's value as JSON. A pod that has gone needs none.
func (p *Playground) setRole(ctx context.Context, pod, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"role":%s}}}`, value)
	_, err := p.Cluster.Kube.CoreV1().Pods(metav1.NamespaceDefault).Patch(ctx, pod, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
