package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// PipeEnd is a bare descriptor. os.Pipe would enter both ends with the poller, and then take the child's out again:
// ten system calls for each pipe. It must be closed, or else made a file, and only once.
type PipeEnd int

// Pipe returns one that no child inherits unasked.
func Pipe() (reader, writer PipeEnd, _ error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return 0, 0, os.NewSyscallError("pipe2", err)
	}
	return PipeEnd(fds[0]), PipeEnd(fds[1]), nil
}

// Close cannot fail, since a pipe has nothing to flush.
func (e PipeEnd) Close() { _ = unix.Close(int(e)) }

// File returns one that blocks a thread whenever it waits.
func (e PipeEnd) File() *os.File { return os.NewFile(uintptr(e), "pipe") }

// Polled returns a file that blocks no thread. It is not for an end that a child is to have.
func (e PipeEnd) Polled() *os.File {
	_, _ = unix.FcntlInt(uintptr(e), unix.F_SETFL, unix.O_NONBLOCK) // or it blocks a thread
	return e.File()
}

// Waiting reads what the pipe holds just now.
func (e PipeEnd) Waiting() []byte {
	size, _ := unix.IoctlGetUint32(int(e), unix.TIOCINQ) // or it is left for a later read
	held := make([]byte, size)
	n, _ := unix.Read(int(e), held) // likewise
	return held[:max(0, n)]
}
