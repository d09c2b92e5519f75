package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// entry is what one outcome counts for in a period. It is worked out once, and added to any number of tallies.
type entry struct {
	counts
	hours
	// wait is set if counts has a job that ran.
	wait time.Duration
	// tariff is the position of its price, from 1, or zero if it has none.
	tariff int
}

type counts struct{ done, exited, neverStarted, started, runs int }

// hours has sizes in MB.
type hours struct {
	slots, suspended, cpu, memoryUsed, memoryIdle integral
	// held has each resource once.
	held []heldHours
}

type heldHours struct {
	resource model.ResourceName
	integral
}

func (h *hours) of(resource model.ResourceName) *integral {
	for i := range h.held {
		if h.held[i].resource == resource {
			return &h.held[i].integral
		}
	}
	h.held = append(h.held, heldHours{resource: resource})
	return &h.held[len(h.held)-1].integral
}

func (h *hours) merge(other *hours) {
	h.slots.merge(other.slots)
	h.suspended.merge(other.suspended)
	h.cpu.merge(other.cpu)
	h.memoryUsed.merge(other.memoryUsed)
	h.memoryIdle.merge(other.memoryIdle)
	for _, held := range other.held {
		h.of(held.resource).merge(held.integral)
	}
}

// read makes it the entry of an outcome, and reports whether that counts for anything.
func (e *entry) read(o *model.Outcome, p Period) bool {
	*e = entry{hours: hours{held: e.held[:0]}, wait: o.Charge.Wait}
	e.count(o, p)
	hasTime := e.measure(o, p)
	return hasTime || e.counts != counts{}
}

func (e *entry) count(o *model.Outcome, p Period) {
	c := &o.Charge
	if c.IsFirst && p.Has(c.Begin) {
		e.started = 1
	}
	if o.Sequel == model.Continued || !p.Has(o.Exit.At) {
		return
	}
	if o.Unstarted.Empty() {
		e.runs = 1
	}
	switch {
	case o.Sequel != model.Finished:
	case !c.HasRun:
		e.neverStarted = o.Unstarted.Len()
	case o.Exit.Succeeded():
		e.done = 1
	default:
		e.exited = 1
	}
}

func (e *entry) measure(o *model.Outcome, p Period) (some bool) {
	c := &o.Charge
	usage := &o.Run.Usage
	var ran, ranBeforeSince, ranBeforeUntil time.Duration
	at := c.Begin
	for _, s := range c.Stretches {
		since, until := p.before(at, s.Length)
		inside := until - since
		at = at.Add(s.Length)
		some = some || inside > 0
		if s.Suspended {
			e.suspended.add(model.Amount(s.Slots)*model.One, inside)
			continue
		}
		ran += s.Length
		ranBeforeSince += since
		ranBeforeUntil += until
		if inside > 0 {
			e.allocate(s, usage, inside)
		}
	}
	switch {
	case ran > 0:
		e.cpu.add(model.One, share(c.CPU, ranBeforeUntil, ran)-share(c.CPU, ranBeforeSince, ran))
	case c.CPU > 0 && p.Has(c.Begin):
		e.cpu.add(model.One, c.CPU)
		some = true
	}
	return some
}

func (e *entry) allocate(s model.Stretch, usage *model.Usage, d time.Duration) {
	e.slots.add(model.Amount(s.Slots)*model.One, d)
	for _, q := range s.Held {
		e.of(q.Resource).add(q.Amount, d)
	}
	e.memoryUsed.add(usage.AverageMemory.Amount(), d)
	if usage.MaxMemory != 0 {
		e.memoryIdle.add(s.Amount(model.Memory)-usage.MaxMemory.Amount(), d)
	}
}

// Tally adds up outcomes. Its zero value has none.
type Tally struct {
	counts
	// byTariff keeps apart what has different prices.
	byTariff []hours
	Waits    Waits
}

// Add takes in what an outcome counts for in a period, at no price.
func (t *Tally) Add(o *model.Outcome, p Period) {
	var e entry
	if e.read(o, p) {
		t.add(&e)
	}
}

func (t *Tally) add(e *entry) {
	t.done += e.done
	t.exited += e.exited
	t.neverStarted += e.neverStarted
	t.started += e.started
	t.runs += e.runs
	if e.done+e.exited > 0 {
		t.Waits.Add(e.wait)
	}
	for len(t.byTariff) <= e.tariff {
		t.byTariff = append(t.byTariff, hours{})
	}
	t.byTariff[e.tariff].merge(&e.hours)
}

const mbPerGB = 1024

// Consumption has no name and no cost.
func (t *Tally) Consumption() api.Consumption {
	var all hours
	for i := range t.byTariff {
		all.merge(&t.byTariff[i])
	}
	c := api.Consumption{
		Jobs: t.done + t.exited, Done: t.done, Exited: t.exited, NeverStarted: t.neverStarted,
		Started: t.started, Runs: t.runs,
		MeanWait: t.Waits.Mean(), MedianWait: t.Waits.Percentile(50), P90Wait: t.Waits.Percentile(90),
		P99Wait: t.Waits.Percentile(99), MaxWait: t.Waits.Max(),
		SlotHours: all.slots.hours(), SuspendedSlotHours: all.suspended.hours(), CPUHours: all.cpu.hours(),
		MemoryUsedHours: all.memoryUsed.hours() / mbPerGB, MemoryIdleHours: all.memoryIdle.hours() / mbPerGB,
	}
	for _, held := range all.held {
		switch held.resource {
		case model.GPUs:
			c.GPUHours = held.hours()
		case model.Memory:
			c.MemoryHours = held.hours() / mbPerGB
		default:
			if c.ResourceHours == nil {
				c.ResourceHours = map[string]float64{}
			}
			c.ResourceHours[string(held.resource)] = held.hours()
		}
	}
	return c
}

func (t *Tally) cost(prices []model.Price) (cost float64) {
	for tariff := 1; tariff < len(t.byTariff); tariff++ {
		perHour := prices[tariff-1].PerHour
		for _, resource := range slices.Sorted(maps.Keys(perHour)) {
			cost += perHour[resource] * t.byTariff[tariff].priced(resource)
		}
	}
	return cost
}

// priced returns the hours of a resource, in the unit that its price is for.
func (h *hours) priced(resource model.ResourceName) float64 {
	at := slices.IndexFunc(h.held, func(held heldHours) bool { return held.resource == resource })
	switch {
	case resource == model.Slots:
		return h.slots.hours()
	case resource == model.CPUTime:
		return h.cpu.hours()
	case at < 0:
		return 0
	case resource == model.Memory:
		return h.held[at].hours() / mbPerGB
	}
	return h.held[at].hours()
}
