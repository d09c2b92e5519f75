package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// Masters says where a cluster's masters are. One address is enough: the others are learned from that.
type Masters struct {
	Addresses []string
	// Remembered are those that Learned was last told, and may be out of date.
	Remembered []string
	// Learned, if set, is told all addresses whenever the leader gives others.
	Learned func([]string)
}

// electionTime is how long a call waits for one of several masters to take the lead.
const electionTime = 5 * time.Second

// uplinks carries a client's packets to whichever master leads at the highest epoch.
//
// Nothing that may wait for a master or a disk is done under its lock, or a silent master would hide the others.
type uplinks struct {
	client  *Client
	token   Token
	masters Masters
	log     *slog.Logger
	leader  atomic.Pointer[connection]
	// learned has what Masters.Learned is yet to be told.
	learned *mailbox.Box[[]string]
	// ctx ends with close.
	ctx    context.Context
	cancel context.CancelFunc

	mu    sync.Mutex
	links []*uplink
	epoch model.Epoch
	// refusal is why the last master that claimed to lead was not followed.
	refusal error
	changed chan struct{}
}

// Connect returns once the master that leads has taken the token.
func Connect(ctx context.Context, masters Masters, token Token, log *slog.Logger) (*Client, error) {
	c := newClient(token.identity)
	u := &uplinks{
		client: c, token: token, masters: masters, log: log,
		changed: make(chan struct{}), learned: mailbox.New[[]string](),
	}
	u.ctx, u.cancel = context.WithCancel(context.Background())
	if masters.Learned != nil {
		go u.tellLearned()
	}
	c.carrier = u
	u.mu.Lock()
	for i, address := range slices.Concat(masters.Addresses, masters.Remembered) {
		u.add(address, i < len(masters.Addresses))
	}
	u.mu.Unlock()
	if err := u.await(ctx, false); err != nil {
		u.close()
		return nil, err
	}
	return c, nil
}

func (u *uplinks) add(address string, given bool) {
	if u.ctx.Err() == nil && !slices.ContainsFunc(u.links, func(l *uplink) bool {
		return l.address == address || l.alias == address
	}) {
		ctx, drop := context.WithCancel(u.ctx)
		l := &uplink{address: address, given: given, drop: drop}
		u.links = append(u.links, l)
		go u.keepConnected(ctx, l)
	}
}

func (u *uplinks) dropIf(unwanted func(*uplink) bool) {
	u.links = slices.DeleteFunc(u.links, func(l *uplink) bool {
		if !unwanted(l) {
			return false
		}
		l.drop()
		return true
	})
}

// unlock wakes those who wait for a leader.
func (u *uplinks) unlock() {
	close(u.changed)
	u.changed = make(chan struct{})
	u.mu.Unlock()
}

func (u *uplinks) gain(l *uplink, conn *connection) {
	u.mu.Lock()
	defer u.unlock()
	l.conn = conn
	l.failure = nil
	l.hasConnected = true
	conn.ask()
}

// lose takes the end of a connection, or the failure of a try at one.
func (u *uplinks) lose(l *uplink, cause error) {
	u.mu.Lock()
	defer u.unlock()
	if u.leads(l) {
		u.leader.Store(nil)
		u.client.abortAll("the connection to the master was lost")
	}
	l.conn = nil
	l.failure = cause
}

func (u *uplinks) leads(l *uplink) bool { return l.conn != nil && l.conn == u.leader.Load() }

func (u *uplinks) heed(l *uplink, n notice) {
	u.mu.Lock()
	defer u.unlock()
	if !slices.Contains(u.links, l) {
		return // it has been dropped
	}
	l.alias = n.From
	switch {
	case n.Epoch == 0:
		if u.leader.CompareAndSwap(l.conn, nil) {
			u.client.abortAll("the master has stopped leading")
		}
	case n.Epoch < u.epoch:
		u.refusal = replaced(n.Epoch, u.epoch)
		return
	case n.Refused:
		u.refusal = errNotAdmitted
	case n.Epoch > u.epoch || u.leader.Load() == nil:
		u.epoch = n.Epoch
		u.refusal = nil
		u.leader.Store(l.conn)
		u.client.abortAll("another master has taken over")
	}
	u.learn(l, n)
}

// learn adds any master that it hears of, but forgets one only on the leader's word.
func (u *uplinks) learn(from *uplink, n notice) {
	// Of two connections to one master, each would get every packet.
	u.dropIf(func(l *uplink) bool {
		return l != from && !u.leads(l) && n.From != "" && cmp.Or(l.alias, l.address) == n.From
	})
	if u.leader.Load() == nil || u.leads(from) {
		for _, address := range n.Masters {
			u.add(address, false)
		}
	}
	if !u.leads(from) {
		return
	}
	u.dropIf(func(l *uplink) bool {
		return l != from && !l.given && !slices.Contains(n.Masters, cmp.Or(l.alias, l.address))
	})
	if !slices.Equal(n.Masters, u.masters.Remembered) && u.masters.Learned != nil {
		u.masters.Remembered = n.Masters
		u.learned.Put(n.Masters)
	}
}

func (u *uplinks) tellLearned() {
	for {
		select {
		case <-u.learned.Ready():
			if lists := u.learned.Take(); len(lists) > 0 {
				u.masters.Learned(lists[len(lists)-1])
			}
		case <-u.ctx.Done():
			return
		}
	}
}

// send drops what cannot be sent now: streams send it again.
func (u *uplinks) send(of service, packet stream.Packet) {
	if leader := u.leader.Load(); leader != nil {
		leader.send(of, packet)
	}
}

func (u *uplinks) await(ctx context.Context, unanswered bool) error {
	if u.leader.Load() != nil && !unanswered {
		return nil
	}
	start := time.Now()
	again := time.Tick(time.Second)
	for ask := true; ; {
		changed, err := u.look(ask, time.Since(start))
		if changed == nil {
			return err
		}
		select {
		case <-changed:
			ask = false
		case <-again:
			ask = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// look returns what to wait for, unless there is a leader or no hope of one soon.
func (u *uplinks) look(ask bool, waited time.Duration) (changed <-chan struct{}, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	var failures []error
	var away []string
	connected, strangers := 0, 0
	for _, l := range u.links {
		switch failure := l.down(); {
		case errors.Is(failure, errNotAdmitted):
			err = failure
			fallthrough
		case failure != nil:
			failures = append(failures, failure)
			away = append(away, l.address)
			if errors.Is(failure, errOtherCluster) {
				strangers++
			}
		case l.conn != nil:
			connected++
			if ask {
				l.conn.ask()
			}
		}
	}
	switch {
	case u.ctx.Err() != nil:
		return nil, errors.New("the agent is stopping")
	case u.leader.Load() != nil:
		return nil, nil
	case errors.Is(u.refusal, errNotAdmitted):
		return nil, u.refusal
	case len(failures) == len(u.links) && (len(u.links) == 1 || strangers == len(u.links)):
		return nil, failures[0]
	case waited < electionTime || connected == 0 && len(failures) < len(u.links) && waited < handshakeTimeout:
		return u.changed, nil
	case err != nil || u.refusal != nil:
		return nil, cmp.Or(err, u.refusal)
	case len(away) > 0:
		return nil, fmt.Errorf("no master leads, which takes a majority of them, and there is no connection to %s",
			strings.Join(away, " or "))
	}
	return nil, errors.New(`no master leads: one is still starting, or too few of them answer each other; ` +
		`see "scoria members" on a master's host`)
}

func (u *uplinks) close() {
	if leader := u.leader.Swap(nil); leader != nil {
		leader.flush(time.Second) // without these last words the master waits for a timeout
	}
	u.mu.Lock()
	defer u.unlock()
	u.cancel()
	u.links = nil
}
