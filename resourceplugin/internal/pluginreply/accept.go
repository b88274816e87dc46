// Package pluginreply decides which results of a plugin the controller accepts.
package pluginreply

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

const (
	maxStatusBytes = 64 << 10
	maxTextBytes   = 4 << 10
	// Each proposed unit may get an entry in the Rollout's status. Further ones are dropped rather than refused, since
	// they are proposed again once these have moved.
	maxProposals = 500
	maxTemplates = 16
)

// Accept returns the result as it may be stored, or says what is wrong with it. The returned Status holds
// only JSON types, with whole numbers as int64.
func Accept(result resourceplugin.ResourceResult) (resourceplugin.ResourceResult, error) {
	result.Proposed = result.Proposed[:min(len(result.Proposed), maxProposals)]
	status, err := plainStatus(result.Status)
	if err == nil {
		err = checkResult(result)
	}
	if err != nil {
		return resourceplugin.ResourceResult{}, err
	}
	result.Status, result.Message, result.Invalid = status, Shorten(result.Message), Shorten(result.Invalid)
	for i, warning := range result.Warnings {
		if len(warning.Message) > maxTextBytes {
			result.Warnings[i].Message = Shorten(warning.Message)
		}
	}
	return result, nil
}

// Shorten cuts a plugin's text to a length that a Rollout's status has room for several times.
func Shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "..."
}

func plainStatus(status map[string]any) (plain map[string]any, err error) {
	if len(status) == 0 {
		return plain, nil
	}
	encoded, err := json.Marshal(status)
	if err != nil {
		return nil, fmt.Errorf("its Status cannot be written as JSON: %w", err)
	}
	if len(encoded) > maxStatusBytes {
		return nil, fmt.Errorf("its Status is %d bytes as JSON, over the limit of 64 KiB", len(encoded))
	}
	err = json.Unmarshal(encoded, &plain)
	return plain, err
}

func checkResult(result resourceplugin.ResourceResult) error {
	switch result.Phase {
	case resourceplugin.PhaseRunning, resourceplugin.PhaseSuccessful, resourceplugin.PhaseFailed, resourceplugin.PhaseError:
	default:
		if result.Phase != "" || result.Invalid == "" {
			return fmt.Errorf("its Phase %.64q is not Running, Successful, Failed or Error", result.Phase)
		}
	}
	if result.RequeueAfter < 0 {
		return fmt.Errorf("its RequeueAfter is negative (%s)", result.RequeueAfter)
	}
	for _, watch := range result.Watches {
		if watch.APIVersion == "" || watch.Kind == "" {
			return errors.New("one of its Watches lacks an APIVersion or a Kind")
		}
		if _, err := labels.Parse(watch.Selector); err != nil {
			return fmt.Errorf("its watch of %.64q has a bad Selector: %w", watch.Kind, err)
		}
	}
	for _, warning := range result.Warnings {
		if warning.Reason == "" {
			return errors.New("one of its Warnings has no Reason")
		}
	}
	return cmp.Or(checkState(result.Workload), checkProposals(result.Proposed))
}

// checkProposals does not look for the units in the report, which lacks one that the same call has taken.
func checkProposals(proposals []resourceplugin.Proposal) error {
	proposed := make(map[string]bool, len(proposals))
	for _, proposal := range proposals {
		switch {
		case proposal.Unit == "" || len(proposal.Unit) > validation.DNS1123SubdomainMaxLength:
			return fmt.Errorf("it proposes the Unit %.80q, which is not a name of 1 to 253 bytes", proposal.Unit)
		case proposed[proposal.Unit]:
			return fmt.Errorf("it proposes %.80q twice", proposal.Unit)
		}
		if err := checkRevision(proposal.Revision); err != nil {
			return fmt.Errorf("it proposes %.80q, but %w", proposal.Unit, err)
		}
		proposed[proposal.Unit] = true
	}
	return nil
}

func checkRevision(revision string) error {
	if len(revision) > validation.LabelValueMaxLength || len(validation.IsDNS1123Subdomain(revision)) > 0 {
		return fmt.Errorf("its revision %.80q is not a name of at most 63 lower-case letters, digits, '-' and '.'", revision)
	}
	return nil
}

func checkState(state resourceplugin.WorkloadState) error {
	if state.Total < 0 {
		return fmt.Errorf("its Total is negative (%d)", state.Total)
	}
	for _, revision := range []string{state.Revision, state.StableRevision} {
		if revision == "" {
			continue
		}
		if err := checkRevision(revision); err != nil {
			return err
		}
	}
	if _, err := metav1.LabelSelectorAsSelector(state.Selector); err != nil {
		return fmt.Errorf("its Selector is bad: %w", err)
	}
	if err := checkLayout(state.Layout); err != nil {
		return err
	}
	named := make(map[string]bool, len(state.Groups))
	for _, group := range state.Groups {
		switch {
		case group.Name == "" && group.Revision != "":
			return fmt.Errorf("its group of revision %.64q has no Name", group.Revision)
		case named[group.Name]:
			return fmt.Errorf("two of its groups are named %.64q", group.Name)
		case group.Available < 0 || group.Available > group.Ready || int(group.Ready) > len(group.Units):
			return fmt.Errorf("its group %.64q has %d Available, %d Ready and %d Units, but each must be between 0 and the next",
				group.Name, group.Available, group.Ready, len(group.Units))
		}
		named[group.Name] = true
	}
	return nil
}

// checkLayout also bounds the layout's size, since it is copied to the Rollout's status.
func checkLayout(layout *resourceplugin.Layout) error {
	if layout == nil {
		return nil
	}
	if len(layout.Templates) > maxTemplates || len(strings.Join(layout.Templates, ""))+len(layout.PodSelector) > maxTextBytes {
		return fmt.Errorf("its Layout is over the limit of %d Templates and 4 KiB", maxTemplates)
	}
	for _, pointer := range layout.Templates {
		if !strings.HasPrefix(pointer, "/") {
			return fmt.Errorf("its Layout has the template %.80q, which is not a JSON pointer such as /spec/template", pointer)
		}
	}
	if _, err := labels.Parse(layout.PodSelector); err != nil {
		return fmt.Errorf("its Layout has a bad PodSelector: %w", err)
	}
	for _, key := range []string{layout.UnitLabel, layout.RevisionLabel} {
		if key != "" && len(validation.IsQualifiedName(key)) > 0 {
			return fmt.Errorf("its Layout has %.80q, which is not the key of a label", key)
		}
	}
	return nil
}
