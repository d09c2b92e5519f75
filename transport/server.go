package transport

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

const (
	// maxHostStreams bounds what one host can make the master hold. Each
	// "bsub -K" that waits has a stream.
	maxHostStreams = 16384
	// spareStreams are for sessions, which no user may crowd out.
	spareStreams  = 64
	acceptBacklog = 4096
)

// serverCarrier takes the master's packets to agents.
type serverCarrier interface {
	sender(to Identity, of service) func(stream.Packet)
	close()
}

// Server is the end of a master that leads.
type Server struct {
	carrier  serverCarrier
	epoch    model.Epoch
	sweeper  *stream.Sweeper
	sessions chan *HostSession
	relays   chan net.Conn
	done     chan struct{}

	mu       sync.Mutex
	opened   uint64 // counts streams
	admitted map[model.Serial]bool
	peers    map[string]*peer // by their claims
}

// peer is the holder of one token.
type peer struct {
	identity Identity
	streams  map[stream.ID]*serverStream
}

type serverStream struct {
	conn     *stream.Conn
	protocol uint32
	service  service
	opened   uint64
	// heard is set by the first packet that bears the stream's id, which shows
	// that its Open was no late copy.
	heard bool
}

func newServer(epoch model.Epoch, admitted []model.Credential) *Server {
	s := &Server{
		epoch: epoch, admitted: map[model.Serial]bool{ownSerial: true}, peers: map[string]*peer{},
		done: make(chan struct{}), sweeper: stream.NewSweeper(),
		sessions: make(chan *HostSession, acceptBacklog), relays: make(chan net.Conn, acceptBacklog),
	}
	for _, credential := range admitted {
		s.Admit(credential.Serial)
	}
	return s
}

// Sessions yields the sessions that agents open.
func (s *Server) Sessions() <-chan *HostSession { return s.sessions }

// Admit lets in the holder of a token that the authority has issued.
func (s *Server) Admit(serial model.Serial) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.admitted[serial] = true
}

// Expel undoes Admit, and ends the holder's streams.
func (s *Server) Expel(credential model.Credential) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.admitted, credential.Serial)
	s.peers[IdentityOf(credential).claim()].abort(errNotAdmitted.Error())
}

func (s *Server) admits(serial model.Serial) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.admitted[serial]
}

// claims returns those of the peers that have streams.
func (s *Server) claims() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	claims := make([]string, 0, len(s.peers))
	for claim, p := range s.peers {
		if len(p.streams) > 0 {
			claims = append(claims, claim)
		}
	}
	return claims
}

// hangUp ends the streams of a peer whose connection is known to be gone.
func (s *Server) hangUp(claim string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers[claim].abort("its connection has closed")
}

func (p *peer) abort(reason string) {
	if p != nil {
		for _, st := range p.streams {
			st.conn.Abort(reason)
		}
	}
}

// Close ends all streams and stops the server.
func (s *Server) Close() {
	s.mu.Lock()
	close(s.done)
	for _, p := range s.peers {
		p.abort("the master is stopping")
	}
	s.mu.Unlock()
	s.carrier.close()
}

// receive is given only claims that the carrier has checked.
func (s *Server) receive(claim string, data []byte) {
	packet, err := stream.Unmarshal(data)
	if err != nil {
		return
	}
	if conn := s.route(claim, packet); conn != nil {
		conn.Receive(packet)
	}
}

// route returns the stream that a packet is of. If there is none, it deals with the packet itself.
func (s *Server) route(claim string, packet stream.Packet) *stream.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.peers[claim]
	if p == nil {
		identity, _ := parseClaim(claim)
		p = &peer{identity: identity, streams: map[stream.ID]*serverStream{}}
		s.peers[claim] = p
	}
	var err error
	switch st := p.streams[packet.Stream]; {
	case packet.Kind == stream.Open:
		err = s.open(p, packet)
	case st != nil:
		if !st.heard && packet.Kind != stream.Reset {
			st.heard = true
			s.hand(p, st)
		}
		return st.conn
	case packet.Kind != stream.Reset:
		err = errors.New("the master has dropped the stream")
	}
	if err != nil {
		send := s.carrier.sender(p.identity, sessionService)
		send(stream.Packet{Kind: stream.Reset, Stream: packet.Stream, Data: []byte(err.Error())})
	}
	return nil
}

// open answers every Open with a new stream. Those of repeated or late packets
// are never heard from, and time out.
func (s *Server) open(p *peer, packet stream.Packet) error {
	g, err := parseGreeting(packet.Data, "the agent of "+string(p.identity.Host))
	switch {
	case !s.admitted[p.identity.Serial]:
		return errNotAdmitted
	case err != nil:
		return err
	case g.service != sessionService && g.service != relayService:
		return fmt.Errorf("the master has no service %d", g.service)
	case g.service == sessionService && p.identity.Host.IsRange():
		return errors.New("a range's token is good only for trading")
	case g.service == sessionService && p.identity.Serial.OfMaster():
		return errors.New("a master's token is not for agents")
	case len(p.streams) >= maxHostStreams+spareStreams || g.service == relayService && len(p.streams) >= maxHostStreams:
		return fmt.Errorf("this host has %d requests under way, which is the limit", maxHostStreams)
	}
	select {
	case <-s.done:
		return errors.New("the master is stopping")
	default:
	}
	id := newStreamID()
	forget := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(p.streams, id)
	}
	s.opened++
	send := s.carrier.sender(p.identity, g.service)
	p.streams[id] = &serverStream{
		conn: s.sweeper.NewConn(id, send, forget), protocol: g.protocol, service: g.service, opened: s.opened,
	}
	answer := greeting{protocol: Protocol, service: g.service, stream: id, epoch: s.epoch, release: model.Release}
	send(stream.Packet{Kind: stream.Accept, Stream: packet.Stream, Data: answer.marshal()})
	return nil
}

func (s *Server) hand(p *peer, st *serverStream) {
	var handed bool
	if st.service == sessionService {
		handed = offer(s.sessions, &HostSession{
			From: p.identity, Opened: st.opened, conn: st.conn, epoch: s.epoch, protocol: st.protocol,
			cached: map[model.Digest]bool{},
		})
	} else {
		handed = offer[net.Conn](s.relays, &Relay{Conn: st.conn, From: p.identity})
	}
	if !handed {
		st.conn.Abort("the master is overloaded")
	}
}

func offer[T any](to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}

func newStreamID() stream.ID {
	var b [8]byte
	_, _ = rand.Read(b[:]) // it never fails
	return stream.ID(binary.BigEndian.Uint64(b[:]))
}
