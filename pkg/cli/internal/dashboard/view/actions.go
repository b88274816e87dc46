package view

// This file says which actions make sense, and which command each is.

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

var actions = []Action{Promote, PromoteFull, Pause, Abort, Retry, Restart, SetImage, Undo}

func (f Facts) offers() (offers []Offer) {
	for _, action := range actions {
		offers = append(offers, Offer{action, f.refusalOf(action)})
	}
	return offers
}

// refusalOf says why an action would do nothing now, or is empty.
func (f Facts) refusalOf(action Action) string {
	spec, status := f.Rollout.Spec, f.Rollout.Status
	movesUpdate := action == Promote || action == PromoteFull || action == Abort
	isSettled := f.Phase == v1alpha1.RolloutPhaseHealthy || f.Phase == v1alpha1.RolloutPhasePaused
	switch {
	case action == Promote && spec.Paused:
		return ""
	// The template may have changed without the controller having said so yet, and an abort then counts.
	case action == Abort && !status.Abort && !isSettled:
		return ""
	case movesUpdate && !f.isUpdating():
		return "No update is under way."
	case movesUpdate && status.Abort:
		return "The update is aborted."
	case action == Promote && len(status.PauseConditions) == 0 && f.currentStep() == nil:
		return "There is no pause to end, and no step to skip."
	case action == Retry && !status.Abort:
		return "No update is aborted."
	case action == Pause && spec.Paused:
		return "It is paused already."
	case action == SetImage && len(f.containers()) == 0:
		return "It has no pod template that can be read."
	case action == Undo && f.revisionToUndoTo() == 0:
		return "No earlier revision is kept."
	}
	return ""
}

// revisionToUndoTo is the stable revision if the template has left it, or else the newest other one, or 0.
func (f Facts) revisionToUndoTo() int64 {
	restorable := slices.DeleteFunc(f.revisions(), func(r Revision) bool { return !r.Restorable })
	if len(restorable) == 0 {
		return 0
	}
	return restorable[max(0, slices.IndexFunc(restorable, func(r Revision) bool { return r.Side == Stable }))].Number
}

var imageName = regexp.MustCompile(`^[a-zA-Z0-9][\w.:/@-]*$`)

// Accept returns the request with its defaults filled in, or why it cannot be carried out.
func (f Facts) Accept(request Request) (Request, error) {
	if !slices.Contains(actions, request.Action) {
		return request, fmt.Errorf("there is no action %q", request.Action)
	}
	if refusal := f.refusalOf(request.Action); refusal != "" {
		return request, errors.New(refusal)
	}
	switch request.Action {
	case SetImage:
		if !slices.ContainsFunc(f.containers(), func(c Container) bool { return c.Name == request.Container }) {
			return request, fmt.Errorf("the template has no container named %q", request.Container)
		}
		if !imageName.MatchString(request.Image) {
			return request, fmt.Errorf("%q is not the name of an image, such as postgres:17.2", request.Image)
		}
		if len(f.changes(Member.currentTemplates, request.templatesOf)) == 0 {
			return request, fmt.Errorf("container %s has that image already", request.Container)
		}
	case Undo:
		if request.Revision == 0 {
			request.Revision = f.revisionToUndoTo()
		}
		if !slices.ContainsFunc(f.revisions(), func(r Revision) bool { return r.Number == request.Revision && r.Restorable }) {
			return request, fmt.Errorf("revision %d is the present template, or is no longer kept", request.Revision)
		}
	}
	return request, nil
}

// templatesOf returns what a member will ask for after SetImage or Undo.
func (r Request) templatesOf(member Member) (templates []corev1.PodTemplateSpec) {
	if member.NotHeld {
		return member.Templates
	}
	if r.Action == Undo {
		return member.templatesOf(r.Revision)
	}
	for _, original := range member.Templates {
		template := original.DeepCopy()
		for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
			for i := range containers {
				if containers[i].Name == r.Container {
					containers[i].Image = r.Image
				}
			}
		}
		templates = append(templates, *template)
	}
	return templates
}

// Arguments are those of the CLI's command for an accepted request.
func (r Request) Arguments(rollout string) []string {
	switch r.Action {
	case PromoteFull:
		return []string{"promote", rollout, "--full"}
	case Retry:
		return []string{"retry", "rollout", rollout}
	case SetImage:
		return []string{"set", "image", rollout, r.Container + "=" + r.Image}
	case Undo:
		return []string{"undo", rollout, fmt.Sprint("--to-revision=", r.Revision)}
	}
	return []string{string(r.Action), rollout}
}

// Position changes when an action would mean something else: with the Rollout's spec, a template, the step, a pause
// or an abort. It stays the same while pods come and go within a step.
func (f Facts) Position() string {
	status := f.Rollout.Status
	position := struct {
		UID                        types.UID
		Generation                 int64
		Stable, New, Active, Stage string
		Step                       int
		Pauses                     []v1alpha1.PauseCondition
		Aborted, IsPromotedFully   bool
		Templates                  [][]corev1.PodTemplateSpec
	}{
		UID: f.Rollout.UID, Generation: f.Rollout.Generation, Stable: status.StableRS, New: status.CurrentPodHash,
		Active: status.BlueGreen.ActiveSelector, Stage: string(f.Rollout.PluginStatus.Stage), Step: f.stepIndex(),
		Pauses: status.PauseConditions, Aborted: status.Abort, IsPromotedFully: status.PromoteFull,
	}
	for _, member := range f.Members {
		position.Templates = append(position.Templates, member.Templates)
	}
	encoded, _ := json.Marshal(position) // It was all decoded from JSON.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
