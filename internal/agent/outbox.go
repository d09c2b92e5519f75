package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/spare"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/transport"
)

// Messages, not jobs, are what a master's time goes on, so reports wait for company.
//
// An end frees a slot. It waits holdPerRun for each other run that might end with it, which on an
// idle host is not at all. Until there are enough for a message it may wait holdFactor times as long,
// but no more than a small part of the time that it ran: that bounds the loss of utilisation.
//
// While the master has yet to answer the last ends, more would only queue there. So they wait for that answer, again
// within bounds, and messages grow just when a master falls behind.
//
// Where staged runs take the slots, none stands idle. Ends then wait until half of those are used up, within the same
// bounds and half of the lead.
//
// Little hangs on any other report, so on a busy host it waits long enough to go with an end.
// A load by itself then waits for the beat on which other hosts send theirs.
const (
	holdPerRun, maxEndHold                = 50 * time.Microsecond, 10 * time.Millisecond
	enoughEnds, holdFactor, partOfRunTime = 8, 8, 256
	answerFactor, answerPartOfRunTime     = 32, 16
	newsHold, newsHoldPerRun, maxNewsHold = 150 * time.Millisecond, 10 * time.Millisecond, time.Second
)

var spareReports spare.Slices[model.Report]

// outbox sends a session's updates, and knows which results the master has yet
// to make durable.
type outbox struct {
	// send does not keep the reports.
	send func(model.Update)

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
	// unanswered counts those runs. Once there are none, the next update goes by dueOnAnswer, unless that is zero.
	unanswered  int
	dueOnAnswer time.Time
	// isStocked says that enough staged runs wait.
	isStocked bool
}

func newOutbox(send func(model.Update)) *outbox {
	return &outbox{send: send, timer: time.NewTimer(math.MaxInt64)}
}

// open sends a session's first update.
func (o *outbox) open(first model.Update) {
	o.mu.Lock()
	o.next = first
	o.next.Reports = slices.Clone(first.Reports)
	o.runs += len(first.Reports)
	o.mu.Unlock()
	o.flush()
}

// run sends each later update when it is due, until ctx ends.
func (o *outbox) run(ctx context.Context) error {
	for {
		select {
		case <-o.timer.C:
			o.flush()
		case <-ctx.Done():
			return nil
		}
	}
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

// setStocked holds for the ends that are added next.
func (o *outbox) setStocked(isStocked bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.isStocked = isStocked
}

// add does not keep the reports.
func (o *outbox) add(news model.Update) {
	if isEmpty(news) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.next.Reports == nil {
		o.next.Reports = spareReports.Get(len(news.Reports))
	}
	o.next.Reports = append(o.next.Reports, news.Reports...)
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
	now := time.Now()
	newsDue := now.Add(min(newsHold+time.Duration(o.runs)*newsHoldPerRun, maxNewsHold))
	switch {
	case news.Health != nil:
		o.sendBy(now)
	case len(news.Reports) == 0:
		o.sendBy(transport.NextBeat(newsDue))
	case o.ends == ends:
		o.sendBy(newsDue)
	default:
		o.sendEnds(now, briefest)
	}
}

func isEmpty(u model.Update) bool {
	return u.Host == nil && len(u.Reports) == 0 && u.Load == nil && u.Health == nil
}

// sendEnds is for those of which the briefest has run for so long.
func (o *outbox) sendEnds(now time.Time, briefest time.Duration) {
	least := min(time.Duration(o.runs-1)*holdPerRun, maxEndHold)
	hold := least
	if o.ends < enoughEnds {
		hold = max(hold, min(least*holdFactor, briefest/partOfRunTime))
	}
	if o.isStocked {
		o.sendBy(now.Add(max(hold, min(lead/2, briefest/answerPartOfRunTime))))
		return
	}
	if o.unanswered > 0 {
		if due := now.Add(hold); o.dueOnAnswer.IsZero() || due.Before(o.dueOnAnswer) {
			o.dueOnAnswer = due
		}
		hold = max(hold, min(least*answerFactor, briefest/answerPartOfRunTime))
	}
	o.sendBy(now.Add(hold))
}

func (o *outbox) sendBy(due time.Time) {
	if o.due.IsZero() || due.Before(o.due) {
		o.due = due
		o.timer.Reset(time.Until(due))
	}
}

func (o *outbox) flush() {
	update, ended := o.take()
	if !isEmpty(update) {
		update.Reports = withoutOutdated(update.Reports, ended)
		o.send(update)
		spareReports.Put(update.Reports)
	}
}

// take returns the next update, and the runs that end in it, sorted.
func (o *outbox) take() (model.Update, []model.RunID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	update := o.next
	if isEmpty(update) {
		return update, nil
	}
	ended := make([]model.RunID, 0, o.ends)
	for i := range update.Reports {
		if update.Reports[i].Ended() {
			ended = append(ended, update.Reports[i].Run)
		}
	}
	slices.SortFunc(ended, model.RunID.Compare)
	o.next = model.Update{}
	o.due = time.Time{}
	o.dueOnAnswer = time.Time{}
	o.unanswered += len(ended)
	o.ends = 0
	o.runs -= len(ended)
	o.unrecorded = append(o.unrecorded, ended)
	return update, ended
}

// withoutOutdated drops the starts and samples of runs that have ended, since an end says all that they do.
func withoutOutdated(reports []model.Report, ended []model.RunID) []model.Report {
	if len(ended) == 0 || len(ended) == len(reports) {
		return reports
	}
	return slices.DeleteFunc(reports, func(r model.Report) bool {
		if r.Ended() {
			return false
		}
		_, hasEnded := slices.BinarySearchFunc(ended, r.Run, model.RunID.Compare)
		return hasEnded
	})
}

// takeRecorded returns the ended runs in the updates up to the count-th.
func (o *outbox) takeRecorded(count uint64) (runs []model.RunID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for ; o.recorded < count && len(o.unrecorded) > 0; o.recorded++ {
		runs = append(runs, o.unrecorded[0]...)
		o.unrecorded = o.unrecorded[1:]
	}
	o.unanswered -= len(runs)
	if o.unanswered == 0 && !o.dueOnAnswer.IsZero() {
		o.sendBy(o.dueOnAnswer)
	}
	return runs
}
