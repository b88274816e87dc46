.PHONY: test-hazards

# The guarantees against crash loops, mistakes, re-created objects, budgets, quotas and webhooks. RUN=<regexp> picks tests.
test-hazards: prepare
	TEST_PROGRAMS_PREPARED=1 TEST_RUN_MUST_MATCH=1 $(GO_TEST) -count=1 -timeout 30m ./test/hazards -run '$(RUN)'
