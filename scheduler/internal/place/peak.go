package place

import (
	"cmp"
	"math"
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// NotReservedInAdvance returns the slots of a host that no reservation has at any time when a new one would be active.
// Maintenance may overlap anything, and is left out.
func (hc *HostCache) NotReservedInAdvance(h *Host, r *model.Reservation) int32 {
	slots := func(b *advanceSlots) model.Amount { return model.Amount(b.slots) }
	most := hc.mostReserved(h, model.Period{Begin: r.Begin, End: r.End}, r.Window, slots)
	return int32(max(0, model.Amount(h.Capacity)-most))
}

// mostReserved returns the most that a host's reservations for users weigh together at any moment of a period, and of
// a window unless that is nil. Those that recur go by the clock on the wall alone, so one week of them stands for all,
// and the cost does not grow with the period.
func (hc *HostCache) mostReserved(
	h *Host, during model.Period, within *model.Window, weigh func(*advanceSlots) model.Amount,
) (most model.Amount) {
	var once []step[model.Time]
	var weekly []step[int]
	for _, b := range h.inAdvance {
		if b.System || during.End != 0 && b.occurrence.Begin >= during.End || b.End != 0 && b.End <= during.Begin {
			continue
		}
		weight := weigh(b)
		if len(h.inAdvance) == 1 && within == nil && during.Begin == hc.now {
			return weight // the usual case, which trials ask for often
		}
		if b.Window == nil {
			once = append(once, step[model.Time]{b.Begin, weight}, step[model.Time]{cmp.Or(b.End, never), -weight})
			continue
		}
		for span := range b.Window.WeekSpans {
			weekly = append(weekly, step[int]{span.From, weight}, step[int]{span.To, -weight})
		}
	}
	week := weekOf(weekly, within)
	heaviest := heaviestIn(week, model.WholeWeek)
	for _, l := range levels(once, during.Begin, cmp.Or(during.End, never)) {
		if l.weight+heaviest <= most {
			continue
		}
		period := model.Period{Begin: l.from, End: l.to}
		for span := range period.WeekSpans(hc.zone) {
			if recurring := heaviestIn(week, span); recurring >= 0 {
				most = max(most, l.weight+recurring)
			}
		}
	}
	return most
}

// never is later than any time.
const never = model.Time(math.MaxInt64)

// step is a change of weight, at a time or at a minute of the week.
type step[T cmp.Ordered] struct {
	at T
	by model.Amount
}

// level is a stretch in which the weight does not change.
type level[T cmp.Ordered] struct {
	from, to T
	weight   model.Amount
}

// levels adds up steps, and returns all that lies between two points, in order.
func levels[T cmp.Ordered](steps []step[T], from, to T) (all []level[T]) {
	slices.SortFunc(steps, func(a, b step[T]) int { return cmp.Compare(a.at, b.at) })
	var weight model.Amount
	for _, s := range steps {
		if s.at >= to {
			break
		}
		if s.at > from {
			all = append(all, level[T]{from, s.at, weight})
			from = s.at
		}
		weight += s.by
	}
	return append(all, level[T]{from, to, weight})
}

// weekOf returns the levels of the whole week, or only those within a window.
func weekOf(steps []step[int], within *model.Window) (week []level[int]) {
	if within == nil {
		return levels(steps, model.WholeWeek.From, model.WholeWeek.To)
	}
	for span := range within.WeekSpans {
		week = append(week, levels(steps, span.From, span.To)...)
	}
	return week
}

// heaviestIn returns -1 if no level overlaps the span.
func heaviestIn(week []level[int], span model.WeekSpan) model.Amount {
	most := model.Amount(-1)
	for _, l := range week {
		if span.Overlaps(model.WeekSpan{From: l.from, To: l.to}) {
			most = max(most, l.weight)
		}
	}
	return most
}
