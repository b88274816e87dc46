IMAGE ?= rollouts-resource-plugin:dev

# Tests, packages and the image compile alike, so that they share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath $(GOFLAGS)

# Every target that starts a cluster takes K8S=<one of these>. The default is the oldest.
KUBERNETES_VERSIONS := $(sort $(notdir $(wildcard test/controlplane/*)))
check-versions = $(if $(filter-out $(KUBERNETES_VERSIONS),$($(1))),$(error $(1) is "$($(1))", but the tests run on Kubernetes $(KUBERNETES_VERSIONS)))
$(call check-versions,K8S)

# RUN is a regular expression, in which make would take "$|" for a variable of its own.
override RUN := $(value RUN)

.PHONY: build manifests chart prepare test test-unit test-e2e lint cluster demo test-upstream bench

# The controller and the CLI, in bin/.
build:
	go build -o bin/ ./cmd/...

# The install files, in dist/.
manifests:
	go run ./hack/manifests -image '$(IMAGE)'

# The Helm chart, in dist/chart.
chart:
	go run ./hack/manifests -chart -image '$(IMAGE)'

test: test-unit test-e2e

# The tests are short of CPU, not of memory, and `make lint` runs go vet.
GO_TEST := GOGC=400 go test -vet=off

# Runs the tests of test/$(1) that RUN picks.
run-suite = TEST_PROGRAMS_PREPARED=1 TEST_RUN_MUST_MATCH=1 $(GO_TEST) -count=1 -timeout 30m ./test/$(1) -run '$(RUN)'

# The race detector needs a C compiler, which nothing else does. Without the tag, the linker drops no unused code.
UNIT := ./cmd/... ./internal/... ./pkg/... ./resourceplugin/... ./rollout/... ./utils/...
test-unit:
	@if command -v $(firstword $(shell go env CC)) >/dev/null; then \
		echo "Running the unit tests with -race. With an empty Go cache, compiling takes about 7 minutes on two cores."; \
		CGO_ENABLED=1 $(GO_TEST) -race -tags kustomize_disable_go_plugin_support $(UNIT); \
	else \
		echo "Running the unit tests WITHOUT -race, as the C compiler \"$$(go env CC)\" was not found. Install it or set CC."; \
		$(GO_TEST) $(UNIT); \
	fi

# Fetches or builds the control plane and the programs that tests run, outside any test's time limit.
prepare:
	go run ./test/cmd/cluster -prepare

# Every other package but those with targets of their own, CLUSTERS at a time, since each starts a control plane.
CLUSTERS ?= 2
OWN_TARGETS := ./test/argocd ./test/chart ./test/hazards ./test/holdpolicy ./test/monitoring ./test/nodes
test-e2e: prepare
	@TEST_PROGRAMS_PREPARED=1 $(GO_TEST) -p $(CLUSTERS) -timeout 20m $(filter-out $(shell go list $(UNIT) $(OWN_TARGETS)),$(shell go list ./...))

# golangci-lint caches findings by content but with absolute paths. Given another checkout's, it reads that
# checkout's nolint comments, or none, so each path has a cache of its own. The plugin is linted as files of this
# module, whose libraries it shares, since in its own they would all be analysed again.
GOLANGCI_LINT ?= golangci-lint
lint:
	export GOLANGCI_LINT_CACHE="$$PWD/bin/lint-cache/$$(pwd | cksum | cut -d ' ' -f 1)" && \
		'$(GOLANGCI_LINT)' run ./... && '$(GOLANGCI_LINT)' run plugins/leaderworkerset/*.go && \
		cd test/argocd/programs && '$(GOLANGCI_LINT)' run ./...
	go vet ./...
	go vet -C plugins/leaderworkerset ./...

# The playground: a local control plane with the product, a few workloads and the dashboard, until Ctrl-C.
cluster:
	@echo "Compiling. With an empty Go cache this takes about 3 minutes on two cores."
	@go build -o bin/test/ ./test/cmd/cluster
	@exec bin/test/cluster

# A StatefulSet goes to a good image, then a broken one is rolled back. It runs on the newest Kubernetes, or on K8S.
demo:
	@echo "Compiling the demo. With an empty Go cache this takes about 3 minutes on two cores."
	@go build -o bin/test/ ./test/cmd/demo
	@K8S='$(or $(K8S),$(lastword $(KUBERNETES_VERSIONS)))' exec bin/test/demo

# The end-to-end suite of Argo Rollouts against our controller and then its own. CONTROLLER=ours or released picks one.
CONTROLLER ?= both
REPEAT ?= 1
POD_STARTUP ?= 1.5s
test-upstream:
	@go build -o bin/test/ ./test/upstream
	@exec bin/test/upstream -controller '$(CONTROLLER)' -run '$(RUN)' -repeat '$(REPEAT)' -pod-startup '$(POD_STARTUP)'

# Each speed target beside its baseline. ROWS is a regular expression, such as Single or Crowd/Fleet.
ROWS ?= .
bench: prepare
	go test ./resourceplugin/builtin/... -run '^$$' -bench '$(ROWS)' -benchtime 1x
	go test ./test/bench -run '^$$' -bench '$(ROWS)' -benchtime 1x -timeout 60m

-include mk/*.mk
