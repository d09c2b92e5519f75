package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// os.Pipe would enter both ends with the poller, and then take the child's out again: ten system calls for each pipe.

// PipeFrom returns one on which a child writes.
func PipeFrom() (ours, childs *os.File, _ error) {
	ends, err := newPipe(0, true)
	return ends[0], ends[1], err
}

// PipeTo returns one from which a child reads. Unless mayFill, a write that fills it blocks a thread.
func PipeTo(mayFill bool) (childs, ours *os.File, _ error) {
	ends, err := newPipe(1, mayFill)
	return ends[0], ends[1], err
}

func newPipe(ours int, isPolled bool) (ends [2]*os.File, _ error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return ends, os.NewSyscallError("pipe2", err)
	}
	if isPolled {
		_, _ = unix.FcntlInt(uintptr(fds[ours]), unix.F_SETFL, unix.O_NONBLOCK) // or it blocks a thread
	}
	for i, fd := range fds {
		ends[i] = os.NewFile(uintptr(fd), "pipe")
	}
	return ends, nil
}
