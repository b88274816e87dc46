.PHONY: test-faults

# Every fault run of docs/faults.md; `make test` runs a sample. RUN=<regexp> picks runs.
test-faults:
	go run ./test/cmd/cluster -prepare
	go test -count=1 -timeout 2h -v ./test/faults -run '$(RUN)' -all
