package conformance_test

// This file lets a test change what a plugin is asked and what it answers.

import (
	"context"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin/conformance"
)

type result = resourceplugin.ResourceResult

type method int

const (
	run method = iota
	abort
	terminate
)

// call is a call that has yet to reach the plugin.
type call struct {
	resourceplugin.ResourceContext
	*alteredPlugin
	method  method
	rollout *v1alpha1.Rollout
}

// alteration answers a call in the plugin's place.
type alteration func(*call) (result, error)

type alteredPlugin struct {
	plugin resourceplugin.ResourcePlugin
	alter  alteration
	kube   kubernetes.Interface
	// memory lasts as long as the plugin's process would.
	memory struct {
		stable string
		goal   *resourceplugin.Goal
	}
}

func altered(workload conformance.Workload, alter alteration) conformance.Workload {
	newPlugin := workload.New
	workload.New = func() resourceplugin.ResourcePlugin {
		return &alteredPlugin{plugin: newPlugin(), alter: alter, kube: kubernetes.NewForConfigOrDie(workload.Cluster)}
	}
	return workload
}

func (p *alteredPlugin) Init() error { return p.plugin.Init() }

func (p *alteredPlugin) Run(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (result, error) {
	return p.alter(&call{input, p, run, rollout})
}

func (p *alteredPlugin) Abort(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (result, error) {
	return p.alter(&call{input, p, abort, rollout})
}

func (p *alteredPlugin) Terminate(rollout *v1alpha1.Rollout, input resourceplugin.ResourceContext) (result, error) {
	return p.alter(&call{input, p, terminate, rollout})
}

// pass makes the call as it is now.
func (c *call) pass() (result, error) {
	switch {
	case c.method == terminate:
		return c.plugin.Terminate(c.rollout, c.ResourceContext)
	case c.method == abort && c.Goal != nil:
		return c.plugin.Abort(c.rollout, c.ResourceContext)
	}
	return c.plugin.Run(c.rollout, c.ResourceContext)
}

// report asks the plugin for a report alone.
func (c call) report() (result, error) {
	c.Goal, c.method = nil, run
	return c.pass()
}

// openPartition lets Kubernetes update every pod.
func (c *call) openPartition() error {
	patch := []byte(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`)
	_, err := c.kube.AppsV1().StatefulSets(c.rollout.Namespace).Patch(context.Background(), c.Workload.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (c *call) deletePod(name string) error {
	return c.kube.CoreV1().Pods(c.rollout.Namespace).Delete(context.Background(), name, metav1.DeleteOptions{})
}

// before changes each call that has a goal.
func before(change func(*call)) alteration {
	return func(c *call) (result, error) {
		if c.Goal != nil {
			change(c)
		}
		return c.pass()
	}
}

// after changes each answer, or does something more.
func after(change func(*call, *result) error) alteration {
	return func(c *call) (result, error) {
		answer, err := c.pass()
		if err == nil {
			err = change(c, &answer)
		}
		return answer, err
	}
}

// inGroups changes each reported group.
func inGroups(change func(*resourceplugin.Group)) alteration {
	return after(func(_ *call, answer *result) error {
		for i := range answer.Workload.Groups {
			change(&answer.Workload.Groups[i])
		}
		return nil
	})
}

// only leaves the other methods as they are.
func only(method method, alter alteration) alteration {
	return func(c *call) (result, error) {
		if c.method != method {
			return c.pass()
		}
		return alter(c)
	}
}
