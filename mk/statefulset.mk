.PHONY: test-max-unavailable

# The StatefulSet tests with the feature gate that changes how Kubernetes rolls a set, and that is off by default before
# 1.37. RUN=<regexp> picks some.
test-max-unavailable: prepare
	FEATURE_GATES=MaxUnavailableStatefulSet=true TEST_PROGRAMS_PREPARED=1 $(GO_TEST) -count=1 -timeout 20m -p 1 ./test/e2e ./test/hazards -run '$(or $(RUN),^TestStatefulSet)'
