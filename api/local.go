package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// DirVariable names the environment variable that holds a daemon's folder.
const DirVariable = "SCORIA_DIR"

// The sockets in a daemon's folder. A master and an agent may share one folder.
const (
	MasterSocket = "master.sock"
	AgentSocket  = "agent.sock"
)

const systemDir = "/var/lib/scoria"

// DefaultDir returns where this user's daemons keep their state: $SCORIA_DIR,
// else /var/lib/scoria for root and the XDG state folder for others.
func DefaultDir() string {
	dirs := SearchDirs()
	return dirs[len(dirs)-1]
}

// SearchDirs returns the folders in which commands look for a daemon, in order.
func SearchDirs() []string {
	if dir := os.Getenv(DirVariable); dir != "" {
		return []string{dir}
	}
	if os.Geteuid() == 0 {
		return []string{systemDir}
	}
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "state"))
	return []string{systemDir, filepath.Join(state, "scoria")}
}

// Local returns a client of the first daemon that answers in the given folders,
// or with none in SearchDirs.
func Local(dirs ...string) *Client {
	if len(dirs) == 0 {
		dirs = SearchDirs()
	}
	dial := func(ctx context.Context) (net.Conn, error) { return dialLocal(ctx, dirs) }
	return newDialingClient(&firstDirect{Transport: newDialingTransport(dial), dial: dial})
}

// EnvDir returns the folder in which the daemon that Local would reach keeps the
// effective lsf.conf and lsb.params, or "" if none has.
func EnvDir(ctx context.Context) string {
	dirs := slices.DeleteFunc(SearchDirs(), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "env", "lsf.conf"))
		return err != nil
	})
	for i, dir := range dirs {
		if i == len(dirs)-1 {
			return filepath.Join(dir, "env")
		} else if conn, err := dialLocal(ctx, dirs[i:i+1]); err == nil && conn.Close() == nil {
			return filepath.Join(dir, "env")
		}
	}
	return ""
}

// errDeadSocket marks a daemon that has stopped or was killed, and so may be about to return.
var errDeadSocket = errors.New("")

func dialLocal(ctx context.Context, dirs []string) (net.Conn, error) {
	var failure error = Errorf(NoDaemon,
		`No Scoria daemon is running in %s. Start one with "scoria up", or set %s to the folder of one`,
		strings.Join(dirs, " or "), DirVariable)
	for _, dir := range dirs {
		for _, socket := range []string{MasterSocket, AgentSocket} {
			switch conn, err := DialSocket(ctx, filepath.Join(dir, socket)); {
			case err == nil:
				return conn, nil
			case errors.Is(err, syscall.ECONNREFUSED):
				failure = fmt.Errorf("%w%w", failure, errDeadSocket)
			case errors.Is(err, syscall.EAGAIN):
				return nil, fmt.Errorf("%w%w", Errorf(Unavailable, "The daemon in %s is too busy to answer", dir),
					errBusy)
			case errors.Is(err, fs.ErrPermission):
				failure = Errorf(NoDaemon,
					"Cannot reach the daemon in %s: permission denied. Every folder above it must be searchable by you",
					dir)
			}
		}
	}
	return nil, failure
}

// DialSocket connects to a Unix socket, however long its path.
func DialSocket(ctx context.Context, path string) (net.Conn, error) {
	const longest = 107
	if len(path) > longest {
		dir, err := os.Open(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		path = fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}
