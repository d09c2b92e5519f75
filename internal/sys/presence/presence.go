// Package presence finds the daemons that listen in a state folder, and asks them nothing.
package presence

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
)

// Daemon is a process that listens on one of the folder's sockets.
type Daemon struct {
	IsMaster bool
	// PID is 0 if it is too busy to take a connection.
	PID, UID int
}

// Daemons returns those in dir, a master before an agent.
func Daemons(ctx context.Context, dir string) (found []Daemon) {
	for _, socket := range []string{api.MasterSocket, api.AgentSocket} {
		if d, err := listener(ctx, filepath.Join(dir, socket)); err == nil {
			d.IsMaster = socket == api.MasterSocket
			found = append(found, d)
		}
	}
	return found
}

func listener(ctx context.Context, socket string) (Daemon, error) {
	conn, err := api.DialSocket(ctx, socket)
	if errors.Is(err, syscall.EAGAIN) {
		var file syscall.Stat_t
		err = syscall.Stat(socket, &file)
		return Daemon{UID: int(file.Uid)}, err
	} else if err != nil {
		return Daemon{}, err
	}
	defer conn.Close()
	peer, err := statedir.Peer(conn)
	if err != nil {
		return Daemon{}, err
	}
	return Daemon{PID: int(peer.Pid), UID: int(peer.Uid)}, nil
}
