package commands

import "errors"

// Upstream's module is published without its web assets, so its server would answer with a blank page.
func (c cli) dashboard(call) error {
	return errors.New(`this build has no web assets: run "dashboard" with the released kubectl-argo-rollouts binary instead.
It lists plugin Rollouts and can promote, abort, retry and restart them. It shows their steps and analysis but not their
pods or revisions, and has no detail page for one that uses spec.workloadRef. Do not set an image or roll back from it:
use this binary's "get rollout", "set image" and "undo"`)
}
