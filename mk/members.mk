.PHONY: test-members

OWN_TARGETS += ./test/members

# Rollouts that list several workloads. RUN=<regexp> picks tests.
test-members: prepare
	$(call run-suite,members)
