.PHONY: test-hazards

# The guarantees against crash loops, mistakes, re-created objects, budgets, quotas and webhooks. RUN=<regexp> picks tests.
test-hazards: prepare
	$(call run-suite,hazards)
