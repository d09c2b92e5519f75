package throttle

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
)

const (
	// A user with several paced requests present works on one at a time, and rests this
	// many times as long as that took. So a flood gets a quarter of one CPU.
	restFactor   = 3
	shortestRest = 5 * time.Millisecond

	// MaxWaits is the size of the ration.Pool of requests that wait. One counts once more for each bytesPerWait.
	MaxWaits     = 3072
	bytesPerWait = 2 << 10

	// LargeRoom is for all large changes together, and as much for queries. The largest leaves room for another.
	LargeRoom = 84 << 20
)

var errGivenUp = api.Errorf(api.Unavailable, "The request was given up before its turn")

type turnKey struct{}

// turn is what one request holds. One goroutine at a time uses it.
type turn struct {
	lane    *Lane
	request Request
	begun   bool
	// since is when it last began to work, if it is paced.
	since time.Time
	// waits is what it has of the pool of those.
	waits int
	// leaveLarge is set while it has room for a large request.
	leaveLarge func()
}

func turnOf(ctx context.Context) *turn {
	t, _ := ctx.Value(turnKey{}).(*turn)
	return t
}

func (t *turn) begin(ctx context.Context) error {
	select {
	case t.lane.begun <- struct{}{}:
	case <-ctx.Done():
		return errGivenUp
	}
	t.begun = true
	t.resume()
	return nil
}

// stepAside undoes begin.
func (t *turn) stepAside() {
	t.shrink()
	if t.begun {
		t.pause()
		t.begun = false
		<-t.lane.begun
	}
}

func (t *turn) end() {
	t.stepAside()
	if t.waits > 0 {
		t.lane.throttle.waits.Return(t.lane.user, t.waits)
	}
}

func (t *turn) isPaced() bool { return t != nil && t.begun && t.lane.rules.paced }

func (t *turn) resume() {
	if !t.isPaced() {
		return
	}
	l := t.lane
	l.working <- struct{}{}
	if l.owed >= shortestRest {
		time.Sleep(l.owed)
		l.owed = 0
	}
	t.since = time.Now()
}

func (t *turn) pause() {
	if !t.isPaced() {
		return
	}
	l := t.lane
	if l.present.Load() > 1 {
		l.owed += restFactor * time.Since(t.since)
	}
	<-l.working
}

func (t *turn) shrink() {
	if t != nil && t.leaveLarge != nil {
		t.leaveLarge()
		t.leaveLarge = nil
	}
}

// Yield lets the caller's other queries go on while this one waits for a moment.
func Yield(ctx context.Context, wait func()) {
	t := turnOf(ctx)
	t.pause()
	defer t.resume()
	wait()
}

// Wait is Yield for a wait that may take days: the request leaves its lane meanwhile, and then takes its turn again.
// If too many wait already it returns an error at once, and the client asks again later.
func Wait(ctx context.Context, wait func()) error {
	t := turnOf(ctx)
	if t == nil {
		wait()
		return nil
	}
	if t.waits == 0 {
		waits := 1 + int(t.request.Bytes/bytesPerWait)
		if t.request.NoWait || !t.lane.throttle.waits.Take(t.lane.user, waits) {
			return busy("it is not yet so, and there is no room to wait; ask again later")
		}
		t.waits = waits
	}
	t.stepAside()
	t.lane.present.Add(-1)
	wait()
	t.lane.present.Add(1)
	return t.begin(ctx)
}

// Enlarge waits until the request may take up that much of LargeRoom, which it has until it ends, waits or calls
// Shrink. Each lane has one large request at a time, so users take turns.
func Enlarge(ctx context.Context, bytes int64) (err error) {
	t := turnOf(ctx)
	if t == nil || t.leaveLarge != nil {
		return nil
	}
	l := t.lane
	room := l.throttle.largeChanges
	if l.rules.paced {
		room = l.throttle.largeQueries
	}
	Yield(ctx, func() {
		select {
		case l.large <- struct{}{}:
		case <-ctx.Done():
			err = errGivenUp
			return
		}
		if room.Acquire(ctx, bytes) != nil {
			<-l.large
			err = errGivenUp
			return
		}
		t.leaveLarge = func() {
			room.Release(bytes)
			<-l.large
		}
	})
	return err
}

// Shrink undoes any Enlarge.
func Shrink(ctx context.Context) { turnOf(ctx).shrink() }

// Charge counts against a query the work that another goroutine has done for it.
func Charge(ctx context.Context, worked time.Duration) {
	if t := turnOf(ctx); t.isPaced() {
		t.since = t.since.Add(-worked)
	}
}

// Together asks the service several things at once, as one wait of the caller's.
func Together(ctx context.Context, questions ...func(context.Context) error) (err error) {
	Yield(ctx, func() {
		group, ctx := errgroup.WithContext(context.WithValue(ctx, turnKey{}, nil))
		for _, ask := range questions {
			group.Go(func() error { return ask(ctx) })
		}
		err = group.Wait()
	})
	return err
}
