.PHONY: generate check-generated

# controller-gen is pinned in a module of its own, so that it does not move the versions of the product's libraries.
CONTROLLER_GEN := bin/controller-gen
$(CONTROLLER_GEN): hack/tools/go.mod hack/tools/go.sum
	go build -C hack/tools -o ../../$@ sigs.k8s.io/controller-tools/cmd/controller-gen
	@touch $@

# Runs the command $(1) on each freshly generated file and its place in the repository.
define with-generated
	rm -rf bin/_generated
	$(CONTROLLER_GEN) object crd paths=./pkg/apis/... output:dir=bin/_generated
	$(1) bin/_generated/zz_generated.deepcopy.go pkg/apis/resourceplugin/v1alpha1/zz_generated.deepcopy.go
	$(1) bin/_generated/argoproj.io_rolloutplugins.yaml manifests/crds/rolloutplugin.yaml
	$(1) bin/_generated/argoproj.io_rolloutfields.yaml manifests/patches/rollout-fields.yaml
endef

# The DeepCopy methods and the CRD schemas, from pkg/apis.
generate: $(CONTROLLER_GEN)
	$(call with-generated,cp)

# Fails if `make generate` would change a file.
check-generated: $(CONTROLLER_GEN)
	$(call with-generated,diff -u)
