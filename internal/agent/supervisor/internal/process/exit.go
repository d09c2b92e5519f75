package process

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mostPolled bounds the descriptors that stand for children: every fork copies them all, and jobs need others.
const mostPolled = 512

// MuteExits gives SIGCHLD its default action, which is none. Go's handler would wake a thread at each exit to no
// purpose, and with signal.Ignore the kernel would reap the children.
func MuteExits() {
	const maskSize = 8
	var byDefault [8]uint64 // a struct sigaction of zeros, in any layout
	// If it fails, the handler stays.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), uintptr(unsafe.Pointer(&byDefault)), 0,
		maskSize, 0, 0)
}

// awaitExit returns when a child has exited, and leaves it to be reaped. It blocks a thread only if it cannot poll.
func awaitExit(pid int) {
	if pollExit(pid) {
		return
	}
	for errors.Is(waitid(unix.P_PID, pid), unix.EINTR) {
		continue
	}
}

// pollExit takes Linux 5.10. Package os has pidfds too, but it blocks a thread on each, and reaps.
func pollExit(pid int) (exited bool) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return false
	}
	handle := os.NewFile(uintptr(fd), "pidfd")
	defer handle.Close()
	poller, err := handle.SyscallConn()
	if err != nil || fd >= mostPolled {
		return false
	}
	var status error
	err = poller.Read(func(uintptr) (done bool) {
		status = waitid(unix.P_PIDFD, fd)
		return !errors.Is(status, unix.EAGAIN)
	})
	return err == nil && status == nil
}

func waitid(idType, id int) error {
	return unix.Waitid(idType, id, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
}
