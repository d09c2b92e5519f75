// Package standin has the part of a supervisor that benchmarks and fault tests both need: a journal, here in memory,
// and an agent's connection to it. What an order does is left to them.
package standin

import (
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/scoria-sched/scoria/internal/agent"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/internal/sys/spare"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var spareReports spare.Slices[model.Report]

// Journal holds a host's runs until its agent forgets them. While an agent may be calling, use it under its lock.
type Journal struct {
	sync.Mutex
	Runs map[model.RunID]model.Report
	news *mailbox.Box[model.Report]
	// unflushed is kept for its room.
	unflushed []model.Report
}

// NewJournal returns an empty one.
func NewJournal() *Journal {
	return &Journal{Runs: map[model.RunID]model.Report{}, news: mailbox.New[model.Report]()}
}

// Reports returns those of all runs, in order.
func (j *Journal) Reports() []model.Report {
	return slices.SortedFunc(maps.Values(j.Runs), func(a, b model.Report) int { return a.Run.Compare(b.Run) })
}

// Record notes a run's new state. The agent hears of it by the next Flush.
func (j *Journal) Record(report model.Report) {
	j.Runs[report.Run] = report
	j.unflushed = append(j.unflushed, report)
}

// Flush wakes the agent.
func (j *Journal) Flush() {
	j.news.Put(j.unflushed...)
	j.unflushed = j.unflushed[:0]
}

// Attach returns a connection that takes the place of any earlier one. It calls execute under the lock.
func (j *Journal) Attach(id model.JournalID, execute func(model.Dispatch) error) agent.Executor {
	j.Lock()
	defer j.Unlock()
	j.news = mailbox.New[model.Report]()
	j.news.Spares = &spareReports
	return &connection{
		journal: j, id: id, execute: execute, news: j.news, first: new(j.Reports()), closed: make(chan struct{}),
	}
}

type connection struct {
	journal *Journal
	id      model.JournalID
	execute func(model.Dispatch) error
	news    *mailbox.Box[model.Report]
	first   *[]model.Report // nil once they have been told
	lent    []model.Report  // the last news
	closed  chan struct{}
}

func (c *connection) Journal() model.JournalID { return c.id }

func (c *connection) News() (model.Update, error) {
	if first := c.first; first != nil {
		c.first = nil
		return model.Update{Reports: *first}, nil
	}
	spareReports.Put(c.lent)
	c.lent = nil
	for {
		select {
		case <-c.news.Ready():
			c.lent = c.news.Take()
			if len(c.lent) > 0 {
				return model.Update{Reports: c.lent}, nil
			}
		case <-c.closed:
			return model.Update{}, net.ErrClosed
		}
	}
}

func (c *connection) Execute(d model.Dispatch) error {
	c.journal.Lock()
	defer c.journal.Unlock()
	return c.execute(d)
}

func (c *connection) Forget(runs []model.RunID) error {
	c.journal.Lock()
	defer c.journal.Unlock()
	for _, run := range runs {
		delete(c.journal.Runs, run)
	}
	return nil
}

func (c *connection) Close() error {
	close(c.closed)
	return nil
}
