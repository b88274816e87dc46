//go:build linux

package nodes

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

//go:embed files
var files embed.FS

// file is for names that are known to be embedded.
func file(name string) []byte {
	content, err := files.ReadFile("files/" + name)
	if err != nil {
		panic(err)
	}
	return content
}

func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return write(to, string(content))
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if _, err := os.Stat(target); err != nil {
		if err := os.MkdirAll(target, 0o755); err != nil {
			return err
		}
	}
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", source, target, err)
	}
	return nil
}

func mountNew(kind, target, options string) error { return mount(kind, target, kind, 0, options) }

func bind(source, target string) error {
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

// makeReadOnly affects this one mount, and not the file system that it shows.
func makeReadOnly(target string) error {
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}
