// Command release builds the programs or the container image. "make dist" and "make image" run it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/manifests"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run() error {
	dir := flag.String("dir", "dist", "the folder to write to")
	version := flag.String("version", "", "the version to stamp, if not the latest tag")
	image := flag.String("image", manifests.DefaultImage, "the image's name")
	arch := flag.String("arch", "amd64", "the image's processor")
	flag.Parse()
	stamp, err := newStamp(*version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(*dir, 0o755); err != nil {
		return err
	}
	switch flag.Arg(0) {
	case "programs":
		return writePrograms(*dir, stamp)
	case "image":
		return writeImage(*dir, stamp, *image, *arch)
	}
	return errors.New(`the last argument must be "programs" or "image"`)
}
