package faults_test

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/guarantee"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// outcome is what a clean run comes to.
type outcome struct {
	state    sets.Set[string]
	restarts map[string]int
	// writes is how many were applied once the scenario had begun.
	writes  int
	watched []string
}

// cleanRun plays the scenario without a fault, the first time that a test asks.
func (s *scenario) cleanRun(t *testing.T) *outcome {
	t.Helper()
	s.once.Do(func() {
		r := newRun(t, fault{}, steady)
		s.play(r)
		clean := &outcome{}
		r.settle(r.atRest)
		clean.state, clean.restarts, clean.writes = r.state(), r.restarts(), r.count()
		for resource := range r.watched.Range {
			clean.watched = append(clean.watched, resource.(string))
		}
		slices.Sort(clean.watched)
		if r.workload.Kind == "StatefulSet" {
			require.Equal(t, s.restarts, clean.restarts)
		}
		if s.checkClean != nil {
			s.checkClean(r)
		}
		t.Logf("clean run: %d writes, events of %v", clean.writes, clean.watched)
		s.clean = clean
	})
	require.NotNil(t, s.clean, "the clean run failed")
	return s.clean
}

// atRest is nil once nothing is starting or on its way out.
func (r *run) atRest() error {
	for fact := range r.state() {
		if strings.Contains(fact, "deletionTimestamp") || strings.HasSuffix(fact, "!") {
			return fmt.Errorf("not at rest: %s", fact)
		}
	}
	return nil
}

// mustEndLike requires the clean run's end state, no further write, and no extra restart of a StatefulSet's pod.
func (r *run) mustEndLike(clean *outcome) {
	r.T.Helper()
	r.settle(func() error { return r.differenceFrom(clean) })
	if r.workload.Kind != "StatefulSet" {
		return
	}
	excused := r.interruptedEvictions()
	for pod, count := range r.restarts() {
		assert.LessOrEqual(r.T, count, clean.restarts[pod]+excused[pod], "restarts of pod %s", pod)
	}
}

func (r *run) differenceFrom(clean *outcome) error {
	state := r.state()
	if state.Equal(clean.state) {
		return nil
	}
	return fmt.Errorf("the end state lacks\n%s\nand has\n%s",
		strings.Join(sets.List(clean.state.Difference(state)), "\n"), strings.Join(sets.List(state.Difference(clean.state)), "\n"))
}

// interruptedEvictions counts, by pod, the faults that fell between an eviction under a disruption budget and the
// lowering of the partition. Each may cost one more restart.
func (r *run) interruptedEvictions() map[string]int {
	budgets, err := r.Kube.PolicyV1().PodDisruptionBudgets(r.Namespace).List(r.Ctx, metav1.ListOptions{})
	require.NoError(r.T, err)
	counts, writes := map[string]int{}, r.writes()
	for i, w := range writes[:len(writes)-1] {
		next := writes[i+1]
		_, refused := reasons[next.status]
		if len(budgets.Items) > 0 && w.applied && path.Base(w.object) == "eviction" && (w.lost || refused || next.through != w.through) {
			counts[path.Base(path.Dir(w.object))]++
		}
	}
	return counts
}

var (
	ingresses = schema.GroupVersionResource{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"}

	// compared gives, for each resource but pods, the fields that count beside its metadata.
	compared = map[schema.GroupVersionResource]*regexp.Regexp{
		v1alpha1.RolloutGVR:     regexp.MustCompile(`^\.(spec|status)`),
		v1alpha1.AnalysisRunGVR: regexp.MustCompile(`^\.status\.phase`),
		ingresses:               regexp.MustCompile(`^\.spec`),
		appsv1.SchemeGroupVersion.WithResource("statefulsets"):           regexp.MustCompile(`^\.(spec|status)`),
		appsv1.SchemeGroupVersion.WithResource("daemonsets"):             regexp.MustCompile(`^\.(spec|status)`),
		appsv1.SchemeGroupVersion.WithResource("controllerrevisions"):    regexp.MustCompile(`^\.revision`),
		corev1.SchemeGroupVersion.WithResource("services"):               regexp.MustCompile(`^\.spec\.selector`),
		corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"): regexp.MustCompile(`^\.spec\.resources`),
	}
	comparedMetadata = regexp.MustCompile(`^\.metadata\.(labels|annotations|finalizers|ownerReferences|deletionTimestamp)`)
	// incidental are the fields that tell when, by whom and by how many writes a state was reached.
	incidental = regexp.MustCompile(`(Time|At|Since|[gG]eneration|test/nudged|controller-instance-id)$`)
	// generated are UIDs, and the suffix that is made of one.
	generated = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|-saved-\w+`)
)

// state lists facts about the namespace, in words that are the same in every run.
func (r *run) state() sets.Set[string] {
	r.T.Helper()
	var facts []string
	aliases := []string{r.Namespace, "NAMESPACE"}
	for _, pod := range r.Pods() {
		// Only the DaemonSet controller gives its pods this label.
		delete(pod.Labels, "pod-template-generation")
		// From Kubernetes 1.35 a pod gets the zone of whichever node the scheduler picks.
		delete(pod.Labels, corev1.LabelTopologyZone)
		facts = append(facts, fmt.Sprint("pod ", guarantee.Slot(&pod), " ", pod.Labels, pod.Annotations, " ", harness.Version(pod)))
	}
	for resource, fields := range compared {
		list, err := r.Resource(resource).List(r.Ctx, metav1.ListOptions{})
		require.NoError(r.T, err)
		for _, object := range list.Items {
			// A DaemonSet's template names its namespace, so its hashes differ between runs.
			if hash := object.GetLabels()[appsv1.DefaultDaemonSetUniqueLabelKey]; hash != "" {
				aliases = append(aliases, hash, fmt.Sprint("REVISION", object.Object["revision"]))
			}
			// The number of a record of the configuration tells by how many writes it was reached.
			if object.GetLabels()[api.ConfigOfLabel] != "" {
				object.SetName("record")
				delete(object.Object, "revision")
			}
			flatten("", object.Object, func(field, value string) {
				if (fields.MatchString(field) || comparedMetadata.MatchString(field)) && !incidental.MatchString(field) {
					facts = append(facts, fmt.Sprintf("%s/%s %s = %s", resource.Resource, object.GetName(), field, value))
				}
			})
		}
	}
	state, neutral := sets.New[string](), strings.NewReplacer(aliases...)
	for _, fact := range facts {
		state.Insert(generated.ReplaceAllString(neutral.Replace(fact), "UID"))
	}
	return state
}

// flatten visits every leaf. Conditions are named by their type, as their order means nothing.
func flatten(field string, value any, visit func(field, value string)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			flatten(field+"."+key, value[key], visit)
		}
	case []any:
		for i, item := range value {
			var key any = i
			if path.Ext(field) == ".conditions" {
				key = item.(map[string]any)["type"]
			}
			flatten(fmt.Sprintf("%s[%v]", field, key), item, visit)
		}
	default:
		text, _ := json.Marshal(value) // It was decoded from JSON.
		visit(field, string(text))
	}
}
