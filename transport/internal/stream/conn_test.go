package stream

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachSilentStreamIsGivenUpExactlyAtItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sweeper := NewSweeper()
		var conns []*Conn
		var heard []time.Time
		for id := range ID(3) {
			conns = append(conns, sweeper.NewConn(id, func(Packet) {}, func() {}))
		}
		for _, c := range conns {
			time.Sleep(77 * time.Millisecond)
			c.Receive(Packet{Kind: Data})
			heard = append(heard, time.Now())
		}
		for i, c := range conns {
			_, err := c.Read(make([]byte, 1))
			if err == nil || err.Error() != errSilent.Error() || time.Since(heard[i]) != 15*time.Second {
				t.Errorf("stream %d gave %v after %v", i, err, time.Since(heard[i]))
			}
		}
		if left := sweeper.alarms.Len(); left != 0 {
			t.Errorf("%d alarms are left", left)
		}
	})
}

func TestHeartbeatsOfOneBeatLeaveInTheOrderOfOpening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sweeper := NewSweeper()
		want := []ID{7, 3, 9, 1}
		sent := make(chan ID, 2*len(want))
		for _, id := range want {
			defer sweeper.NewConn(id, func(p Packet) { sent <- p.Stream }, func() {}).Abort("done")
		}
		if got := []ID{<-sent, <-sent, <-sent, <-sent}; !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	})
}
