package sim

import (
	"math"
	"time"

	"github.com/scoria-sched/scoria/internal/ledger"
)

// Figures describe how some jobs were served. Each element of an array is a job.
type Figures struct {
	// Name is a queue's or a user's.
	Name string `json:"name,omitempty"`
	// Jobs counts those that ran, CutShort those of them that were killed, and NotRun the others.
	Jobs     int `json:"jobs"`
	CutShort int `json:"cut_short"`
	NotRun   int `json:"not_run"`

	// A wait is from the submission to the first start.
	MeanWait   float64 `json:"mean_wait_s"`
	MedianWait float64 `json:"median_wait_s"`
	P95Wait    float64 `json:"p95_wait_s"`
	// Slowdown is the mean of the time from submission to end over the run time, taken as at least
	// shortestRun, or of 1 if that is more.
	Slowdown float64 `json:"mean_bounded_slowdown"`

	SlotHours float64 `json:"slot_hours"`
	// Utilisation is their part of the slots' time that there was, and Share of what was used.
	Utilisation float64 `json:"utilisation"`
	Share       float64 `json:"share"`
	// ShareWhileWaiting is Share over the times at which one of them waited, which is when policy decides it.
	ShareWhileWaiting float64 `json:"share_while_waiting"`
}

// shortestRun keeps the briefest jobs from ruling the slowdown.
const shortestRun = 10 * time.Second

// account gathers Figures.
type account struct {
	Figures
	meter
	slowdowns float64
	// These are slot seconds: its own and everybody's while it waited, and everybody's up to its last movement.
	ownInWait, allInWait, allSoFar float64
}

func (a *account) addTask(s *submission, f *fate) {
	if f.ended == 0 {
		a.NotRun++
		return
	}
	if f.shortfall != "" {
		a.CutShort++
	}
	a.slowdowns += max(1, f.ended.Sub(s.SubmittedAt).Seconds()/max(f.ran, shortestRun).Seconds())
}

// addMovement is given the meter of the whole cluster, which has had the movement already.
func (a *account) addMovement(m movement, all *meter) {
	waited := a.waiting > 0
	own := a.usedSeconds
	a.move(m)
	if waited {
		a.ownInWait = a.ownInWait + a.usedSeconds - own
		a.allInWait = a.allInWait + all.usedSeconds - a.allSoFar
	}
	a.allSoFar = all.usedSeconds
}

// sumUp is given its own tally, and the tally and the meter of the whole cluster.
func (a *account) sumUp(own, whole *ledger.Tally, all *meter) Figures {
	f := a.Figures
	used := own.Consumption()
	f.Jobs = used.Jobs
	f.MeanWait = used.MeanWait.Seconds()
	f.MedianWait = used.MedianWait.Seconds()
	f.P95Wait = own.Waits.Percentile(95).Seconds()
	f.Slowdown = ratio(a.slowdowns, float64(f.Jobs))
	f.SlotHours = used.SlotHours
	f.Utilisation = ratio(a.usedSeconds, all.slotSeconds)
	f.Share = ratio(used.SlotHours, whole.Consumption().SlotHours)
	f.ShareWhileWaiting = ratio(a.ownInWait, a.allInWait)
	return f
}

// quantile goes by the nearest rank.
func quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[int(math.Ceil(q*float64(len(sorted))))-1]
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
