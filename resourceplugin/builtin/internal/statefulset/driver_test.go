package statefulset

import (
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/podtemplate"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

func TestCheck(t *testing.T) {
	referenced := func(name string) resourceplugin.WorkloadRef {
		return resourceplugin.WorkloadRef{APIVersion: "apps/v1", Kind: "StatefulSet", Name: name}
	}
	made := func(name string) resourceplugin.WorkloadRef {
		return resourceplugin.WorkloadRef{Name: name, FromTemplate: true}
	}
	rollout := &v1alpha1.Rollout{}
	rollout.Spec.Strategy.BlueGreen = &v1alpha1.BlueGreenStrategy{}
	for name, c := range map[string]struct {
		ref    resourceplugin.WorkloadRef
		config map[string]any
		want   string
	}{
		"reference":                   {ref: referenced("db")},
		"longest name":                {ref: made(strings.Repeat("a", 52)), config: map[string]any{"serviceName": "db"}},
		"name too long":               {ref: made(strings.Repeat("a", 53)), want: "use at most 52 characters"},
		"preview name too long":       {ref: referenced(strings.Repeat("a", 45)), config: map[string]any{"blueGreen": "sideBySide"}, want: "the preview set's name"},
		"another kind":                {ref: resourceplugin.WorkloadRef{APIVersion: "apps/v1", Kind: "Deployment", Name: "db"}, want: `"Deployment"`},
		"another group":               {ref: resourceplugin.WorkloadRef{APIVersion: "apps.kruise.io/v1beta1", Kind: "StatefulSet", Name: "db"}, want: `"apps.kruise.io/v1beta1"`},
		"template key on a reference": {ref: referenced("db"), config: map[string]any{"serviceName": "db"}, want: `set it on StatefulSet "db" instead`},
		"a DaemonSet's key":           {ref: referenced("db"), config: map[string]any{"canaryNodeSelector": nil}, want: `unknown key "canaryNodeSelector"`},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := (driver{}).Check(rollout, resourceplugin.ResourceContext{Workload: c.ref, Config: c.config}); c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}

func TestHoldState(t *testing.T) {
	fingerprint := podtemplate.Fingerprint(&corev1.PodTemplateSpec{})
	opened, onDelete := `{"partition":2,"template":"`+fingerprint+`"}`, `{"partition":2,"rescue":true,"template":"`+fingerprint+`"}`
	for name, c := range map[string]struct {
		strategy, record string
		want             workload.HoldState
	}{
		"closed":                      {"{type: RollingUpdate, rollingUpdate: {partition: 1073741824}}", "", workload.HoldIntact},
		"type alone":                  {"{type: RollingUpdate}", "", workload.HoldUndone},
		"the user's partition":        {"{type: RollingUpdate, rollingUpdate: {partition: 2}}", "", workload.HoldUndone},
		"opened":                      {"{type: RollingUpdate, rollingUpdate: {partition: 2}}", opened, workload.HoldIntact},
		"opened for another template": {"{type: RollingUpdate, rollingUpdate: {partition: 2}}", `{"partition":2,"template":"x"}`, workload.HoldOutdated},
		"opened further by someone":   {"{type: RollingUpdate, rollingUpdate: {partition: 0}}", opened, workload.HoldUndone},
		"damaged record":              {"{type: RollingUpdate, rollingUpdate: {partition: 2}}", "{", workload.HoldUndone},
		"the user's OnDelete":         {"{type: OnDelete}", opened, workload.HoldUndone},
		"Recreate at the last pod":    {"{type: Recreate}", `{"partition":0,"template":"` + fingerprint + `"}`, workload.HoldUndone},
		"our OnDelete":                {"{type: OnDelete}", onDelete, workload.HoldIntact},
	} {
		t.Run(name, func(t *testing.T) {
			set := &appsv1.StatefulSet{}
			set.Annotations = map[string]string{api.OpenedAnnotation: c.record}
			require.NoError(t, yaml.UnmarshalStrict([]byte(c.strategy), &set.Spec.UpdateStrategy))
			assert.Equal(t, c.want, driver{}.Describe(set).HoldState())
		})
	}
}

func TestMaxUnavailableIsOneWhileThePartitionIsOpen(t *testing.T) {
	const remembersThree = `{"partition":2,"maxUnavailable":3}`
	open := strategy{Partition: 1}
	for name, c := range map[string]struct {
		live, record, want string
		applied            bool
		next               strategy
	}{
		"opening":                   {live: "3", next: open, want: "1"},
		"closing":                   {live: "1", record: remembersThree, next: closed, want: "3"},
		"changed by the user since": {live: "50%", record: remembersThree, next: closed, want: "50%"},
		"applied server-side":       {live: "3", applied: true, next: open, want: "3"},
	} {
		t.Run(name, func(t *testing.T) {
			set := &appsv1.StatefulSet{}
			set.Annotations = map[string]string{api.OpenedAnnotation: c.record}
			set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: new(intstr.Parse(c.live))}
			if c.applied {
				fields := &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:updateStrategy":{"f:rollingUpdate":{"f:maxUnavailable":{}}}}}`)}
				set.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationApply, FieldsV1: fields}}
			}
			assert.Equal(t, c.want, c.next.spec(set).RollingUpdate.MaxUnavailable.String())
		})
	}
}
