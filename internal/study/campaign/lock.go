package campaign

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// locked runs job while no other run works on path. The kernel frees the lock of a run that is
// killed. Where the file system has no locks, job runs regardless, and nothing is swept.
func locked(ctx context.Context, path string, job func() error) error {
	folder, name := filepath.Split(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for {
		lock, err := os.OpenFile(filepath.Join(folder, "."+name+".lock"), os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		// The last holder may have removed the file since it was opened.
		if !errors.Is(err, syscall.EWOULDBLOCK) && isStillNamed(lock) {
			defer lock.Close()
			defer os.Remove(lock.Name())
			if err == nil {
				sweep(folder, name)
			}
			return job()
		}
		lock.Close()
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func isStillNamed(f *os.File) bool {
	opened, _ := f.Stat() // after an error, SameFile is false
	named, _ := os.Stat(f.Name())
	return os.SameFile(opened, named)
}

// sweep removes what a killed run left half written on the way to a file.
func sweep(folder, name string) {
	siblings, _ := os.ReadDir(folder) // leftovers do no harm if they stay
	for _, sibling := range siblings {
		if rest, ok := strings.CutPrefix(sibling.Name(), "."+name); ok && rest != "" && strings.Trim(rest, "0123456789") == "" {
			_ = os.Remove(filepath.Join(folder, sibling.Name()))
		}
	}
}
