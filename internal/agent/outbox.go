package agent

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Messages, not jobs, are what a master's time goes on, so reports wait for company.
//
// An end frees a slot. It waits holdPerRun for each other run that might end with it, which on an
// idle host is not at all. Until there are enough for a message it may wait holdFactor times as long,
// but no more than a small part of the time that it ran: that bounds the loss of utilisation.
//
// Little hangs on any other report, so on a busy host it waits long enough to go with an end.
const (
	holdPerRun, maxEndHold                = 50 * time.Microsecond, 10 * time.Millisecond
	enoughEnds, holdFactor, partOfRunTime = 8, 8, 256
	newsHold, newsHoldPerRun, maxNewsHold = 150 * time.Millisecond, 10 * time.Millisecond, time.Second
)

// outbox sends a session's updates, and knows which results the master has yet
// to make durable.
type outbox struct {
	send func(model.Update)

	// sending keeps updates in order. It is taken before mu, and held while a
	// slow master holds up send.
	sending sync.Mutex

	mu    sync.Mutex
	next  model.Update
	timer *time.Timer
	due   time.Time // zero if nothing waits
	// runs is about how many the host has, and ends how many of them have ended in next.
	runs, ends int
	// unrecorded has the ended runs of each update that is not yet durable, and
	// recorded counts the updates before those.
	unrecorded [][]model.RunID
	recorded   uint64
}

// open sends a session's first update.
func (o *outbox) open(first model.Update) {
	o.mu.Lock()
	o.next = first
	o.runs += len(first.Reports)
	o.mu.Unlock()
	o.flush()
}

// expect notes that runs are about to start.
func (o *outbox) expect(orders []model.Order) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range orders {
		if orders[i].Kind == model.OrderStart {
			o.runs++
		}
	}
}

// add may keep the reports, and does not change them.
func (o *outbox) add(news model.Update) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.next.Reports) == 0 {
		o.next.Reports = slices.Clip(news.Reports)
	} else {
		o.next.Reports = append(o.next.Reports, news.Reports...)
	}
	o.next.Load = cmp.Or(news.Load, o.next.Load)
	o.next.Health = cmp.Or(news.Health, o.next.Health)
	ends := o.ends
	briefest := time.Duration(math.MaxInt64)
	for i := range news.Reports {
		if r := &news.Reports[i]; r.Ended() {
			o.ends++
			briefest = min(briefest, r.Exit.At.Sub(cmp.Or(r.Launch.At, r.Exit.At)))
		}
	}
	switch hold := min(time.Duration(o.runs-1)*holdPerRun, maxEndHold); {
	case news.Health != nil:
		o.sendWithin(0)
	case o.ends == ends:
		o.sendWithin(min(newsHold+time.Duration(o.runs)*newsHoldPerRun, maxNewsHold))
	case o.ends < enoughEnds:
		o.sendWithin(max(hold, min(hold*holdFactor, briefest/partOfRunTime)))
	default:
		o.sendWithin(hold)
	}
}

func (o *outbox) sendWithin(hold time.Duration) {
	due := time.Now().Add(hold)
	switch {
	case o.timer == nil:
		o.due = due
		o.timer = time.AfterFunc(hold, o.flush)
	case o.due.IsZero() || due.Before(o.due):
		o.due = due
		o.timer.Reset(hold)
	}
}

func (o *outbox) flush() {
	o.sending.Lock()
	defer o.sending.Unlock()
	o.mu.Lock()
	update := o.next
	o.next = model.Update{}
	o.due = time.Time{}
	ended := make([]model.RunID, 0, o.ends)
	o.ends = 0
	if update.Host == nil && len(update.Reports) == 0 && update.Load == nil && update.Health == nil {
		o.mu.Unlock()
		return
	}
	for i := range update.Reports {
		if update.Reports[i].Ended() {
			ended = append(ended, update.Reports[i].Run)
		}
	}
	o.runs -= len(ended)
	o.unrecorded = append(o.unrecorded, ended)
	o.mu.Unlock()
	o.send(update)
}

// takeRecorded returns the ended runs in the updates up to the count-th.
func (o *outbox) takeRecorded(count uint64) (runs []model.RunID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for ; o.recorded < count && len(o.unrecorded) > 0; o.recorded++ {
		runs = append(runs, o.unrecorded[0]...)
		o.unrecorded = o.unrecorded[1:]
	}
	return runs
}
