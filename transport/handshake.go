package transport

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// service says what a stream is for.
type service uint8

const (
	sessionService service = iota + 1
	relayService
)

// greeting is the data of an Open packet and of the Accept that answers it. The
// packets' stream id is the agent's own, and serves only to match the two.
// Later versions may add to the end.
type greeting struct {
	protocol uint32
	service  service
	// The master's answer adds the stream's real id, and its epoch.
	stream stream.ID
	epoch  model.Epoch
	// release ends in a NUL. Every version keeps it here, to be refused by name.
	release string
}

const greetingSize = 4 + 1 + 8 + 8

func (g greeting) marshal() []byte {
	b := append(binary.BigEndian.AppendUint32(nil, g.protocol), byte(g.service))
	b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, uint64(g.stream)), uint64(g.epoch))
	return append(append(b, g.release...), 0)
}

// parseGreeting reads the greeting of a peer, which it calls by that name in errors.
func parseGreeting(b []byte, peer string) (greeting, error) {
	if len(b) < greetingSize {
		return greeting{}, fmt.Errorf("the greeting of %s is too short", peer)
	}
	g := greeting{
		protocol: binary.BigEndian.Uint32(b), service: service(b[4]),
		stream: stream.ID(binary.BigEndian.Uint64(b[5:])), epoch: model.Epoch(binary.BigEndian.Uint64(b[13:])),
	}
	g.release, _, _ = strings.Cut(string(b[greetingSize:]), "\x00")
	if g.protocol < oldestProtocol || g.protocol > Protocol+1 {
		return g,
			fmt.Errorf("%s is Scoria %.40q (protocol %d), which Scoria %q (protocol %d) cannot speak to; upgrade "+
				"one release at a time",
				peer, g.release, g.protocol, model.Release, Protocol)
	}
	return g, nil
}
