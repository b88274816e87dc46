.PHONY: test-versions

# What leans on Kubernetes' internals, on each of VERSIONS. test/cmd/versions/selection.go names the tests.
VERSIONS ?= $(or $(K8S),$(KUBERNETES_VERSIONS))
test-versions:
	$(call check-versions,VERSIONS)
	@go build -o bin/test/ ./test/cmd/versions
	@exec bin/test/versions -clusters '$(CLUSTERS)' $(VERSIONS)
