.PHONY: test-max-unavailable

# The StatefulSet tests with the feature gate that changes how Kubernetes rolls a set. RUN=<regexp> picks some.
test-max-unavailable:
	go run ./test/cmd/cluster -prepare
	FEATURE_GATES=MaxUnavailableStatefulSet=true go test -p 1 ./test/e2e ./test/hazards -run '$(or $(RUN),^TestStatefulSet)'
