package fairshare

import (
	"cmp"
	"iter"
	"math"
	"time"
)

// Resource names something that accounts hold.
type Resource string

// Slots is the one that all work needs.
const Slots Resource = "slots"

// Holding is an amount of a resource, in any unit that is whole and always the same.
type Holding struct {
	Resource Resource
	Amount   int64
}

// AddHolding adds an amount to a list that has each resource once.
func AddHolding(holdings []Holding, resource Resource, amount int64) []Holding {
	for i := range holdings {
		if holdings[i].Resource == resource {
			holdings[i].Amount += amount
			return holdings
		}
	}
	return append(holdings, Holding{resource, amount})
}

// Meter adds up what is held over time, and lets that fade. Its zero value is ready for use.
type Meter struct {
	// History is the time in which the past fades to a tenth. With zero it does not fade.
	History time.Duration
	at      time.Time
	gauges  []gauge
}

// gauge is a Meter's account of one resource.
type gauge struct {
	resource Resource
	// promised is what is being collected for work that has yet to start, and last what the latest start took.
	held, promised, last int64
	// staged is what work will hold that has had its turn, and waits on a host for room.
	staged int64
	// next is what the first waiting job would take, or zero if that is not known.
	next int64
	// past is the amount times the seconds that it was held for, faded.
	past float64
}

// fade returns what is left of the past after a while, and how many faded seconds that while adds.
func fade(elapsed, history time.Duration) (left, seconds float64) {
	if history == 0 {
		return 1, elapsed.Seconds()
	}
	meanLife := history.Seconds() / math.Ln10
	gone := -math.Expm1(-elapsed.Seconds() / meanLife)
	return 1 - gone, gone * meanLife
}

func (m *Meter) advance(now time.Time) {
	if !now.After(m.at) {
		return
	}
	left, seconds := fade(now.Sub(m.at), m.History)
	for i := range m.gauges {
		g := &m.gauges[i]
		g.past = g.past*left + float64(g.held)*seconds
	}
	m.at = now
}

func (m *Meter) find(resource Resource) *gauge {
	for i := range m.gauges {
		if m.gauges[i].resource == resource {
			return &m.gauges[i]
		}
	}
	return nil
}

func (m *Meter) ensure(resource Resource) *gauge {
	if g := m.find(resource); g != nil {
		return g
	}
	m.gauges = append(m.gauges, gauge{resource: resource})
	return &m.gauges[len(m.gauges)-1]
}

// read returns a gauge as it would stand now. It changes nothing, so that looking cannot alter a sum's rounding.
func (m *Meter) read(now time.Time, resource Resource) (g gauge) {
	if found := m.find(resource); found != nil {
		g = *found
	}
	if now.After(m.at) && (g.past != 0 || g.held != 0) {
		left, seconds := fade(now.Sub(m.at), m.History)
		g.past = g.past*left + float64(g.held)*seconds
	}
	return g
}

// Hold counts holdings from now on, or with -1 stops counting them.
func (m *Meter) Hold(now time.Time, holdings []Holding, sign int64) {
	m.advance(now)
	for _, h := range holdings {
		g := m.ensure(h.Resource)
		g.held += sign * h.Amount
		if sign > 0 {
			g.last = h.Amount
		}
	}
}

// Stage counts what is about to be held, or with -1 stops counting it. It leaves no past.
func (m *Meter) Stage(holdings []Holding, sign int64) {
	for _, h := range holdings {
		m.ensure(h.Resource).staged += sign * h.Amount
	}
}

func (m *Meter) held() (holdings []Holding) {
	for _, g := range m.gauges {
		if g.held > 0 {
			holdings = append(holdings, Holding{g.resource, g.held})
		}
	}
	return holdings
}

// Past yields each resource that has been held, with the amount times the seconds, faded until now.
func (m *Meter) Past(now time.Time) iter.Seq2[Resource, float64] {
	return func(yield func(Resource, float64) bool) {
		for _, g := range m.gauges {
			if !yield(g.resource, m.read(now, g.resource).past) {
				return
			}
		}
	}
}

// Recall adds what Past has yielded at that time.
func (m *Meter) Recall(at time.Time, resource Resource, past float64) {
	m.advance(at)
	m.ensure(resource).past += past
}

func (m *Meter) add(now time.Time, other *Meter) {
	m.advance(now)
	for _, g := range other.gauges {
		own := m.ensure(g.resource)
		own.held += g.held
		own.staged += g.staged
		own.last = max(own.last, g.last)
		own.past += other.read(now, g.resource).past
	}
}

// load is how much of the resource an account is taken to have, given the mean of what it has had.
//
// The mean alone would be exact, but would hand a newcomer the whole cluster, perhaps for jobs that outlast the
// history. What is held alone cannot share one licence. So the mean counts within a band around what is held. The band
// spans a factor of two, so that nobody falls below half of their share for their past. It reaches at least one job
// higher, which decides who gets what does not divide.
func (g gauge) load(mean float64) float64 {
	const (
		// What is held counts a little even within the band, or accounts would take whole turns at its edges.
		present = 0.1
		// An account that has given up one job of an exact share must come before those that hold theirs.
		almost = 0.99
	)
	held := float64(g.held) + float64(g.promised+g.staged)/2 // those have yet to start
	least := held / math.Sqrt2
	most := max(held*math.Sqrt2, held+almost*g.oneJob())
	return max(least, min(present*held+(1-present)*mean, most))
}

// oneJob goes by the latest, but one wide job in the past must not count against narrow ones.
func (g gauge) oneJob() float64 { return float64(min(g.last, cmp.Or(g.next, g.last))) }

// runTimes follows the faded seconds for which an account's latest jobs have run.
type runTimes struct{ sum, sumOfSquares float64 }

func (r *runTimes) add(seconds float64) {
	const kept = 0.9
	r.sum = kept*r.sum + seconds
	r.sumOfSquares = kept*r.sumOfSquares + seconds*seconds
}

// usual weighs each job by its length, as does a look at what is running.
func (r *runTimes) usual() float64 {
	if r.sum == 0 {
		return 0
	}
	return r.sumOfSquares / r.sum
}
