package hazards

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// rightsZones are the StatefulSets z0, z1 and so on, which need not exist.
func rightsZones(h *harness.H, count int) (zones harness.Members, names []string) {
	for i := range count {
		zones, names = append(zones, h.Workload("StatefulSet", fmt.Sprint("z", i))), append(names, fmt.Sprint("z", i))
	}
	return zones, names
}

func updaterOf(h *harness.H, user string, names ...string) rightsUser {
	return newRightsUser(h, user, "{apiGroups: [apps], resources: [statefulsets], verbs: [update], resourceNames: ["+strings.Join(names, ", ")+"]}")
}

func TestAListNeedsTheRightToChangeEveryMember(t *testing.T) {
	h := harness.New(t)
	zones, names := rightsZones(h, api.MaxMembers+1)
	anyName, byName := updaterOf(h, "any"), updaterOf(h, "by-name", names[:17]...)
	for kind, spec := range map[string]string{"Rollout": "resourcePlugin: {name: statefulset, workloadRefs: %s}", "RolloutPlugin": "plugin: {name: statefulset}, workloadRefs: %s"} {
		create := func(user rightsUser, members harness.Members) error {
			return user.tryCreate(rightsObject(t, kind, fmt.Sprintf(spec, members.Refs())))
		}
		assert.NoError(t, create(anyName, zones[:api.MaxMembers]))
		assert.ErrorContains(t, create(anyName, zones), "must have at most 50 items")
		rightsRefused(t, create(byName, zones[:17]), "at most 16 are checked by name", kind)
		for _, length := range []int{1, 2, 3, 16} {
			assert.NoError(t, create(byName, zones[:length]), "%d members", length)
			for forbidden := range length {
				members := append(harness.Members{}, zones[:length]...)
				members[forbidden] = zones[40]
				rightsRefused(t, create(byName, members), `update statefulsets.apps "z40"`, fmt.Sprintf("%s, member %d of %d", kind, forbidden, length))
			}
		}
	}
}

func TestAnEditOfAListNeedsTheRightsThatItAdds(t *testing.T) {
	h := harness.New(t)
	zones, names := rightsZones(h, 4)
	rollout := zones[:3].NewRollout("db", harness.PausingAt(50))
	claim := rollout.WaitInvalid("z0").Annotations[api.ClaimAnnotation]
	nobody, listed, fourth := newRightsUser(h, "nobody", ""), updaterOf(h, "listed", names[:3]...), updaterOf(h, "fourth", "z3")
	list := func(members ...*harness.Workload) string {
		return "spec: {resourcePlugin: {workloadRefs: " + harness.Members(members).Refs() + "}}"
	}

	assert.NoError(t, nobody.tryPatch("Rollout", "db", list(zones[2], zones[0])))
	assert.NoError(t, fourth.tryPatch("Rollout", "db", list(zones...)))
	rightsRefused(t, listed.tryPatch("Rollout", "db", list(zones...)), `update statefulsets.apps "z3"`, "a new member")

	block := "spec: {" + harness.Application(harness.ByRole) + "}"
	assert.NoError(t, listed.tryPatch("Rollout", "db", block))
	rightsRefused(t, fourth.tryPatch("Rollout", "db", block), `update statefulsets.apps "z0"`, "the application block")

	setClaim := func(text string) string {
		return fmt.Sprintf("metadata: {annotations: {%s: %q}}", api.ClaimAnnotation, text)
	}
	rightsRefused(t, listed.tryPatch("Rollout", "db", setClaim(strings.Replace(claim, "z2", "z3", 1))), `update statefulsets.apps "z3"`, "a member in the claim")
	leaving := strings.TrimSuffix(claim, "}") + `,"leaving":[{"apiVersion":"apps/v1","kind":"StatefulSet","name":"z3"}]}`
	rightsRefused(t, listed.tryPatch("Rollout", "db", setClaim(leaving)), "is the controller's", "a former member in the claim")
}
