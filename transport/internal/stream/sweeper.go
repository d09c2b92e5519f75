package stream

import (
	"math"
	"sync"
	"time"

	"github.com/tidwall/btree"
)

// Sweeper is one timer for many streams. Those that are due on one beat are served in turn, in the order of their
// opening, so their packets leave together and no goroutine is started for each.
type Sweeper struct {
	mu     sync.Mutex
	alarms *btree.BTreeG[alarm]
	timer  *time.Timer
	opened uint64
}

type alarm struct {
	at   time.Time
	conn *Conn
}

func (a alarm) before(b alarm) bool {
	if order := a.at.Compare(b.at); order != 0 {
		return order < 0
	}
	return a.conn.serial < b.conn.serial
}

// NewSweeper returns one that needs no closing.
func NewSweeper() *Sweeper {
	s := &Sweeper{alarms: btree.NewBTreeGOptions(alarm.before, btree.Options{NoLocks: true})}
	s.timer = time.AfterFunc(math.MaxInt64, s.sweep)
	s.timer.Stop()
	return s
}

func (s *Sweeper) nextSerial() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened++
	return s.opened
}

// move is called under the stream's lock. The zero time is no alarm.
func (s *Sweeper) move(c *Conn, to time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alarms.Delete(alarm{c.alarmAt, c})
	c.alarmAt = to
	if to.IsZero() {
		return
	}
	s.alarms.Set(alarm{to, c})
	if first, _ := s.alarms.Min(); first.conn == c {
		s.timer.Reset(time.Until(to))
	}
}

func (s *Sweeper) sweep() {
	for c := s.nextDue(); c != nil; c = s.nextDue() {
		c.tick()
	}
}

// nextDue sets the timer if no stream is due yet.
func (s *Sweeper) nextDue() *Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, found := s.alarms.Min()
	if wait := time.Until(first.at); found && wait > 0 {
		s.timer.Reset(wait)
		return nil
	}
	return first.conn
}
