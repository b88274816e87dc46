// A helper pod has a container for each image, whose command cannot exist. So the kubelet pulls the image, and the
// runtime then fails to start the container, before anything from the image has run.

package prepull

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

// noSuchProgram is in no image, since the runtime makes /dev/null a device.
const noSuchProgram = "/dev/null/pre-pull"

var (
	// failedPulls and failedStarts are the reasons for which a container waits before and after its image is there.
	failedPulls  = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"}
	failedStarts = []string{"CreateContainerError", "CreateContainerConfigError", "RunContainerError"}
)

func containersOf(template *corev1.PodTemplateSpec) []corev1.Container {
	if template == nil {
		return nil
	}
	return slices.Concat(template.Spec.InitContainers, template.Spec.Containers)
}

// newImages lists the images of the new template that the running one lacks.
func newImages(template, running *corev1.PodTemplateSpec) (images []string) {
	for _, container := range containersOf(template) {
		if _, runs := containerWith(running, container.Image); !runs && !slices.Contains(images, container.Image) {
			images = append(images, container.Image)
		}
	}
	return images
}

func containerWith(template *corev1.PodTemplateSpec, image string) (corev1.Container, bool) {
	for _, container := range containersOf(template) {
		if container.Image == image {
			return container, true
		}
	}
	return corev1.Container{}, false
}

func helperName(call *workload.Call, update Update, node string, images []string) string {
	identity := fmt.Sprint(call.WorkloadKey(update.Kind), call.Goal.NewRevision, node, images)
	return workload.NameFor(call.Workload.Name, "pull-"+api.Digest([]byte(identity)))
}

// newHelper builds a pod that passes the restricted Pod Security level, and fits on a node that is full.
func newHelper(call *workload.Call, update Update, template *corev1.PodTemplateSpec, node string, images []string) *corev1.Pod {
	// A mesh would add containers that do run.
	own := labels.Merge(labelsOf(call, update.Kind), labels.Set{"sidecar.istio.io/inject": "false"})
	for _, budget := range update.Budgets {
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil {
			own = workload.UnmatchedBy(selector, own)
		}
	}
	helper := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name: helperName(call, update, node, images), Namespace: call.Rollout.Namespace,
			Labels: workload.UnmatchedBy(update.Selector, own), Annotations: map[string]string{"linkerd.io/inject": "disabled"},
			OwnerReferences: call.Owner(),
		},
		Spec: corev1.PodSpec{
			NodeName: node, RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)),
			// The service account may bring pull secrets of its own, and a runtime class may have its own store of images.
			ImagePullSecrets: template.Spec.ImagePullSecrets, ServiceAccountName: template.Spec.ServiceAccountName,
			RuntimeClassName: template.Spec.RuntimeClassName, Tolerations: template.Spec.Tolerations,
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}},
		},
	}
	for i, image := range images {
		original, _ := containerWith(template, image)
		helper.Spec.Containers = append(helper.Spec.Containers, corev1.Container{
			Name: fmt.Sprintf("pull-%d", i), Image: image, ImagePullPolicy: original.ImagePullPolicy, Command: []string{noSuchProgram},
			SecurityContext: &corev1.SecurityContext{
				RunAsUser: new(nobody), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
				Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
			// The zeros are spelt out, because a quota refuses a container that leaves them out.
			Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}},
				Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			},
		})
	}
	return helper
}

// nobody lets the kubelet get as far as the runtime. It would refuse an image that runs as root by itself, which it
// reports only at its next try, some seconds later.
const nobody int64 = 65534

// create tries again with what the workload's own containers have, where a LimitRange or a range of user ids refuses ours.
func create(call *workload.Call, helper *corev1.Pod, template *corev1.PodTemplateSpec) error {
	post := func(pod *corev1.Pod) error {
		return workload.PostPod(call.Ctx, call.Kube.CoreV1().RESTClient().Post(), pod, nil)
	}
	err := post(helper)
	if !workload.IsRefusal(err) {
		return err
	}
	alike := helper.DeepCopy()
	for i := range alike.Spec.Containers {
		container := &alike.Spec.Containers[i]
		original, _ := containerWith(template, container.Image)
		container.SecurityContext.RunAsUser = nil
		container.Resources.Requests, container.Resources.Limits = cpuAndMemory(original.Resources.Requests), cpuAndMemory(original.Resources.Limits)
	}
	if again := post(alike); !workload.IsRefusal(again) {
		return again
	}
	return err
}

// cpuAndMemory leaves out devices, which the pod that runs on the node has already.
func cpuAndMemory(all corev1.ResourceList) corev1.ResourceList {
	kept := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if amount, given := all[name]; given {
			kept[name] = amount
		}
	}
	return kept
}

// pullState is how far a helper has got.
type pullState struct {
	pulled bool
	// problem completes "node X ...". rejected says that this helper will never pull.
	problem  string
	rejected bool
	created  time.Time
}

// stateOf looks only at the containers that we asked for.
func stateOf(helper, wanted *corev1.Pod) pullState {
	state := pullState{pulled: true, created: helper.CreationTimestamp.Time}
	for _, container := range wanted.Spec.Containers {
		status, _ := podutil.GetContainerStatus(helper.Status.ContainerStatuses, container.Name)
		state.pulled = state.pulled && hasImage(status)
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(failedPulls, waiting.Reason) {
			state.problem = cmp.Or(state.problem, fmt.Sprintf("cannot pull %s (%s: %.300s)", container.Image, waiting.Reason, waiting.Message))
		}
	}
	if !state.pulled && helper.Status.Phase == corev1.PodFailed {
		state.rejected = true
		state.problem = fmt.Sprintf("has rejected the pod that was to pull its images (%s: %.300s). Correct that, or turn config.prePull off", helper.Status.Reason, helper.Status.Message)
	}
	return state
}

func hasImage(status corev1.ContainerStatus) bool {
	waiting, ended := status.State.Waiting, status.State.Terminated
	// A container that was never created ends like this when its pod does.
	wasCreated := ended != nil && ended.Reason != "ContainerStatusUnknown"
	return wasCreated || (waiting != nil && slices.Contains(failedStarts, waiting.Reason))
}
