package confine

import (
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// Start runs cmd in a process group of its own, which on Linux dies with this process. The
// function that it returns kills the group, and gives the result of waiting for cmd.
func Start(cmd *exec.Cmd) (kill func() error, err error) {
	cmd.SysProcAttr = attributes()
	cmd.WaitDelay = time.Second // a trusted child may have handed its output to a daemon
	stop, result := make(chan struct{}), make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked, so that thread must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if result <- err; err != nil {
			return
		}
		<-stop
		// Until the leader has been waited for, its number cannot pass to another group.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Process.Kill() // a trusted process can leave its group
		result <- cmd.Wait()
	}()
	if err := <-result; err != nil {
		return nil, err
	}
	return sync.OnceValue(func() error {
		close(stop)
		return <-result
	}), nil
}
