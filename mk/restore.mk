.PHONY: test-restore
OWN_TARGETS += ./test/restore

# config.restore, the pre-flight check and config.prePull, on simulated nodes. RUN=<regexp> picks tests.
test-restore: prepare
	$(call run-suite,restore)
