.PHONY: test-nodes

# Real programs under constant load, on three real nodes. RUN=<regexp> picks tests. PARALLEL=3 is quicker, with noisier figures.
# The test runs as a program of its own, so that it is waited for while it tidies after an interrupt.
PARALLEL ?= 1
# How often each preset's update and abort, and the plain update beside them, are measured.
ROUNDS ?= 3
test-nodes:
	@PARALLEL='$(PARALLEL)' ROUNDS='$(ROUNDS)' sh test/nodes/requirements.sh
	$(GO_TEST) -c -o bin/test/ ./test/nodes
	@cd test/nodes && TEST_RUN_MUST_MATCH=1 exec ../../bin/test/nodes.test -test.v -test.timeout 120m -rounds $(ROUNDS) -test.parallel $(PARALLEL) -test.run '$(RUN)'
