package appender

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"
)

const (
	// leftToShells is how many of a burst's reports are declined. An appender costs about as much as their shells.
	leftToShells = 8
	// linger is the longest gap between reports that are in quick succession.
	linger = 2 * time.Second
)

// ErrDeclined says that nothing has been written, and nothing will be.
var ErrDeclined = errors.New("the appender has declined")

// Pool has the appenders of a host's users. Its zero value is ready, and it is safe for concurrent use.
type Pool struct {
	mu     sync.Mutex
	bursts map[identity]*burst
}

// identity is a user, with all of their groups.
type identity string

// burst is a user's reports in quick succession. The pool's lock guards it.
type burst struct {
	identity identity
	// client starts the process when it is first called.
	client          func() (*client, error)
	reports, active int
	// expiry runs while no report is active.
	expiry *time.Timer
}

// Append writes a report as a user, or with nil as this process's own.
func (p *Pool) Append(user *syscall.Credential, report Report, timeout time.Duration) error {
	b, isLong := p.join(user)
	defer p.leave(b)
	if !isLong {
		return ErrDeclined
	}
	c, err := b.client()
	if err != nil {
		return ErrDeclined // the user may not be allowed to run this program
	}
	fit, err := c.append(report, timeout)
	if !fit {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.retire(b)
	}
	return err
}

// join reports whether the burst is long enough for a process.
func (p *Pool) join(user *syscall.Credential) (_ *burst, isLong bool) {
	id := identity(fmt.Sprint(user))
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.bursts[id]
	if b == nil {
		b = &burst{identity: id, client: sync.OnceValues(func() (*client, error) { return start(user) })}
		b.expiry = time.AfterFunc(linger, func() { p.expire(b) })
		if p.bursts == nil {
			p.bursts = map[identity]*burst{}
		}
		p.bursts[id] = b
	}
	b.expiry.Stop()
	b.reports++
	b.active++
	return b, b.reports > leftToShells
}

func (p *Pool) leave(b *burst) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b.active--
	switch {
	case b.active > 0:
	case p.bursts[b.identity] == b:
		b.expiry.Reset(linger)
	default:
		p.end(b)
	}
}

// retire has later reports begin another burst. Those that are active go on.
func (p *Pool) retire(b *burst) {
	if p.bursts[b.identity] == b {
		delete(p.bursts, b.identity)
	}
}

func (p *Pool) expire(b *burst) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.active == 0 { // or one has joined just now
		p.end(b)
	}
}

// Close ends the processes, which unless they are stopped would end along with this one. No report may be active.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range p.bursts {
		p.end(b)
	}
}

func (p *Pool) end(b *burst) {
	p.retire(b)
	b.expiry.Stop()
	if b.reports <= leftToShells {
		return
	}
	if c, err := b.client(); err == nil {
		c.stop()
	}
}
