package manifests

import (
	_ "crypto/sha256" // A name with a digest parses only if the algorithm is linked.
	"fmt"

	"github.com/distribution/reference"
)

// DefaultImage is the controller's image when none is given.
const DefaultImage = "rollouts-resource-plugin:dev"

// ParseImage reads an image's name as a kubelet would.
func ParseImage(image string) (reference.Named, error) {
	name, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return nil, fmt.Errorf("%q is not an image's name (%w): set IMAGE to one such as registry.example.com/%s", image, err, DefaultImage)
	}
	return name, nil
}

// imagePatch also drops upstream's pull policy of Always, under which an image loaded onto the nodes cannot start.
func imagePatch(image string) []byte {
	return fmt.Appendf(nil, `[{op: replace, path: /spec/template/spec/containers/0/image, value: %q},
		{op: remove, path: /spec/template/spec/containers/0/imagePullPolicy}]`, image)
}
