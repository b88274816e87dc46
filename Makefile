IMAGE ?= rollouts-resource-plugin:dev

# Tests, packages and the image compile alike, so that they share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath $(GOFLAGS)

.PHONY: build manifests test lint cluster demo test-upstream

# The controller and the CLI, in bin/.
build:
	go build -o bin/ ./cmd/...

# The install files, in dist/.
manifests:
	go run ./hack/manifests -image '$(IMAGE)'

# Unit and end-to-end tests. The first command fetches or builds what they run, outside any test's time limit.
test:
	go run ./test/cmd/cluster -prepare
	go test -timeout 20m ./...

lint:
	golangci-lint run ./...
	go vet ./...

# A local control plane with the product installed, until Ctrl-C.
cluster:
	@go build -o bin/test/ ./test/cmd/cluster
	@exec bin/test/cluster

# A StatefulSet goes to a good image, then a broken one is rolled back.
demo:
	@echo "Compiling the demo. With an empty Go cache this takes about 3 minutes on two cores."
	@go build -o bin/test/ ./test/cmd/demo
	@exec bin/test/demo

# The end-to-end suite of Argo Rollouts against our controller, or with CONTROLLER=released against its own.
CONTROLLER ?= ours
test-upstream:
	@go build -o bin/test/ ./test/upstream
	@exec bin/test/upstream -controller '$(CONTROLLER)' -run '$(RUN)'

-include mk/*.mk
