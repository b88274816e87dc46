.PHONY: test-conformance
OWN_TARGETS += ./test/conformance

# Every conformance rule, passed by the built-in plugins and broken by a wrong one. RUN=<regexp> picks tests.
test-conformance: prepare
	$(call run-suite,conformance)
