//go:build amd64 || arm64

package confine

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	access "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// New builds the cage for a policy, or returns [ErrUnavailable].
func New(p Policy) (*Cage, error) {
	g := p.grant()
	rules := []landlock.Rule{
		landlock.RWFiles(os.DevNull),
		landlock.PathAccess(access.AccessFSReadDir, g.listed...).IgnoreIfMissing(),
	}
	for _, path := range slices.AppendSeq(slices.Clone(g.whole), maps.Keys(g.files)) {
		rights := landlock.AccessFSSet(access.AccessFSReadFile)
		if info, err := os.Stat(path); err != nil {
			continue // out of this user's reach as well
		} else if info.IsDir() {
			rights |= access.AccessFSReadDir
		}
		rules = append(rules, landlock.PathAccess(rights, path).IgnoreIfMissing())
	}
	// Any version of Landlock will do, since the filter also denies all that later versions added.
	fd, _, err := landlock.V6.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if fd < 0 {
		return nil, fmt.Errorf("%w: that needs Landlock, in Linux 5.13 or later", ErrUnavailable)
	}
	return &Cage{os.NewFile(uintptr(fd), "ruleset"), g}, nil
}

// Orders returns the orders for the process pid, which inherited the ruleset as descriptor fd.
func (*Cage) Orders(pid, fd int) Orders {
	return Orders{Ruleset: fd, Restrict: unix.SYS_LANDLOCK_RESTRICT_SELF, Filter: filter(uint32(pid))}
}

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
