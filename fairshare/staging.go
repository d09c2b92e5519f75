package fairshare

import "time"

// A job is staged while others still hold the slot that it will take, and whose that will be is not known. So an
// account that has rivals is given no more than will soon replace its own jobs, and grows only by turns for free slots.
const (
	// stagingHorizon is what counts as soon.
	stagingHorizon = 2 * time.Second
	// mostStaged, a part of the account's slots, bounds what it gains if its next jobs turn out to be long.
	mostStaged = 1.0 / 3
)

// MayStage reports whether the account may have one more slot staged.
func (a *Account) MayStage(now time.Time) bool {
	if !a.hasRivals() {
		return true
	}
	if a.runTimes.usual() == 0 {
		return false
	}
	part := min(mostStaged, stagingHorizon.Seconds()/a.jobLength(now))
	return float64(a.usage.reserved+1) <= part*float64(a.usage.slots)
}

// hasRivals reports whether, beside an account that has work waiting, any other in the tree has.
func (a *Account) hasRivals() bool {
	for n := a; n.parent != nil; n = n.parent {
		if n.parent.seat.waiting.HasSeveral() {
			return true
		}
	}
	return false
}

// Stage is Hold for a job that has had its turn and has yet to start. It leaves no past: the shorter an account's jobs,
// the more of them are staged, and that must not cost it its share.
func (a *Account) Stage(holdings []Holding, sign int64) {
	for n := a; n.parent != nil; n = n.parent {
		n.meter.Stage(holdings, sign)
		n.unsettle(holdings)
	}
}
