package workload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestRevisionsThatDifferOnlyInSerialisationAreOne(t *testing.T) {
	cluster, history := Live(nil), &History{own: map[string]revision{}}
	for hash, template := range map[string]string{
		"old":       `{"$patch":"replace","metadata":{"creationTimestamp":null},"spec":{"containers":[{"name":"app","image":"app:v1"}]}}`,
		"reminted":  `{"metadata":{},"spec":{"containers":[{"image":"app:v1","name":"app"}],"restartPolicy":"Always"}}`,
		"newer":     `{"spec":{"containers":[{"name":"app","image":"app:v1","fieldOfALaterKubernetes":true}]}}`,
		"different": `{"spec":{"containers":[{"name":"app","image":"app:v2"}]}}`,
	} {
		object := &appsv1.ControllerRevision{}
		object.UID, object.Data.Raw = types.UID(hash), []byte(`{"spec":{"template":`+template+`}}`)
		history.own[hash] = revision{object, object.Data.Raw, cluster.decode(object)}
	}
	history.Prefer("", "old")
	for hash, want := range map[string]string{"old": "old", "reminted": "old", "different": "different", "newer": "newer", "lost": "lost"} {
		assert.Equal(t, want, history.Canonical(hash))
	}
}

func TestRevisionWithoutATemplateIsIgnored(t *testing.T) {
	for _, data := range []string{"", "[]", `{"spec":{}}`, `{"spec":{"template":3}}`} {
		object := &appsv1.ControllerRevision{}
		object.Data.Raw = []byte(data)
		assert.Nil(t, Live(nil).decode(object), data)
	}
}

func TestRanBefore(t *testing.T) {
	for name, c := range map[string]struct{ pods, hint, want string }{
		"no pods":               {"", "v1", "v3"},
		"at rest":               {"v3 v3", "v3", "v3"},
		"update waiting":        {"v1 v3 v3", "v1", "v1"},
		"the hint beats a vote": {"v1 v2 v2", "v1", "v1"},
		"stale hint":            {"v1 v2 v2", "v0", "v2"},
		"stale hint at rest":    {"v3 v3", "v0", "v3"},
		"a tie in any order":    {"v2 v1", "", "v1"},
	} {
		var pods []*Pod
		for _, revision := range strings.Fields(c.pods) {
			pods = append(pods, &Pod{Revision: revision})
		}
		assert.Equal(t, c.want, RanBefore(pods, "v3", c.hint), name)
	}
}
