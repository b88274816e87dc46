package commands

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

func (c cli) setImage(call call, rollout *api.Rollout) error {
	container, image, _ := strings.Cut(call.args[1], "=")
	if container == "" || image == "" || strings.Contains(image, "=") {
		return fmt.Errorf("%q is not CONTAINER=IMAGE", call.args[1])
	}
	if claim, err := claimOf(rollout); err == nil && claim.FromTemplate {
		return call.upstream()
	}
	t, err := c.targetOf(rollout)
	if err != nil {
		return fmt.Errorf("cannot set an image: %w", err)
	}
	err = edit(call.Context(), c.workloads(t), t.name, func(workload *unstructured.Unstructured) error {
		return replaceImage(workload, container, image)
	})
	if err == nil {
		c.say("%s %q image updated", strings.ToLower(t.kind), t.name)
	}
	return err
}

// replaceImage sets the image of one container of the pod template, or of all for "*".
func replaceImage(workload *unstructured.Unstructured, wanted, image string) error {
	var names []string
	replaced := false
	for _, list := range []string{"initContainers", "containers"} {
		for _, container := range nestedMaps(workload, "spec", "template", "spec", list) {
			name, named := container["name"].(string)
			if !named {
				continue
			}
			names = append(names, name)
			if wanted == name || wanted == "*" {
				container["image"], replaced = image, true
			}
		}
	}
	switch {
	case replaced:
		return nil
	case len(names) == 0:
		return fmt.Errorf("%s %s has no pod template at spec.template: edit it directly", workload.GetKind(), workload.GetName())
	}
	return fmt.Errorf("unable to find container named %q: %s %s has %s", wanted, workload.GetKind(), workload.GetName(), strings.Join(names, ", "))
}
