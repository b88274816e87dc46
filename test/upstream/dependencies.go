//go:build dependencies

package main

// What the suite imports, so that go mod tidy keeps it in go.sum.
import (
	_ "github.com/argoproj/argo-rollouts/test/fixtures"
	_ "github.com/tj/assert"
)
