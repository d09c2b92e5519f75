// Package throttle keeps one user's requests from slowing the master, using up its memory, or holding up anybody else.
// It owns each user's rates, the order of their requests, and the room for those that are large or that wait.
package throttle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/ration"
)

// Kind sorts requests. Each kind has lanes of its own, so a user who floods the master with one can still use the rest.
type Kind uint8

// The kinds.
const (
	Query Kind = iota + 1
	// A Lookup is a Listing of jobs that are named.
	Listing
	Lookup
	Page
	Metrics
	// Probe is a health check.
	Probe
	Change
	// Control kills or signals jobs.
	Control
	// Waiting is a request that calls Wait.
	Waiting
	// Stream follows events, and Channel leads to a job.
	Stream
	Channel
)

// rules say how many requests a lane may have begun, and how many with those that wait for their turn.
// Paced ones share one CPU.
type rules struct {
	begun, present int
	paced          bool
}

func (k Kind) rules() rules {
	switch k {
	case Change, Control:
		return rules{begun: 16, present: 1024}
	case Stream:
		return rules{begun: 64, present: 64, paced: true}
	case Channel:
		return rules{begun: 8192, present: 8192}
	default:
		return rules{begun: 16, present: 256, paced: true}
	}
}

// ErrBusy marks a refusal that ends as soon as other requests do.
var ErrBusy = errors.New("")

func busy(format string, args ...any) error {
	return fmt.Errorf("%w%w", api.Errorf(api.TooManyRequests, "Too many requests: "+format, args...), ErrBusy)
}

// Throttle has a Lane for each Key.
type Throttle struct {
	waits *ration.Pool
	// Queries have room of their own, since their readers may take long.
	largeQueries, largeChanges *semaphore.Weighted

	mu    sync.Mutex
	lanes map[Key]*Lane
}

// New returns one that has seen no request.
func New() *Throttle {
	return &Throttle{
		waits: ration.NewPool(MaxWaits), lanes: map[Key]*Lane{},
		largeQueries: semaphore.NewWeighted(LargeRoom), largeChanges: semaphore.NewWeighted(LargeRoom),
	}
}

// Key names a lane.
type Key struct {
	User string
	Kind Kind
	// Stranger keeps those who have no token from crowding out the rest.
	Stranger bool
}

// Lane limits the requests of one Key.
type Lane struct {
	throttle *Throttle
	user     string
	rules    rules
	limiter  *rate.Limiter
	// present leaves out those that are in Wait, and users does not.
	present, users atomic.Int32
	// Unlike a mutex, a channel serves those who wait in order.
	begun, large chan struct{}
	// working is held by the request that is using a CPU, and guards owed.
	working chan struct{}
	owed    time.Duration
}

// Enter counts a request against its user's rate, which may be saved up for a second.
func (t *Throttle) Enter(key Key, perSecond int) (*Lane, error) {
	const maxIdleLanes = 10_000
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lanes[key]
	if l == nil || l.limiter.Burst() != perSecond {
		if len(t.lanes) >= maxIdleLanes {
			maps.DeleteFunc(t.lanes, func(_ Key, l *Lane) bool { return l.users.Load() == 0 })
		}
		rules := key.Kind.rules()
		l = &Lane{
			throttle: t, user: key.User, rules: rules, limiter: rate.NewLimiter(rate.Limit(perSecond), perSecond),
			begun: make(chan struct{}, rules.begun), large: make(chan struct{}, 1), working: make(chan struct{}, 1),
		}
		t.lanes[key] = l
	}
	if !l.limiter.Allow() {
		return nil, api.Errorf(api.TooManyRequests, "Too many requests: MAX_USER_REQUEST_RATE is %d a second",
			perSecond)
	}
	return l, nil
}

// Request is what the throttle must know of one beforehand.
type Request struct {
	// Bytes is its size, and NoWait has Wait refuse it.
	Bytes  int64
	NoWait bool
}

// Do calls do once the request may begin, with a context for this package's functions.
func (l *Lane) Do(ctx context.Context, request Request, do func(context.Context) error) error {
	l.users.Add(1)
	defer l.users.Add(-1)
	defer l.present.Add(-1)
	if int(l.present.Add(1)) > l.rules.present {
		return busy("one user may have %d of this kind under way", l.rules.present)
	}
	t := &turn{lane: l, request: request}
	defer t.end()
	if err := t.begin(ctx); err != nil {
		return err
	}
	return do(context.WithValue(ctx, turnKey{}, t))
}
