package fairness

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// tolerance is how many points a share may be from its due.
const tolerance = 2

// goal is what is due in a scenario.
type goal interface {
	due() string
	judge(*history) (got string, met bool)
}

type users []model.UserName

// bound says on which side of its due a share may lie.
type bound string

const (
	near   bound = ""   // within the tolerance
	atMost bound = "<=" // no more than the tolerance above
	// atLeast has no tolerance.
	atLeast bound = ">="
)

// share is the percentage that some users held, of what all held, from when the last stream began.
type share struct {
	of      model.ResourceName
	who     users
	bound   bound
	percent float64
	// among, if set, takes the place of all users.
	among users
}

func (g share) due() string { return fmt.Sprintf("%s%.1f%%", g.bound, g.percent) }

func (g share) judge(h *history) (string, bool) {
	got := 100 * h.meanHeld(g.of, g.who) / h.meanHeld(g.of, g.among)
	text := fmt.Sprintf("%.1f%%", got)
	switch g.bound {
	case atMost:
		return text, got <= g.percent+tolerance
	case atLeast:
		return text, got >= g.percent
	default:
		return text, math.Abs(got-g.percent) <= tolerance
	}
}

// busy is the least percentage of a resource that is to be in use, from when the last stream began.
type busy struct {
	of      model.ResourceName
	percent float64
}

func (g busy) due() string { return fmt.Sprintf("%s%.1f%%", atLeast, g.percent) }

func (g busy) judge(h *history) (string, bool) {
	got := 100 * h.meanHeld(g.of, nil) / float64(h.capacity(g.of))
	return fmt.Sprintf("%.1f%%", got), got >= g.percent
}

// startsInTime has each job of some users start by the end of all runs that it found when it was submitted.
// Those users must have had so little that it is their turn at once.
type startsInTime struct {
	who users
	// nextRoom has it start at the end of the first of those runs, and atOnce before that.
	nextRoom, atOnce bool
}

func (startsInTime) due() string { return "in time" }

func (g startsInTime) judge(h *history) (string, bool) {
	var worst time.Duration
	for _, j := range h.jobs {
		if !slices.Contains(g.who, j.user) {
			continue
		}
		if j.started == never {
			return "never", false
		}
		worst = max(worst, j.started-g.deadline(h, j))
	}
	if worst > 0 {
		return fmt.Sprintf("%.0f min late", math.Ceil(worst.Minutes())), false
	}
	return "in time", true
}

func (g startsInTime) deadline(h *history, j *job) time.Duration {
	var ends []time.Duration
	for _, r := range h.runs {
		if r.since < j.submitted && j.submitted <= r.until {
			ends = append(ends, r.until)
		}
	}
	switch {
	case len(ends) == 0 || g.atOnce:
		return j.submitted
	case g.nextRoom:
		return slices.Min(ends)
	default:
		return slices.Max(ends)
	}
}

// mostSlots bounds the slots that are in use at any one time.
type mostSlots int

func (g mostSlots) due() string { return fmt.Sprintf("%s%d slots", atMost, g) }

func (g mostSlots) judge(h *history) (string, bool) {
	changes := map[time.Duration]int{}
	for _, r := range h.runs {
		changes[r.since] += h.holds(r, slots)
		changes[r.until] -= h.holds(r, slots)
	}
	var held, most int
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		held += changes[at]
		most = max(most, held)
	}
	return fmt.Sprintf("%d slots", most), most > 0 && most <= int(g)
}

// longestRun bounds the length of every run.
type longestRun time.Duration

func (g longestRun) due() string {
	return fmt.Sprintf("%s%.0f min", atMost, time.Duration(g).Minutes())
}

func (g longestRun) judge(h *history) (string, bool) {
	var longest time.Duration
	for _, r := range h.runs {
		longest = max(longest, r.until-r.since)
	}
	return fmt.Sprintf("%.0f min", longest.Minutes()), longest > 0 && longest <= time.Duration(g)
}

// meanHeld returns how much of a resource some users held on average, from when the last stream began.
// With no users named, it is of all.
func (h *history) meanHeld(resource model.ResourceName, who users) float64 {
	var from time.Duration
	for _, st := range h.streams {
		from = max(from, st.from)
	}
	var hours float64
	for _, r := range h.runs {
		if who == nil || slices.Contains(who, r.user) {
			held := min(r.until, h.lasts) - max(r.since, from)
			hours += max(0, held.Hours()) * float64(h.holds(r, resource))
		}
	}
	return hours / (h.lasts - from).Hours()
}

// holds returns how much of a resource a run keeps from others.
func (h *history) holds(r *run, resource model.ResourceName) int {
	switch {
	case resource != slots:
		return r.asks[resource]
	case r.exclusive:
		return h.hostSlots
	default:
		return r.slots()
	}
}
