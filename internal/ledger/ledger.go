// Package ledger works out every figure of usage, from outcomes and their charges. It reads no store and no clock.
//
// An outcome counts in a period in these ways, each of which adds up exactly over groups and over adjoining periods:
//
//   - What it was allocated counts for the time inside. Its CPU time is taken as spread evenly over the time it ran.
//   - Its job counts as started where its first run began.
//   - Its run, its job and that job's wait count where they ended. A job that never ran is counted apart, and has
//     no wait.
package ledger

import (
	"math"
	"math/bits"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Period has its beginning, and not its end.
type Period struct{ Since, Until model.Time }

// Always has every time.
var Always = Period{Until: math.MaxInt64}

// Has reports whether a time is in it.
func (p Period) Has(t model.Time) bool { return t >= p.Since && t < p.Until }

// Meets reports whether an outcome may count for anything in it.
func (p Period) Meets(o *model.Outcome) bool {
	from, to := o.Extent()
	return from < p.Until && to >= p.Since
}

// before returns how much of a time that begins then lies before the period's two ends.
func (p Period) before(begin model.Time, length time.Duration) (since, until time.Duration) {
	return min(max(0, p.Since.Sub(begin)), length), min(max(0, p.Until.Sub(begin)), length)
}

// integral is a sum of amounts times nanoseconds. It is exact, so that no figure depends on the order of the outcomes.
type integral struct{ high, low uint64 }

func (i *integral) add(amount model.Amount, d time.Duration) {
	high, low := bits.Mul64(uint64(max(0, amount)), uint64(max(0, d)))
	i.merge(integral{high, low})
}

func (i *integral) merge(other integral) {
	var carry uint64
	i.low, carry = bits.Add64(i.low, other.low, 0)
	i.high += other.high + carry
}

// hours is in whole units.
func (i integral) hours() float64 {
	return (math.Ldexp(float64(i.high), 64) + float64(i.low)) / (float64(model.One) * float64(time.Hour))
}

// per returns the sum over a count, as a time.
func (i integral) per(count int) time.Duration {
	if count == 0 {
		return 0
	}
	quotient, _ := bits.Div64(i.high, i.low, uint64(count)*uint64(model.One))
	return time.Duration(quotient)
}

// share returns part over whole of d, rounded down. The part must not be more than the whole.
func share(d, part, whole time.Duration) time.Duration {
	high, low := bits.Mul64(uint64(max(0, d)), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return time.Duration(quotient)
}
