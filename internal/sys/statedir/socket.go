package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Listen listens on a Unix socket that anyone who can enter its folder may use,
// in place of any that an earlier daemon left. Hold the daemon's Lock first.
// The file stays after Close, to tell commands that a daemon may be back soon.
func Listen(path string) (*net.UnixListener, error) {
	// A socket is born with the umask's mode, so it gets its name only once it has the right one.
	draft := path + ".new"
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A socket's address holds 107 bytes, and a folder's path may be longer.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{
		Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(draft)),
	})
	if err != nil {
		return nil, fmt.Errorf("listening on %s: %w", path, errors.Unwrap(err))
	}
	listener.SetUnlinkOnClose(false)
	err = os.Chmod(draft, 0o666)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Peer asks the kernel who is at the other end of a Unix socket.
func Peer(conn net.Conn) (peer *unix.Ucred, err error) {
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.New("not a Unix socket")
	}
	raw, err := unixConn.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	return peer, errors.Join(controlErr, err)
}
