package parity

import "testing"

func TestStepPluginsAreUndoneInReverse(t *testing.T) {
	p := start(t, `canary: {steps: [{plugin: {name: test/step}}, {plugin: {name: test/disabled}}, {plugin: {name: test/step}}, {pause: {}}]}`)
	p.update("v2")
	p.agree(paused, 3, both("step plugins", "0:Run:Successful 1:Run: 2:Run:Successful"))
	p.cli("abort")
	p.agree(degraded, 0, pauseEndsWithAbort, both("step plugins", "0:Run:Successful 1:Run: 2:Run:Successful 2:Abort:Successful 0:Abort:Successful"))
	p.cli("retry rollout")
	p.agree(paused, 3, both("step plugins", "0:Run:Successful 1:Run: 2:Run:Successful"))
}

func TestStepPluginFails(t *testing.T) {
	p := start(t, `canary: {steps: [{plugin: {name: test/step}}, {plugin: {name: test/step, config: {return: Failed}}}]}`)
	p.update("v2")
	p.agree(degraded, 0, both("step plugins", "0:Run:Successful 1:Run:Failed 0:Abort:Successful"))
}

func TestPromoteFullTerminatesAStepPlugin(t *testing.T) {
	p := start(t, `canary: {steps: [{plugin: {name: test/step, config: {return: Running}}}]}`)
	p.update("v2")
	p.agree(progressing, 0, both("step plugins", "0:Run:Running"))
	p.cli("promote --full")
	p.agree(healthy, 1, both("step plugins", "0:Run:Running 0:Terminate:Successful"))
}
