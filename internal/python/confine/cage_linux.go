//go:build amd64 || arm64

package confine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	access "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// system is what the dynamic loader and numerical libraries read.
var system = []string{
	"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/local/lib64", "/nix/store", "/gnu/store",
	"/etc/ld.so.cache", "/usr/share/zoneinfo", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu",
}

// New builds the cage for a policy, or returns [ErrUnavailable].
func New(p Policy) (*Cage, error) {
	rules := []landlock.Rule{landlock.RWFiles(os.DevNull)}
	paths := slices.Concat(system, p.Installation)
	if p.Folder != "" {
		entries, err := os.ReadDir(p.Folder)
		if err != nil {
			return nil, err
		}
		rules = append(rules, landlock.PathAccess(access.AccessFSReadDir, p.Folder))
		for _, entry := range entries {
			// A rule on a link would open up whatever it points to.
			if !strings.HasPrefix(entry.Name(), ".") && entry.Type()&^fs.ModeDir == 0 {
				paths = append(paths, filepath.Join(p.Folder, entry.Name()))
			}
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			rights := landlock.AccessFSSet(access.AccessFSReadFile)
			if info.IsDir() {
				rights |= access.AccessFSReadDir
			}
			rules = append(rules, landlock.PathAccess(rights, path).IgnoreIfMissing())
		}
	}
	// Any version of Landlock will do, since the filter also denies all that later versions added.
	fd, _, err := landlock.V6.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if fd < 0 {
		return nil, fmt.Errorf("%w: that needs Landlock, in Linux 5.13 or later", ErrUnavailable)
	}
	return &Cage{os.NewFile(uintptr(fd), "ruleset")}, nil
}

// Orders returns the orders for the process pid, which inherited the ruleset as descriptor fd.
func (*Cage) Orders(pid, fd int) Orders {
	return Orders{Ruleset: fd, Restrict: unix.SYS_LANDLOCK_RESTRICT_SELF, Filter: filter(uint32(pid))}
}

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
