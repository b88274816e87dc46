package bench_test

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// evictFromPageCache makes a program start as it would on a new node. How much of a file counts as resident depends
// on how it got into the page cache: a program that has just been linked shows about 15 MiB more.
func evictFromPageCache(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close())
}
