package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
)

// SetImage returns the changes that give a container this image, in every member of a plugin Rollout that has the
// container. The name "*" stands for all containers.
func (c *Client) SetImage(ctx context.Context, rollout *api.Rollout, container, image string) ([]Change, error) {
	members, err := c.Reader(rollout.Namespace).membersToChange(ctx, rollout)
	if err != nil {
		return nil, err
	}
	var changes []Change
	var others []string
	for _, m := range members {
		change, err := newChange(m, func(holder *unstructured.Unstructured) error {
			return replaceImage(holder, m.templatePaths(), container, image)
		})
		var missing noContainerError
		switch {
		case errors.As(err, &missing):
			others = append(others, missing.has)
		case err != nil:
			return nil, fmt.Errorf("cannot set an image: %w", err)
		default:
			changes = append(changes, change)
		}
	}
	if len(changes) == 0 {
		return nil, noContainerError{container, strings.Join(others, "; ")}
	}
	return changes, nil
}

type noContainerError struct{ wanted, has string }

func (e noContainerError) Error() string {
	return fmt.Sprintf("unable to find container named %q: %s", e.wanted, e.has)
}

func replaceImage(holder *unstructured.Unstructured, paths []path, wanted, image string) error {
	var names []string
	for _, path := range paths {
		for _, list := range []string{"initContainers", "containers"} {
			for _, container := range NestedMaps(holder.Object, slices.Concat(path, []string{"spec", list})...) {
				name, named := container["name"].(string)
				if named && !slices.Contains(names, name) {
					names = append(names, name)
				}
				if named && (wanted == name || wanted == "*") {
					container["image"] = image
				}
			}
		}
	}
	switch {
	case len(names) == 0:
		return fmt.Errorf("%s %s has no pod template at %s: edit it directly", holder.GetKind(), holder.GetName(), paths[0])
	case wanted != "*" && !slices.Contains(names, wanted):
		return noContainerError{wanted, fmt.Sprintf("%s %s has %s", holder.GetKind(), holder.GetName(), strings.Join(names, ", "))}
	}
	return nil
}
