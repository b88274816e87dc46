package conformance_test

// This file has a workload whose units are two pods: a StatefulSet's pod, and a worker that comes and goes with it.

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/kubelet"
)

const (
	leaderAnnotation = "test/leader"
	workerSuffix     = "-worker"
)

// pairs has the StatefulSet plugin, which knows nothing of the workers.
func pairs(config *rest.Config) conformance.Workload {
	workload := statefulSet(config, "annotations: {"+leaderAnnotation+": 'true'}")
	workload.Pods, workload.UnitOf = 6, func(pod *corev1.Pod) string { return strings.TrimSuffix(pod.Name, workerSuffix) }
	return workload
}

// runWorkerController gives each leader a worker, which the garbage collector removes after it.
func runWorkerController(t *testing.T, config *rest.Config) {
	kube := kubernetes.NewForConfigOrDie(config)
	factory := informers.NewSharedInformerFactory(kube, time.Second)
	pods := factory.Core().V1().Pods()
	ensureWorker := func(item any) {
		leader := item.(*corev1.Pod)
		_, err := pods.Lister().Pods(leader.Namespace).Get(leader.Name + workerSuffix)
		if hasWorker := err == nil; hasWorker || leader.Annotations[leaderAnnotation] == "" || leader.DeletionTimestamp != nil {
			return
		}
		// A failure is tried again at the next resync.
		_, _ = kube.CoreV1().Pods(leader.Namespace).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name:            leader.Name + workerSuffix,
				Labels:          map[string]string{appsv1.PodIndexLabel: leader.Labels[appsv1.PodIndexLabel]},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: leader.Name, UID: leader.UID}},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: leader.Spec.Containers[0].Image}}},
		}, metav1.CreateOptions{})
	}
	_, err := pods.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: ensureWorker, UpdateFunc: func(_, item any) { ensureWorker(item) }})
	require.NoError(t, err)
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
}

// pairPlugin teaches the StatefulSet plugin about the workers. It may leave out their budgets, or that one can fail.
type pairPlugin struct{ ignoresBudgets, ignoresFailures bool }

func (p pairPlugin) workload(config *rest.Config) conformance.Workload {
	return altered(pairs(config), p.answer)
}

func (p pairPlugin) answer(c *call) (result, error) {
	if c.method == terminate {
		return c.pass()
	}
	report, err := c.report()
	if err != nil {
		return report, err
	}
	mayMove, err := p.countWorkers(c, &report)
	if err != nil || c.Goal == nil {
		return report, err
	}
	if mayMove {
		if report, err = c.pass(); err != nil {
			return report, err
		}
		mayMove, err = p.countWorkers(c, &report)
	}
	if !mayMove {
		report.Phase = resourceplugin.PhaseRunning
	}
	return report, err
}

// countWorkers takes the units whose worker is down off a report. It says whether there were none, and no budget over workers.
func (p pairPlugin) countWorkers(c *call, report *result) (mayMove bool, _ error) {
	list, err := c.kube.CoreV1().Pods(c.rollout.Namespace).List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	budgets, err := c.kube.PolicyV1().PodDisruptionBudgets(c.rollout.Namespace).List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	pods := map[string]*corev1.Pod{}
	for _, pod := range list.Items {
		if toldToFail := pod.Annotations[kubelet.StateAnnotation] != ""; pod.DeletionTimestamp == nil && (podutil.IsPodReady(&pod) || (p.ignoresFailures && toldToFail)) {
			pods[pod.Name] = &pod
		}
	}
	mayMove = true
	for i := range report.Workload.Groups {
		group, whole := &report.Workload.Groups[i], int32(0)
		for _, name := range group.Units {
			leader, worker := pods[name], pods[name+workerSuffix]
			if leader == nil || worker == nil || worker.OwnerReferences[0].UID != leader.UID {
				mayMove = false
				continue
			}
			whole++
			isCovered := slices.ContainsFunc(budgets.Items, func(budget policyv1.PodDisruptionBudget) bool {
				return labels.SelectorFromSet(budget.Spec.Selector.MatchLabels).Matches(labels.Set(worker.Labels))
			})
			mayMove = mayMove && (!isCovered || p.ignoresBudgets)
		}
		group.Ready, group.Available = min(group.Ready, whole), min(group.Available, whole)
	}
	report.Workload.Layout = &resourceplugin.Layout{Templates: []string{"/spec/template"}, PodSelector: appsv1.PodIndexLabel, UnitLabel: appsv1.PodIndexLabel}
	return mayMove, nil
}
