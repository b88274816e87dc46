.PHONY: test-commands
OWN_TARGETS += ./test/commands

# plan against real updates, and the CLI with lists of workloads, config.restore and a third party's plugin. RUN=<regexp> picks tests.
test-commands: prepare
	$(call run-suite,commands)
