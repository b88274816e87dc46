.PHONY: test-lws test-guide

# test-guide runs the example's test, from outside the repository.
OWN_TARGETS += ./test/lws ./test/guide ./examples/plugin

# The LeaderWorkerSet plugin, against the real LeaderWorkerSet controller. RUN=<regexp> picks tests.
test-lws: prepare
	$(call run-suite,lws)

# The commands of docs/writing-a-plugin.md in an empty directory, and the plugin that they build.
test-guide: prepare
	$(call run-suite,guide)
