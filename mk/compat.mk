.PHONY: record-release

# Records what a release offers and stores, for test/compat. RELEASE names it, and SOURCE is a checkout of it.
# Its programs are built there, unless these name them.
RELEASED_CONTROLLER ?= $(SOURCE)/bin/rollouts-controller
RELEASED_CLI ?= $(SOURCE)/bin/kubectl-argo-rollouts
record-release:
	@test -n '$(RELEASE)' -a -d '$(SOURCE)' || { echo "Usage: make record-release RELEASE=format-2 SOURCE=<a checkout of the release>"; exit 1; }
	$(if $(filter file,$(origin RELEASED_CONTROLLER) $(origin RELEASED_CLI)),cd '$(SOURCE)' && go build -o bin/ ./cmd/...)
	go run ./test/cmd/cluster -prepare
	RELEASED_SOURCE='$(abspath $(SOURCE))' RELEASED_CONTROLLER='$(abspath $(RELEASED_CONTROLLER))' RELEASED_CLI='$(abspath $(RELEASED_CLI))' \
		go test -count=1 ./test/compat/stored ./test/compat/surface -run '^TestRecord' -record '$(RELEASE)'
