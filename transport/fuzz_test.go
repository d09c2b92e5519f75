package transport

import (
	"bytes"
	"testing"
	"time"

	"github.com/scoria-sched/scoria/transport/internal/stream"
)

// The same bytes are taken for a token, a greeting, a message, and a run of packets.
func FuzzWhatPeersSend(f *testing.F) {
	f.Add([]byte(must(NewAuthority()).Issue(Identity{Host: "n[1-2]", OnlyUser: "ana", Serial: "s"}).Text()))
	f.Add(greeting{protocol: Protocol, service: relayService, release: "1"}.marshal())
	f.Add(bytes.Join([][]byte{
		stream.Packet{Kind: stream.Data, Ack: 2, Limit: 9, Data: []byte("abc")}.Marshal(),
		stream.Packet{Kind: stream.End, Offset: 1, Ack: 6, Data: []byte("bcd")}.Marshal(),
	}, []byte("|")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if token, err := ParseToken(string(data)); err == nil {
			if again, err := ParseToken(token.Text()); err != nil || again.Identity() != token.Identity() {
				t.Errorf("%+v became %+v (%v)", token.Identity(), again.Identity(), err)
			}
		}
		if g, err := parseGreeting(data, "a peer"); err == nil && must(parseGreeting(g.marshal(), "a peer")) != g {
			t.Errorf("%+v changed", g)
		}
		keep := func(b []byte) ([]byte, error) { return bytes.Clone(b), nil }
		if message, err := readMessage(bytes.NewReader(data), keep); err == nil && !bytes.HasPrefix(data[4:], message) {
			t.Error("a message is not what was sent")
		}

		now := time.Unix(0, 0)
		read := 0
		window := stream.NewWindow(now)
		window.Write([]byte("hello"))
		window.CloseWrite()
		for raw := range bytes.SplitSeq(data, []byte("|")) {
			if packet, err := stream.Unmarshal(raw); err == nil {
				now = now.Add(time.Second)
				window.Receive(now, packet)
			}
			for sent := 0; ; sent++ {
				if _, more := window.Next(now); !more {
					break
				} else if sent > 2 {
					t.Fatal("it does not stop sending")
				}
			}
			n, _ := window.Read(make([]byte, len(data)))
			read += n
		}
		if read > len(data) {
			t.Errorf("%d bytes were read of %d", read, len(data))
		}
	})
}
