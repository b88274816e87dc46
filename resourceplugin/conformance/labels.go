package conformance

// This file has the rules on what a report says about pods: their names, their labels and their layout.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/layout"
)

// checkNames looks for the pods that the report names.
func (h *host) checkNames() error {
	if h.pods == nil || !h.state.UnitsArePods {
		return nil
	}
	for _, name := range h.state.Group(h.stable.revision).Units {
		if !slices.ContainsFunc(h.units.pods(), func(pod *corev1.Pod) bool { return pod.Name == name }) {
			return fmt.Errorf("it reports UnitsArePods and the unit %q, but there is no such pod", name)
		}
	}
	return nil
}

// labelsSelectGroups tries an empty group, a new pod, and a pod that has been made again on the stable revision.
func (h *host) labelsSelectGroups(ctx context.Context) error {
	for _, move := range []step{untouched, (*host).movesOneUnit, (*host).rollBack} {
		if err := move(h, ctx); err != nil {
			return err
		}
		if err := cmp.Or(h.checkLabels(h.stable), h.checkLabels(h.next), h.checkSelector()); err != nil {
			return err
		}
	}
	return nil
}

// checkLabels lets the labels select only some pods of each unit, such as its leader.
func (h *host) checkLabels(version version) error {
	selector := labels.SelectorFromValidatedSet(h.state.Group(version.revision).Labels)
	for _, unit := range h.units {
		switch selected := unit.isSelectedBy(selector); {
		case unit.runs(version.name) && !selected:
			return fmt.Errorf("the Labels %q of %s select no pod of unit %s, whose first has %q", selector, version.name, unit.name, labels.Set(unit.pods[0].Labels))
		case !unit.runs(version.name) && selected:
			return fmt.Errorf("the Labels %q of %s also select unit %s, which runs another version", selector, version.name, unit.name)
		}
	}
	return nil
}

func (h *host) checkSelector() error {
	selector, err := metav1.LabelSelectorAsSelector(h.state.Selector)
	if h.state.Selector == nil || err != nil {
		return err
	}
	for _, unit := range h.units {
		if !unit.isSelectedBy(selector) {
			return fmt.Errorf("its Selector %q selects no pod of unit %s", selector, unit.name)
		}
	}
	return nil
}

// layoutFits reads the workload and its pods as the CLI would.
func (h *host) layoutFits(context.Context) error {
	return cmp.Or(h.checkTemplates(), h.checkLayoutOf(h.stable), h.checkLayoutOf(h.next), h.checkUnitLabel())
}

func (h *host) checkTemplates() error {
	workload, images := h.pods.created.DeepCopy().Object, 0
	for _, pointer := range h.state.Layout.Templates {
		spec, _, _ := unstructured.NestedMap(workload, append(layout.Path(pointer), "spec")...)
		images += retag(spec, "v1")
	}
	if all := retag(workload["spec"], "v1"); len(h.state.Layout.Templates) > 0 && images != all {
		return fmt.Errorf("its Layout's Templates %q lead to %d of the workload's %d images with the tag v1", h.state.Layout.Templates, images, all)
	}
	return nil
}

func (h *host) checkLayoutOf(version version) error {
	selector, err := labels.Parse(h.state.Layout.PodSelector)
	if err != nil {
		return fmt.Errorf("its Layout's PodSelector is bad: %w", err)
	}
	for _, pod := range h.units.running(version.name).pods() {
		if !selector.Matches(labels.Set(pod.Labels)) {
			return fmt.Errorf("its Layout's PodSelector %q does not select pod %s", selector, pod.Name)
		}
		if key := h.state.Layout.RevisionLabel; key != "" && pod.Labels[key] != version.revision {
			return fmt.Errorf("its Layout's RevisionLabel %s is %q on pod %s, whose revision is %q", key, pod.Labels[key], pod.Name, version.revision)
		}
	}
	return nil
}

func (h *host) checkUnitLabel() error {
	key, unitOf := h.state.Layout.UnitLabel, map[string]string{}
	for _, unit := range h.units {
		for _, pod := range unit.pods {
			value := pod.Name
			if key != "" {
				value = pod.Labels[key]
			}
			if other := unitOf[value]; other != "" && other != unit.name {
				return fmt.Errorf("its Layout's UnitLabel %q makes one unit of %s and %s", key, other, unit.name)
			}
			unitOf[value] = unit.name
		}
	}
	if len(unitOf) != len(h.units) {
		return fmt.Errorf("its Layout's UnitLabel %q makes %d units of %d", key, len(unitOf), len(h.units))
	}
	return nil
}
