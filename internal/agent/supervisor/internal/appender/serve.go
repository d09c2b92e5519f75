// Package appender adds job reports to users' files, without a new process for each.
//
// A user whose jobs end in quick succession gets one process, which is wholly that user and holds nothing of the
// supervisor's but a socket. A thread with the user's credentials would not do: /proc/self would lead it to the
// supervisor's own files, the user could signal it, and a hung file server would keep the supervisor from leaving.
//
// It takes only the plain case, a regular file that exists. All else is declined, and left to the caller's shell.
package appender

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
)

// Command is the argument with which this program must call Serve.
const Command = "appender"

// socketFD is where the process finds its socket. Unlike a pipe, that cannot be opened again by way of /proc.
const socketFD = 3

// Report is text for the end of a file.
type Report struct {
	// Path is absolute. If it is a folder's, the file is NameInFolder there.
	Path, NameInFolder string
	Text               string
}

type request struct {
	Serial uint32
	Report
}

// reply is of a fixed size, since root reads it and the user can make it say anything.
type reply struct {
	Serial uint32
	Stage  stage
	// Errno is why a request that is finished has failed, or zero.
	Errno uint16
}

type stage uint16

const (
	declined stage = iota
	// begun comes before the first byte is written. A request that never gets so far can be tried another way.
	begun
	finished
)

// Serve is the whole life of an appender's process, which ends when the supervisor closes its socket.
func Serve() error {
	// Jobs that a shutdown has ended get their reports too.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	socket := os.NewFile(socketFD, "the supervisor's socket")
	conn, err := net.FileConn(socket)
	if err = errors.Join(err, socket.Close()); err != nil {
		return err
	}
	for requests := gob.NewDecoder(conn); ; {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		go r.serve(conn) // one hung path must hold up no other
	}
}

func (r request) serve(conn net.Conn) {
	tell := func(s stage, errno syscall.Errno) error {
		return binary.Write(conn, binary.NativeEndian, reply{Serial: r.Serial, Stage: s, Errno: uint16(errno)})
	}
	file, err := r.open()
	if err != nil {
		_ = tell(declined, 0) // it fails only if the supervisor has gone
		return
	}
	_ = tell(begun, 0) // likewise
	// It is one write, so that the reports of jobs which share a file are not mixed.
	_, err = file.WriteString(r.Text)
	var errno syscall.Errno
	if err = errors.Join(err, file.Close()); err != nil && !errors.As(err, &errno) {
		errno = syscall.EIO
	}
	_ = tell(finished, errno) // likewise
}

// open looks first, since to open and close a FIFO or a device has effects.
func (r Report) open() (*os.File, error) {
	path := r.Path
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		path += "/" + r.NameInFolder
		info, err = os.Stat(path)
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, ErrDeclined
	}
	// os.OpenFile would offer it to the poller, in five more system calls.
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_APPEND|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}
