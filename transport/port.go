package transport

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Port is where agents connect to a master. While the master does not lead, it tells them only where the others are.
type Port struct {
	*broker
	server atomic.Pointer[Server]

	mu     sync.Mutex // keeps notices in order
	notice notice
}

// Listen opens a port for the holders of the authority's tokens.
func Listen(address string, authority *Authority, log *slog.Logger) (p *Port, err error) {
	p = &Port{notice: notice{HasRelayPath: true}}
	if p.broker, err = startBroker(address, authenticator{
		authority: authority, admits: p.admits, masterPassword: rand.Text(),
	}, log); err != nil {
		return nil, fmt.Errorf("listening for agents on %s: %w", address, err)
	}
	if err := errors.Join(p.subscribe(p.conn, upPrefix), p.subscribe(p.relayConn, relayPrefix)); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// subscribe never uses a message's reply subject: NATS does not check it.
func (p *Port) subscribe(conn *nats.Conn, prefix string) error {
	_, err := conn.Subscribe(prefix+"*", func(m *nats.Msg) { p.receive(strings.TrimPrefix(m.Subject, prefix), m.Data) })
	return errors.Join(err, conn.Flush())
}

// Lead tells agents that this master leads, until the server is closed.
func (p *Port) Lead(epoch model.Epoch, admitted []model.Credential) *Server {
	s := newServer(epoch, admitted)
	s.carrier = leadingPort{p}
	p.server.Store(s)
	p.announce(func(n *notice) { n.Epoch = epoch })
	go p.watch(s)
	return s
}

// watch ends the streams of agents that have died, long before those would fall silent.
func (p *Port) watch(s *Server) {
	ticks := time.Tick(2 * time.Second)
	for {
		select {
		case <-ticks:
		case <-s.done:
			return
		}
		for _, claim := range s.claims() {
			if !p.reaches(claim) {
				s.hangUp(claim)
			}
		}
	}
}

// SetMasters tells agents the addresses of all masters, of which own is this one's.
func (p *Port) SetMasters(own string, all []string) {
	p.announce(func(n *notice) {
		n.From = own
		n.Masters = all
	})
}

func (p *Port) announce(change func(*notice)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.notice
	change(&p.notice)
	if before.Epoch != p.notice.Epoch || !slices.Equal(before.Masters, p.notice.Masters) {
		_ = p.conn.Publish(noticeSubject, p.notice.marshal()) // an agent that misses it will ask
	}
}

// admits leaves it to the leader to know which tokens are in force.
func (p *Port) admits(serial model.Serial) bool {
	s := p.server.Load()
	return s == nil || s.admits(serial)
}

func (p *Port) receive(claim string, data []byte) {
	if s := p.server.Load(); s != nil && len(data) > 0 {
		s.receive(claim, data)
		return
	}
	identity, _ := parseClaim(claim)
	p.mu.Lock()
	defer p.mu.Unlock()
	answer := p.notice
	answer.Refused = !p.admits(identity.Serial)
	_ = p.conn.Publish(noticePrefix+claim, answer.marshal()) // or it asks again
}

// leadingPort is a Server's carrier.
type leadingPort struct{ *Port }

func (p leadingPort) close() {
	p.server.Store(nil)
	_ = p.relayConn.FlushTimeout(time.Second) // or the notice could overtake the last answers
	p.announce(func(n *notice) { n.Epoch = 0 })
}

// notice is what a master says of itself: to an agent that asks, by an empty message, and to all when it changes.
type notice struct {
	// Epoch is zero unless it leads.
	Epoch model.Epoch `json:"epoch,omitempty"`
	// Masters has the addresses of all, if there may be several, and From is the sender's among them.
	Masters []string `json:"masters,omitempty"`
	From    string   `json:"from,omitempty"`
	// Refused tells one that has asked that the leader does not take its token.
	Refused bool `json:"refused,omitempty"`
	// HasRelayPath says that it takes packets under relayPrefix, as release 0.1.0 does not.
	HasRelayPath bool `json:"relay_path,omitempty"`
}

func (n notice) marshal() []byte {
	data, _ := json.Marshal(n) // it is plain data
	return data
}
