package toolkit

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/workload"
)

func TestPlaces(t *testing.T) {
	// A name that ends in "~" is shutting down, and "_" is an empty place.
	for _, c := range []struct {
		order       Order
		leads, want string
	}{
		{Numbered, "web-2 web-0~", "web-0 _ web-2"},
		{Numbered, "web-0 web-2 web-3 web-10", "web-0 _ web-2"},
		{Unnumbered, "web-z web-a~", "web-z web-a _"},
		{Unnumbered, "web-z web-a~ web-c web-b", "web-b web-c web-z"},
		{Unnumbered, "web-z web-a web-c web-b", "web-a web-b web-c web-z"},
	} {
		var leads []*workload.Pod
		for _, word := range strings.Fields(c.leads) {
			name, terminating := strings.CutSuffix(word, "~")
			leads = append(leads, &workload.Pod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}, Terminating: terminating})
		}
		var names []string
		for _, unit := range place(leads, 3, c.order) {
			names = append(names, cmp.Or(unit, &workload.Pod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "_"}}}).Name)
		}
		assert.Equal(t, c.want, strings.Join(names, " "), c.leads)
	}
}

func TestAWrongKindIsRefused(t *testing.T) {
	for want, edit := range map[string]func(*Kind){
		"set APIVersion":         func(k *Kind) { k.BringBack = nil },
		`"spec.paused" is not a`: func(k *Kind) { k.HoldField = "spec.paused" },
		"at most 6 parts":        func(k *Kind) { k.HoldField = "/spec/a/b/c/d/e/f" },
		"share only /spec":       func(k *Kind) { k.Templates = append(k.Templates, "/spec/other") },
		"has no HoldValue":       func(k *Kind) { k.Order = Partitioned },
		"HoldValue {} is not":    func(k *Kind) { k.HoldValue = "{}" },
		"HoldValue 1.5 is not":   func(k *Kind) { k.HoldValue = "1.5" },
	} {
		kind := Kind{
			APIVersion: "example.com/v1", Kind: "Set", Resource: "sets", HoldField: "/spec/paused", HoldValue: "true",
			Templates: []string{"/spec/template"}, RevisionLabel: "revision",
			Read: func(*Workload) (Facts, error) { return Facts{}, nil }, BringBack: func(*Workload, string, string) error { return nil },
		}
		assert.NoError(t, kind.check())
		edit(&kind)
		assert.ErrorContains(t, kind.check(), want)
	}
}
