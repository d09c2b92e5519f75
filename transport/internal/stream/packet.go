// Package stream makes reliable, ordered, flow-controlled byte streams with a
// marked end out of packets that may be lost, repeated, reordered or delayed.
//
// Window is the protocol, with no clock, goroutine or I/O of its own. Conn runs
// it in real time as a net.Conn.
package stream

import (
	"encoding/binary"
	"errors"
)

// ID names a stream.
type ID uint64

// Kind says what a packet is for.
type Kind uint8

// The kinds. A stream begins with Open and Accept, whose Data is up to the caller.
const (
	Open Kind = iota + 1
	Accept
	// Data carries any bytes, and always acknowledges.
	Data
	// End is Data after whose bytes the sender has no more.
	End
	// Reset abandons a stream. Its Data says why.
	Reset
	// Ping is Data that asks for an answer at once. Release 0.1.0 takes it for Data.
	Ping
)

// Packet is one message of a stream.
type Packet struct {
	Kind   Kind
	Stream ID
	// Offset is the position of Data in the stream. The end takes a position too.
	Offset uint64
	// Ack says that all before it has arrived, and Limit that all before it may be sent.
	Ack, Limit uint64
	Data       []byte
}

const headerSize = 1 + 4*8

// Marshal returns the packet as bytes.
func (p Packet) Marshal() []byte { return p.Append(make([]byte, 0, headerSize+len(p.Data))) }

// Append is Marshal into a buffer.
func (p Packet) Append(b []byte) []byte {
	b = append(b, byte(p.Kind))
	for _, n := range [...]uint64{uint64(p.Stream), p.Offset, p.Ack, p.Limit} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	return append(b, p.Data...)
}

// Unmarshal undoes Marshal. The packet's Data is part of b.
func Unmarshal(b []byte) (Packet, error) {
	if len(b) < headerSize {
		return Packet{}, errors.New("packet is too short")
	}
	number := func(i int) uint64 { return binary.BigEndian.Uint64(b[1+8*i:]) }
	return Packet{
		Kind: Kind(b[0]), Stream: ID(number(0)), Offset: number(1), Ack: number(2), Limit: number(3),
		Data: b[headerSize:],
	}, nil
}
