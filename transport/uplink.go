package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/scoria-sched/scoria/internal/sys/retry"
)

// uplink is an agent's way to one master, by one connection after another. The mutex of its uplinks guards it.
type uplink struct {
	address string
	// given says that the address is the administrator's, and is never forgotten.
	given bool
	// alias is the master's own word for its address, once it has said.
	alias string
	// conn is nil while there is none, and failure is then why, except during the first try.
	conn         *connection
	failure      error
	hasConnected bool
	// drop ends the connection, and the tries at another.
	drop context.CancelFunc
}

func (u *uplinks) keepConnected(ctx context.Context, l *uplink) {
	for ctx.Err() == nil {
		u.lose(l, u.follow(ctx, l))
		u.pause(ctx)
	}
}

// follow connects, and heeds the master's notices. It returns why there is no connection any more.
func (u *uplinks) follow(ctx context.Context, l *uplink) error {
	conn, err := dial(ctx, l.address, u.token, u.log, func(from *connection, packet []byte) {
		if u.leader.Load() == from {
			u.client.receive(packet)
		}
	})
	if err != nil {
		return err
	}
	u.gain(l, conn)
	checks := time.Tick(checkEvery)
	for {
		select {
		case m := <-conn.notices:
			if n := (notice{}); json.Unmarshal(m.Data, &n) == nil {
				conn.hasRelayPath.Store(n.HasRelayPath)
				u.heed(l, n)
			}
		case <-checks:
			conn.check()
		case <-conn.ctx.Done():
			return context.Cause(conn.ctx)
		}
	}
}

// pause is between tries at connecting. There is no hurry for as long as another master leads.
func (u *uplinks) pause(ctx context.Context) {
	latest := time.Now().Add(time.Second + rand.N(3*time.Second))
	for retry.Sleep(ctx, 100*time.Millisecond+rand.N(400*time.Millisecond)) {
		if u.leader.Load() == nil || time.Now().After(latest) {
			return
		}
	}
}

// down returns why the link cannot be used, or nil. It is nil too during the first try.
func (l *uplink) down() error {
	switch {
	case l.failure == nil:
		return nil
	case errors.Is(l.failure, nats.ErrAuthorization):
		return errNotAdmitted
	case errors.Is(l.failure, errOtherCluster) && !l.hasConnected:
		return fmt.Errorf("%w: %w", ErrRejected, errOtherCluster)
	case l.hasConnected:
		return fmt.Errorf("not connected to the master: %w", l.failure)
	}
	return l.failure
}
