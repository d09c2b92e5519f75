package agent

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// gate keeps staged runs from the executor until there are slots for them. They are in no journal meanwhile, and so go
// with their session.
type gate struct {
	// execute is called under the lock, which keeps orders in their order.
	execute func(model.Dispatch) error
	// handBack is told of the runs that will not start.
	handBack func([]model.Report)

	mu      sync.Mutex
	begun   occupancy
	waiting []stagedRun
	alarm   *time.Timer
	pace    pace
	// released is kept for its room.
	released []model.Order
}

type stagedRun struct {
	order model.Order
	blobs map[model.Digest][]byte
	until time.Time
}

func newGate(execute func(model.Dispatch) error, handBack func([]model.Report)) *gate {
	g := &gate{execute: execute, handBack: handBack}
	g.alarm = time.AfterFunc(math.MaxInt64, g.expire)
	return g
}

// close starts and hands back no more.
func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.alarm.Stop()
	g.waiting = nil
}

// open takes in the runs of the journal. The master's first orders say how many slots each has.
func (g *gate) open(reports []model.Report) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	for i := range reports {
		if !reports[i].Ended() {
			g.begun.count(reports[i].Run, 1, now)
		}
	}
}

// obey passes on all of a dispatch that need not wait.
func (g *gate) obey(d model.Dispatch) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	wasEmpty := len(g.waiting) == 0
	d.Orders = slices.DeleteFunc(d.Orders, func(order model.Order) bool { return g.intercept(&order, d.Blobs, now) })
	if wasEmpty && len(g.waiting) > 0 {
		g.alarm.Reset(model.StagedPatience)
	}
	if d.Settings != nil || len(d.Orders) > 0 {
		if err := g.execute(d); err != nil {
			return err
		}
	}
	return g.release()
}

// intercept reports whether an order is not for the executor.
func (g *gate) intercept(order *model.Order, blobs map[model.Digest][]byte, now time.Time) bool {
	isBegun := order.Kind != model.OrderStart && g.begun.has(order.Run)
	switch {
	case order.Kind == model.OrderStart && order.SlotLimit > 0:
		g.waiting = append(g.waiting, stagedRun{*order, blobs, now.Add(model.StagedPatience)})
		return true
	case order.Kind == model.OrderStart, isBegun && order.Slots > 0:
		g.begun.count(order.Run, order.OwnSlots(), now)
		return false
	case order.Kind == model.OrderRecall:
		g.drop(func(stagedRun) bool { return true })
		return true
	}
	return !isBegun && g.drop(func(r stagedRun) bool { return r.order.Run == order.Run })
}

// drop hands back the waiting runs that are chosen, and reports whether there were any.
func (g *gate) drop(chosen func(stagedRun) bool) bool {
	var reports []model.Report
	exit := model.Exit{At: model.TimeOf(time.Now()), Code: model.NoExitCode, Reason: model.HandedBack}
	for _, r := range g.waiting {
		if chosen(r) {
			reports = append(reports, model.Report{Run: r.order.Run, Exit: exit})
		}
	}
	if len(reports) > 0 {
		g.waiting = slices.DeleteFunc(g.waiting, chosen)
		g.handBack(reports)
	}
	return len(reports) > 0
}

func (g *gate) expire() {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.dropOverdue(now)
	if len(g.waiting) > 0 {
		g.alarm.Reset(g.waiting[0].until.Sub(now))
	}
}

func (g *gate) dropOverdue(now time.Time) {
	if len(g.waiting) > 0 && !g.waiting[0].until.After(now) {
		g.drop(func(r stagedRun) bool { return !r.until.After(now) })
		g.pace = pace{} // it was wrong
	}
}

// observe takes in the executor's reports, and starts what there is now room for. IsStocked says that enough runs
// still wait, so that the master need not hear of these ends soon.
func (g *gate) observe(reports []model.Report) (isStocked bool, _ error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := g.begun.slots
	ends := 0
	var ran time.Duration
	for i := range reports {
		if r := &reports[i]; r.Ended() {
			g.begun.remove(r.Run)
			if r.Launch.At != 0 {
				ends++
				ran += r.Exit.At.Sub(r.Launch.At)
			}
		}
	}
	if g.begun.slots == before {
		return false, nil
	}
	now := time.Now()
	g.pace.observe(now, ends, ran, before)
	err := g.release()
	return len(g.waiting) > 0 && 2*int32(len(g.waiting)) >= g.pace.successors(now, &g.begun), err
}

// release starts the first runs that wait, as far as there are slots.
func (g *gate) release() error {
	now := time.Now()
	g.dropOverdue(now) // after a pause of the whole host, the alarm may not be the first to wake
	d := model.Dispatch{Orders: g.released[:0]}
	for _, r := range g.waiting {
		if g.begun.slots+r.order.Slots > r.order.SlotLimit {
			break
		}
		g.begun.count(r.order.Run, r.order.Slots, now)
		d.Add(r.order, r.blobs)
	}
	if len(d.Orders) == 0 {
		return nil
	}
	g.waiting = slices.Delete(g.waiting, 0, len(d.Orders))
	g.released = d.Orders
	defer clear(d.Orders)
	return g.execute(d)
}

// successors returns how many staged runs the host could use.
func (g *gate) successors() int32 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.pace.successors(time.Now(), &g.begun)
}
