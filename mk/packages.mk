# The image's processor. VERSION defaults to the latest tag.
ARCH ?= $(shell go env GOARCH)
DIST ?= dist

.PHONY: dist image

# Both programs for Linux and macOS on amd64 and arm64, with checksums.
dist:
	go run ./hack/release -dir '$(DIST)' -version '$(VERSION)' programs

# The container image, as an archive to load or push. It needs no container engine.
image:
	go run ./hack/release -dir '$(DIST)' -version '$(VERSION)' -image '$(IMAGE)' -arch '$(ARCH)' image
