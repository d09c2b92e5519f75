package statedir_test

import (
	"bytes"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The kernel's own record shows what a caller could have met at any moment.
func TestASocketHasItsModeFromTheMomentThatItHasItsName(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir := t.TempDir()
	path := filepath.Join(dir, "api.sock")
	must(0, must(statedir.Listen(path)).Close())

	events := must(unix.InotifyInit1(unix.IN_NONBLOCK))
	defer func() { must(0, unix.Close(events)) }()
	must(unix.InotifyAddWatch(events, dir, unix.IN_CREATE|unix.IN_DELETE|unix.IN_ATTRIB))
	listener := must(statedir.Listen(path))
	defer listener.Close()
	record := make([]byte, 4096)
	record = record[:must(unix.Read(events, record))]
	if bytes.Contains(record, []byte("api.sock\x00")) {
		t.Error("the socket was made, removed or changed under its own name")
	}
	if mode := must(os.Stat(path)).Mode(); mode != fs.ModeSocket|0o666 {
		t.Errorf("its mode is %v", mode)
	}
	must(0, must(net.Dial("unix", path)).Close())
}
