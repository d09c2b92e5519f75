package stream

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// end is one side of a simulated stream.
type end struct {
	*Window
	unwritten, sent, got []byte
	ended                bool
}

type flight struct {
	to      *end
	data    []byte
	arrives time.Time
}

// The network loses, repeats and delays packets, and readers are slow. Each
// side must get exactly what the other wrote, then the end, within its window.
func TestStreamsSurviveAFaultyNetwork(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		now := time.Unix(0, 0)
		var ends [2]*end
		for i := range ends {
			data := make([]byte, random.IntN(3)*random.IntN(2*windowSize))
			_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(i)}).Read(data) // it never fails
			ends[i] = &end{Window: NewWindow(now), unwritten: data, sent: data}
		}
		var network []flight
		buffer := make([]byte, packetSize)
		for step := 0; !ends[0].ended || !ends[1].ended || !ends[0].Delivered() || !ends[1].Delivered(); step++ {
			if step > 100_000 {
				t.Fatalf("seed %d: the stream is stuck", seed)
			}
			now = now.Add(50 * time.Millisecond)
			for i, e := range ends {
				e.unwritten = e.unwritten[e.Write(e.unwritten[:min(len(e.unwritten), random.IntN(packetSize))]):]
				if len(e.unwritten) == 0 {
					e.CloseWrite()
				}
				if random.IntN(8) == 0 {
					n, ended := e.Read(buffer[:random.IntN(packetSize)])
					e.got = append(e.got, buffer[:n]...)
					e.ended = ended
				}
				for p, ok := e.Next(now); ok; p, ok = e.Next(now) {
					for range [...]int{0, 1, 1, 1, 2}[random.IntN(5)] {
						network = append(network, flight{
							ends[1-i], p.Marshal(), now.Add(time.Duration(random.IntN(2) * random.IntN(2e9))),
						})
					}
				}
				if e.unread.Len() > windowSize || e.unacked.Len() > windowSize {
					t.Fatalf("seed %d: a side holds more than its window", seed)
				}
			}
			network = slices.DeleteFunc(network, func(f flight) bool {
				p, err := Unmarshal(f.data)
				if err == nil && !f.arrives.After(now) {
					f.to.Receive(now, p)
				}
				return !f.arrives.After(now)
			})
		}
		if !bytes.Equal(ends[0].got, ends[1].sent) || !bytes.Equal(ends[1].got, ends[0].sent) {
			t.Fatalf("seed %d: what was read is not what was written", seed)
		}
	}
}

func TestAcknowledgementsRideOnData(t *testing.T) {
	now := time.Unix(0, 0)
	a, b := NewWindow(now), NewWindow(now)
	a.Write([]byte("order"))
	p, _ := a.Next(now)
	b.Receive(now, p)
	now = now.Add(heartbeat - Beat)
	if _, sends := b.Next(now); sends {
		t.Fatal("an acknowledgement went by itself")
	}
	if _, sends := a.Next(now); sends {
		t.Fatal("the order was sent again, with no sign of its loss")
	}
	b.Write([]byte("report"))
	if p, _ := b.Next(now); p.Ack != 5 {
		t.Errorf("the answer acknowledges %d bytes", p.Ack)
	}
	if _, sends := b.Next(now.Add(2 * resendAfter)); sends {
		t.Error("it was acknowledged a second time")
	}
}

func TestHeartbeatsKeepAnIdleStreamAlive(t *testing.T) {
	now := time.Unix(0, 0)
	speaking, listening := NewWindow(now), NewWindow(now)
	for range 20 {
		now = speaking.Deadline()
		p, sends := speaking.Next(now)
		if !sends || listening.Silent(now) {
			t.Fatalf("at %v: sends %t", now, sends)
		}
		listening.Receive(now, p)
	}
	if !speaking.Silent(now) {
		t.Error("a side that never spoke is not taken for silent")
	}
}

// converse runs two windows by their deadlines for that long, and returns the packets that were sent.
func converse(t *testing.T, ends [2]*Window, now time.Time, length time.Duration, lose func(Packet) bool) []Packet {
	var sent []Packet
	for until := now.Add(length); !now.After(until); now = earlier(ends[0].Alarm(), ends[1].Alarm()) {
		for before := -1; before < len(sent); {
			before = len(sent)
			for i, w := range ends {
				if w.Silent(now) {
					t.Fatalf("side %d gave up after %v", i, length-until.Sub(now))
				}
				if p, sends := w.Next(now); sends {
					sent = append(sent, p)
					if !lose(p) {
						ends[1-i].Receive(now, p)
					}
				}
			}
		}
	}
	return sent
}

func loseFirst(count int) func(Packet) bool {
	return func(Packet) bool {
		count--
		return count >= 0
	}
}

func TestAnIdleStreamCostsOnePacketEachWayForAHeartbeat(t *testing.T) {
	now := time.Unix(0, 0)
	sent := converse(t, [2]*Window{NewWindow(now), NewWindow(now)}, now, time.Minute, loseFirst(0))
	if len(sent) != 20 {
		t.Errorf("%d packets were sent in a minute", len(sent))
	}
}

func TestStreamsThatWereOpenedApartBeatTogether(t *testing.T) {
	a, b := NewWindow(time.Unix(7, 10e6)), NewWindow(time.Unix(7, 240e6))
	if want := time.Unix(13, 0); !a.Deadline().Equal(want) || !b.Deadline().Equal(want) {
		t.Errorf("their heartbeats are at %v and %v", a.Deadline(), b.Deadline())
	}
}

func TestAStreamOutlivesTheLossOfFivePacketsEachWay(t *testing.T) {
	now := time.Unix(0, 0)
	converse(t, [2]*Window{NewWindow(now), NewWindow(now)}, now, time.Minute, loseFirst(10))
}

func TestALostPacketIsSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		size   int
		within time.Duration
	}{
		"before another": {packetSize + 1, resendAfter},
		"the last":       {1, heartbeat},
	} {
		now := time.Unix(0, 0)
		a, b := NewWindow(now), NewWindow(now)
		a.Write(make([]byte, c.size))
		converse(t, [2]*Window{a, b}, now, c.within, loseFirst(1))
		if n, _ := b.Read(make([]byte, windowSize)); n != c.size {
			t.Errorf("%s: %d of %d bytes had arrived after %v", name, n, c.size, c.within)
		}
	}
}

// Release 0.1.0 repeats whatever is not acknowledged soon.
func TestARepeatIsAcknowledgedAtOnce(t *testing.T) {
	now := time.Unix(0, 0)
	w := NewWindow(now)
	for range 2 {
		w.Receive(now, Packet{Kind: Data, Data: []byte("order")})
	}
	if p, sends := w.Next(now); !sends || p.Ack != 5 {
		t.Errorf("sends %t, and acknowledges %d bytes", sends, p.Ack)
	}
}
