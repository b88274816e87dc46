package lint

// This file checks spec.resourcePlugin.application against the other objects of the file.

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
)

func checkPorts(rollout *api.Rollout, title string, pod *corev1.PodSpec) error {
	spec := application.Resolve(rollout.Plugin.Application)
	if spec == nil {
		return nil
	}
	for _, field := range application.Calls(spec) {
		port := application.Port(field.Call, spec.Connection)
		if port == nil {
			continue
		}
		if _, err := application.DeclaredPort(pod, *port); err != nil {
			return fmt.Errorf("%s cannot be sent to the pods of %s, as %w: add it to a container's ports, or give another port", field.Path, title, err)
		}
	}
	return nil
}

func marksEveryPodAsLeader(rollout *api.Rollout, podLabels labels.Set) bool {
	spec := application.Resolve(rollout.Plugin.Application)
	return spec != nil && spec.Leader != nil && len(spec.Leader.MatchLabels) > 0 && labels.SelectorFromValidatedSet(spec.Leader.MatchLabels).Matches(podLabels)
}

// checkSecret does not decode the Secret, so that no message can quote a value of it.
func (f file) checkSecret(rollout *api.Rollout) (warnings []string, err error) {
	spec := application.Resolve(rollout.Plugin.Application)
	if spec == nil || spec.Connection.SecretName == "" {
		return nil, nil
	}
	secret := f.find(rollout, corev1.GroupName, "Secret", spec.Connection.SecretName)
	if secret == nil {
		return nil, nil
	}
	if label, _, _ := unstructured.NestedString(secret.Object, "metadata", "labels", api.ApplicationSecretLabel); label != "true" {
		return nil, fmt.Errorf(`spec.resourcePlugin.application may not use Secret %q: give that the label %s: "true", with the quotes`, secret.GetName(), api.ApplicationSecretLabel)
	}
	// A missing key is no error, since something in the cluster may fill the Secret in.
	for _, key := range application.SecretKeys(spec) {
		_, inData, _ := unstructured.NestedFieldNoCopy(secret.Object, "data", key)
		_, inStringData, _ := unstructured.NestedFieldNoCopy(secret.Object, "stringData", key)
		if !inData && !inStringData {
			warnings = append(warnings, fmt.Sprintf("spec.resourcePlugin.application uses {{secret.%s}}, but Secret %q has no such key: add it, or correct the name", key, secret.GetName()))
		}
	}
	return warnings, nil
}

var roleWord = regexp.MustCompile(`(?i)role|leader|follower|primary|secondary|master|replica|standby`)

// splitByRole parts a Service's selector into the labels that a pod must have from its template, and those that the
// program sets as its role changes. The latter are the leader's matchLabels, and any that reads like a role.
func splitByRole(rollout *api.Rollout, selector, podLabels labels.Set) (fixed, byRole labels.Set) {
	spec := application.Resolve(rollout.Plugin.Application)
	if spec == nil {
		return selector, nil
	}
	var ofLeader labels.Set
	if spec.Leader != nil {
		ofLeader = spec.Leader.MatchLabels
	}
	fixed, byRole = labels.Set{}, labels.Set{}
	for key, value := range selector {
		marksLeader := ofLeader.Has(key) && ofLeader[key] != podLabels[key]
		readsLikeRole := value != podLabels[key] && (roleWord.MatchString(key) || (!podLabels.Has(key) && roleWord.MatchString(value)))
		if marksLeader || readsLikeRole {
			byRole[key] = value
		} else {
			fixed[key] = value
		}
	}
	return fixed, byRole
}
