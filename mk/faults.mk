.PHONY: test-faults fault-seed

# The sample of fault runs follows from this text: the commit's hash or, outside a git checkout, the date.
ifndef FAULT_SEED
FAULT_SEED := $(shell git rev-parse --verify --quiet --short=12 HEAD 2>/dev/null || date -u +%Y-%m-%d)
endif
export FAULT_SEED

# go test shows nothing of a package that passes, so the seed is printed here.
test-e2e: fault-seed
fault-seed:
	@echo "The fault runs are sampled with FAULT_SEED=$(FAULT_SEED). Set that to run the same ones again."

# Every fault run of docs/faults.md; `make test` runs a sample. RUN=<regexp> picks runs.
test-faults: fault-seed prepare
	TEST_RUN_MUST_MATCH=1 go test -count=1 -timeout 2h -v ./test/faults -run '$(RUN)' -all
