package watch

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAWriteIsSeenUntilTheCacheHasIt(t *testing.T) {
	version := func(resourceVersion string, replicas int32) *appsv1.StatefulSet {
		return &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{UID: "db", ResourceVersion: resourceVersion}, Spec: appsv1.StatefulSetSpec{Replicas: &replicas}}
	}
	for name, writes := range map[string]*Writes[*appsv1.StatefulSet]{"as it is": {}, "encoded": StatefulSets.NewWrites()} {
		writes.Record(version("10", 2))
		// A collection drops the decoded form.
		runtime.GC()
		assert.Equal(t, version("10", 2), writes.Newest(version("9", 1)), name)
		assert.Equal(t, version("11", 3), writes.Newest(version("11", 3)), name)
		assert.Empty(t, writes.written, name)
	}
}
