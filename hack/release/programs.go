package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const controller = "rollouts-controller"

var (
	programs      = []string{"kubectl-argo-rollouts", controller}
	architectures = []string{"amd64", "arm64"}
)

// writePrograms writes each program for each platform, and checksums.txt as sha256sum would.
func writePrograms(dir string, s stamp) error {
	var checksums []byte
	for _, system := range []string{"darwin", "linux"} {
		for _, arch := range architectures {
			for _, program := range programs {
				content, err := build(program, system, arch, s)
				if err != nil {
					return err
				}
				name := program + "-" + system + "-" + arch
				if err := write(dir, name, content, 0o755); err != nil {
					return err
				}
				checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(content), name)
			}
		}
	}
	return write(dir, "checksums.txt", checksums, 0o644)
}

// build keeps its results in bin/release, where the go command does not link again what is up to date.
func build(program, system, arch string, s stamp) ([]byte, error) {
	path := filepath.Join("bin", "release", system+"-"+arch, program)
	command := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags="+s.linkerFlags(), "-o", path, "./cmd/"+program)
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("building %s for %s/%s: %w", program, system, arch, err)
	}
	return os.ReadFile(path)
}

func write(dir, name string, content []byte, mode os.FileMode) error {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, mode); err != nil {
		return err
	}
	fmt.Println(path)
	return nil
}
