package transport

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// ErrRejected wraps the errors that trying again will not mend.
var ErrRejected = errors.New("cannot join")

var errNotAdmitted = fmt.Errorf("%w: the master does not accept this token, which may have been revoked", ErrRejected)

// clientCarrier takes an agent's packets to the master.
type clientCarrier interface {
	send(service, stream.Packet)
	// await returns why nothing can be sent, once that is not about to change. Unanswered says
	// that what was sent was in vain.
	await(ctx context.Context, unanswered bool) error
	close()
}

// Client is an agent's end. Once connected it reconnects by itself, but its
// streams end with the connection that they were opened on.
type Client struct {
	carrier  clientCarrier
	identity Identity
	sweeper  *stream.Sweeper

	mu      sync.Mutex
	epoch   model.Epoch // the highest seen
	streams map[stream.ID]*stream.Conn
	opening map[stream.ID]chan stream.Packet
}

func newClient(identity Identity) *Client {
	return &Client{
		identity: identity, sweeper: stream.NewSweeper(),
		streams: map[stream.ID]*stream.Conn{}, opening: map[stream.ID]chan stream.Packet{},
	}
}

// Identity returns who the master takes the client for.
func (c *Client) Identity() Identity { return c.identity }

// Close ends all streams and the connection.
func (c *Client) Close() {
	c.abortAll("the agent is stopping")
	c.carrier.close()
}

// Dial opens a byte stream to the master's Relays.
func (c *Client) Dial(ctx context.Context) (net.Conn, error) {
	conn, _, err := c.open(ctx, relayService)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// OpenSession opens a session with the master.
func (c *Client) OpenSession(ctx context.Context) (*MasterSession, error) {
	conn, epoch, err := c.open(ctx, sessionService)
	if err != nil {
		return nil, err
	}
	return &MasterSession{conn: conn, epoch: epoch, cache: map[model.Digest][]byte{}}, nil
}

func (c *Client) open(ctx context.Context, wanted service) (*stream.Conn, model.Epoch, error) {
	const resendEvery = time.Second
	nonce := newStreamID()
	answers := make(chan stream.Packet, 1)
	c.mu.Lock()
	c.opening[nonce] = answers
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.opening, nonce)
	}()

	request := stream.Packet{
		Kind: stream.Open, Stream: nonce, Data: greeting{
			protocol: Protocol, service: wanted, release: model.Release,
		}.marshal(),
	}
	for try := range stream.Timeout / resendEvery {
		if err := c.carrier.await(ctx, try > 0); err != nil {
			return nil, 0, err
		}
		c.carrier.send(wanted, request)
		select {
		case answer := <-answers:
			if answer.Kind != 0 {
				return c.adopt(answer)
			}
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-time.After(resendEvery):
		}
	}
	return nil, 0, errors.New("the master does not answer")
}

func (c *Client) adopt(answer stream.Packet) (*stream.Conn, model.Epoch, error) {
	if reason := string(answer.Data); answer.Kind != stream.Accept && reason == errNotAdmitted.Error() {
		return nil, 0, errNotAdmitted
	} else if answer.Kind != stream.Accept {
		return nil, 0, &stream.ResetError{Reason: reason}
	}
	g, err := parseGreeting(answer.Data, "the master")
	if err != nil {
		return nil, 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.epoch < c.epoch {
		return nil, 0, replaced(g.epoch, c.epoch)
	}
	c.epoch = g.epoch
	send := func(packet stream.Packet) { c.carrier.send(g.service, packet) }
	c.streams[g.stream] = c.sweeper.NewConn(g.stream, send, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.streams, g.stream)
	})
	return c.streams[g.stream], g.epoch, nil
}

func replaced(old, by model.Epoch) error {
	return fmt.Errorf("the master is of epoch %d, and has been replaced by one of epoch %d", old, by)
}

// receive passes over packets of unknown streams in silence: they may belong to
// another holder of the same token.
func (c *Client) receive(data []byte) {
	packet, err := stream.Unmarshal(data)
	if err != nil {
		return
	}
	c.mu.Lock()
	conn := c.streams[packet.Stream]
	answers := c.opening[packet.Stream]
	c.mu.Unlock()
	if conn != nil {
		conn.Receive(packet)
	} else if answers != nil {
		offer(answers, packet)
	}
}

// abortAll also has the streams that are being opened ask again, by an empty packet.
func (c *Client) abortAll(reason string) {
	c.mu.Lock()
	open := slices.Collect(maps.Values(c.streams))
	for _, answers := range c.opening {
		offer(answers, stream.Packet{})
	}
	c.mu.Unlock()
	for _, conn := range open {
		conn.Abort(reason)
	}
}
