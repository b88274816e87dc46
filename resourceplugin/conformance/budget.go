package conformance

// This file has the rules on PodDisruptionBudgets.

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// placeLabel has a pod's place in its unit, for a budget to select on.
const placeLabel = "conformance.test/place"

func (h *host) updatesWithinBudgets(ctx context.Context) error {
	if err := h.staysUnderBudgets(ctx, h.run(h.goal(2))); err != nil {
		return err
	}
	return h.moveTo(ctx, 2)
}

func (h *host) abortsWithinBudgets(ctx context.Context) error {
	if err := h.staysUnderBudgets(ctx, h.abort(h.goal(0))); err != nil {
		return err
	}
	return h.rollBack(ctx)
}

// staysUnderBudgets covers the first pod of every unit and then the last, since a plugin may evict a leader and let its
// workers follow.
func (h *host) staysUnderBudgets(ctx context.Context, move reconcile) error {
	for _, place := range slices.Compact([]int{0, h.pods.unitSize - 1}) {
		if err := h.staysUnderBudget(ctx, place, move); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) staysUnderBudget(ctx context.Context, place int, move reconcile) error {
	var covered []string
	for _, unit := range h.units {
		covered = append(covered, unit.pods[place].Name)
		if err := h.patchPod(ctx, unit.pods[place].Name, "labels", placeLabel, strconv.Itoa(place)); err != nil {
			return err
		}
	}
	budgets := h.pods.kube.PolicyV1().PodDisruptionBudgets(h.pods.namespace)
	budget, err := budgets.Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "conformance-"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt(len(covered))),
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{placeLabel: strconv.Itoa(place)}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating a PodDisruptionBudget: %w", err)
	}
	// These calls also give the plugin's caches time to have the budget.
	calls := 0
	err = h.until(ctx, fmt.Sprintf("Kubernetes to work out a budget over %s", covered), h.report, func(resourceplugin.ResourceResult) (bool, error) {
		calls++
		stored, err := budgets.Get(ctx, budget.Name, metav1.GetOptions{})
		return err == nil && int(stored.Status.CurrentHealthy) == len(covered) && calls >= quietCalls, err
	})
	if err != nil {
		return err
	}
	if err := h.staysAt(ctx, 1, unfinished(move)); err != nil {
		return fmt.Errorf("with a budget that needs all of %s: %w", covered, err)
	}
	return budgets.Delete(ctx, budget.Name, metav1.DeleteOptions{})
}
