//go:build amd64 || arm64

package confine

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// allowed are the system calls that reach nothing but the process itself and what it has open.
var allowed = []uint32{
	// Descriptors.
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_LSEEK, unix.SYS_CLOSE,
	unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_PIPE2, unix.SYS_EVENTFD2, unix.SYS_PPOLL, unix.SYS_PSELECT6,
	unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_FADVISE64,
	// Looking at paths.
	unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_FSTATFS, unix.SYS_GETDENTS64, unix.SYS_READLINKAT,
	unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR,
	// Memory.
	unix.SYS_BRK, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MBIND, unix.SYS_GET_MEMPOLICY,
	// Threads.
	unix.SYS_FUTEX, unix.SYS_SET_ROBUST_LIST, unix.SYS_SET_TID_ADDRESS, unix.SYS_RSEQ, unix.SYS_MEMBARRIER,
	unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SCHED_GETPARAM, unix.SYS_SCHED_GETSCHEDULER,
	unix.SYS_SCHED_GET_PRIORITY_MIN, unix.SYS_SCHED_GET_PRIORITY_MAX, unix.SYS_GETCPU, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
	// Receiving signals, and time.
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
	unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_NANOSLEEP, unix.SYS_GETTIMEOFDAY,
	unix.SYS_TIMES, unix.SYS_GETRUSAGE,
	// Facts about the process and the machine.
	unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID,
	unix.SYS_GETEGID, unix.SYS_GETRLIMIT, unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETRANDOM,
}

// A program is classic BPF over the kernel's struct seccomp_data.
type program = []unix.SockFilter

const (
	allow = unix.SECCOMP_RET_ALLOW
	deny  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)

	numberAt, architectureAt, argumentsAt = 0, 4, 16
	everyBit                              = 1<<32 - 1
)

// filter returns the seccomp program for the process pid. What it does not name fails with EPERM.
func filter(pid uint32) []byte {
	const (
		thread    = unix.CLONE_THREAD | unix.CLONE_VM | unix.CLONE_FILES
		anonymous = unix.MAP_SHARED | unix.MAP_ANONYMOUS
		highHalf  = 4
	)
	rules := []program{
		// Threads but no processes. The flags of clone3 are out of a filter's sight, and libc
		// falls back to clone when told that there is no such call.
		on(unix.SYS_CLONE, when(argument(0), thread, thread, allow)),
		on(unix.SYS_CLONE3, give(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS))),
		on(unix.SYS_OPENAT, opening(2)),
		// The memory cap counts neither shared nor stack-like mappings.
		on(unix.SYS_MMAP, when(argument(3), anonymous, anonymous, deny),
			when(argument(3), unix.MAP_GROWSDOWN, unix.MAP_GROWSDOWN, deny), give(allow)),
		on(unix.SYS_MADVISE, among(2, unix.MADV_NORMAL, unix.MADV_RANDOM, unix.MADV_SEQUENTIAL, unix.MADV_WILLNEED,
			unix.MADV_DONTNEED, unix.MADV_FREE, unix.MADV_HUGEPAGE, unix.MADV_NOHUGEPAGE, unix.MADV_DONTDUMP)),
		// Limits may be read, which is a null pointer for the new value.
		on(unix.SYS_PRLIMIT64, unless(argument(2), 0, deny), when(argument(2)+highHalf, everyBit, 0, allow)),
		// OpenMP moves its own thread from core to core to learn their layout, and aborts if it cannot.
		on(unix.SYS_SCHED_SETAFFINITY, among(0, 0)),
		on(unix.SYS_KILL, among(0, pid)),
		on(unix.SYS_TGKILL, among(0, pid)),
		// Neither F_SETOWN nor FIOASYNC, which would signal another process, nor locks and leases.
		on(unix.SYS_FCNTL, among(1, unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL)),
		on(unix.SYS_IOCTL, among(1, fioclex, fionclex), give(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOTTY))),
		// Not PR_SET_PDEATHSIG, by which the process could outlive its parent.
		on(unix.SYS_PRCTL, among(0, unix.PR_SET_NAME, unix.PR_GET_NAME, unix.PR_SET_VMA)),
	}
	p := slices.Concat(unless(architectureAt, architecture, deny), load(numberAt))
	for _, number := range slices.Concat(allowed, allowedHere) {
		p = append(p, ifEqual(number, give(allow))...)
	}
	p = slices.Concat(p, slices.Concat(rules...), rulesHere(), give(deny))
	code, _ := binary.Append(nil, binary.NativeEndian, p) // a slice of fixed-size structs cannot fail
	return code
}

// The requests by which Python sets and clears close-on-exec.
const fioclex, fionclex = 0x5451, 0x5450

// opening leaves an open to Landlock, unless it would get past the early versions: they let a
// file be truncated that is not opened for writing, and do not see the fourth access mode.
func opening(flags uint32) program {
	return slices.Concat(when(argument(flags), unix.O_ACCMODE|unix.O_TRUNC, unix.O_RDONLY|unix.O_TRUNC, deny),
		when(argument(flags), unix.O_ACCMODE, unix.O_ACCMODE, deny), give(allow))
}

// on decides one system call by the first of the clauses to give a verdict, or else denies it.
func on(number uint32, clauses ...program) program {
	return ifEqual(number, append(slices.Concat(clauses...), give(deny)...))
}

// among allows a call whose argument i is one of the values.
func among(i uint32, values ...uint32) (p program) {
	for _, value := range values {
		p = append(p, when(argument(i), everyBit, value, allow)...)
	}
	return p
}

func when(offset, mask, value, verdict uint32) program {
	and := program{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask}}
	return slices.Concat(load(offset), and, ifEqual(value, give(verdict)))
}

func unless(offset, value, verdict uint32) program {
	skip := program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: 1}}
	return slices.Concat(load(offset), skip, give(verdict))
}

func ifEqual(value uint32, then program) program {
	return append(program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

// argument returns the offset of the low half of an argument.
func argument(i uint32) uint32 { return argumentsAt + 8*i }

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func give(verdict uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: verdict}} }
