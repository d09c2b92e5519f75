package agent

import (
	"math"
	"time"
)

const (
	// lead is how far ahead a host asks for successors. At an ordinary pace that comes to none.
	lead = 750 * time.Millisecond
	// paceMemory is about how long an end counts.
	paceMemory = 2 * time.Second
	// One alone would save no message.
	fewestSuccessors = 2
)

// pace follows how quickly a host's runs end.
type pace struct {
	at time.Time
	// ends is about how many there were in the paceMemory before at, and ran for how many seconds those had run.
	ends, ran float64
	// slots were in use before the last of them.
	slots int32
}

func (p *pace) observe(now time.Time, ends int, ran time.Duration, slots int32) {
	kept := p.keptAt(now)
	*p = pace{at: now, ends: p.ends*kept + float64(ends), ran: p.ran*kept + max(0, ran).Seconds(), slots: slots}
}

func (p *pace) keptAt(now time.Time) float64 {
	return math.Exp(-float64(now.Sub(p.at)) / float64(paceMemory))
}

// successors returns how many runs are likely to end within the lead.
// Long ones that have ended together say little of that. So it is no more than their length would keep up, nor than
// there are runs old enough.
func (p *pace) successors(now time.Time, begun *occupancy) int32 {
	perSecond := p.ends * p.keptAt(now) / paceMemory.Seconds()
	if p.ran > 0 {
		perSecond = min(perSecond, float64(p.slots)*p.ends/p.ran)
	}
	count := int32(perSecond * lead.Seconds())
	if count < fewestSuccessors {
		return 0
	}
	if usual := time.Duration(p.ran / p.ends * float64(time.Second)); usual > lead {
		count = min(count, int32(begun.startedBefore(now.Add(lead-usual))))
	}
	if count < fewestSuccessors {
		return 0
	}
	return count
}
