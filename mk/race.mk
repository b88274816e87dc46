.PHONY: test-race

# The controller under the race detector, in a sample of the end-to-end tests and of the fault runs. It needs a C compiler.
RACE_E2E ?= Abort|Budget|Restart|Delet
RACE_FAULTS ?= Crash|Leadership|RandomWalk
test-race: export TEST_RACE := 1
test-race: fault-seed
	@$(MAKE) --no-print-directory prepare
	TEST_PROGRAMS_PREPARED=1 $(GO_TEST) -count=1 -p $(CLUSTERS) -timeout 20m ./test/e2e ./test/traffic ./test/faults -run '$(RACE_E2E)|$(RACE_FAULTS)'
