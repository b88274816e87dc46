package manifests

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var root = filepath.Join("..", "..")

func TestRender(t *testing.T) {
	const image = "registry.example.com:5000/team/rollouts:v1"
	rendered, err := Render(root, image)
	require.NoError(t, err)

	t.Run("both installs run the image", func(t *testing.T) {
		for _, install := range []Objects{rendered.Install, rendered.NamespaceInstall} {
			var deployments []string
			for _, object := range install {
				if object.GetKind() == "Deployment" {
					deployments = append(deployments, fmt.Sprint(object.Object))
				}
			}
			require.Len(t, deployments, 1)
			assert.Contains(t, deployments[0], "image:"+image)
			assert.NotContains(t, deployments[0], "imagePullPolicy")
		}
	})

	t.Run("every way of installing checks rights", func(t *testing.T) {
		require.Len(t, rendered.Rights, 2)
		for _, objects := range []Objects{rendered.Install, rendered.NamespaceInstall, rendered.RBAC} {
			assert.Subset(t, objects, rendered.Rights)
		}
	})

	t.Run("the namespace's rights are not cluster-wide", func(t *testing.T) {
		require.Len(t, rendered.NamespaceRBAC, 2)
		assert.Equal(t, "Role", rendered.NamespaceRBAC[0].GetKind())
		assert.Equal(t, "RoleBinding", rendered.NamespaceRBAC[1].GetKind())
		text, err := rendered.NamespaceRBAC.YAML()
		require.NoError(t, err)
		assert.NotRegexp(t, "nodes|Cluster|namespace:", string(text))
		assert.Contains(t, fmt.Sprint(rendered.RBAC[0].Object), "nodes")
	})

	t.Run("every CRD that leaves the chart is kept", func(t *testing.T) {
		charted, err := filepath.Glob(filepath.Join(upstreamDir(t), "manifests", "crds", "*-crd.yaml"))
		require.NoError(t, err)
		released, err := Read(charted...)
		require.NoError(t, err)
		require.NotEmpty(t, released)
		annotations := map[string]map[string]string{}
		for _, crd := range rendered.CRDs {
			annotations[crd.GetName()] = crd.GetAnnotations()
		}
		for _, crd := range released {
			assert.Equal(t, "keep", annotations[crd.GetName()]["helm.sh/resource-policy"], crd.GetName())
			assert.Contains(t, annotations[crd.GetName()]["argocd.argoproj.io/sync-options"], "Prune=false", crd.GetName())
		}
	})
}

func upstreamDir(t *testing.T) string {
	dir, err := UpstreamDir(root)
	require.NoError(t, err)
	return dir
}

func TestRenderRefusesWhatIsNoImage(t *testing.T) {
	for _, image := range []string{"", "Upper/Case", "https://registry.example.com/rollouts", "rollouts:v1 "} {
		_, err := Render(root, image)
		assert.ErrorContains(t, err, fmt.Sprintf("%q is not an image's name", image))
	}
}
