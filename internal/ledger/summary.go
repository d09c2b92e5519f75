package ledger

import (
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Summary adds up finished jobs, each with all its runs. Its zero value has none.
type Summary struct {
	counts
	elsewhere                                  int
	cpu, ran, wait, turnaround, hog, expansion spread
	firstEnd, lastEnd                          model.Time
}

type spread struct {
	count            int
	sum, least, most float64
}

func (s *spread) add(value float64) {
	if s.count == 0 {
		s.least = value
	}
	s.count++
	s.sum += value
	s.least = min(s.least, value)
	s.most = max(s.most, value)
}

func (s *spread) describe() api.Spread {
	return api.Spread{Total: s.sum, Mean: s.sum / float64(max(1, s.count)), Min: s.least, Max: s.most}
}

// AddNeverStarted takes in so many jobs.
func (s *Summary) AddNeverStarted(count int) { s.neverStarted += count }

// AddElsewhere takes in the selected charges of a job whose last is not among them.
func (s *Summary) AddElsewhere(runs Runs) {
	s.elsewhere++
	s.addSelected(runs)
}

// Add takes in a job that has run. It was submitted, or rerun, at since.
func (s *Summary) Add(last *model.Outcome, since model.Time, runs Runs) {
	if last.Exit.Succeeded() {
		s.done++
	} else {
		s.exited++
	}
	s.addSelected(runs)
	s.firstEnd = s.firstEnd.OrSooner(last.Exit.At)
	s.lastEnd = max(s.lastEnd, last.Exit.At)

	turnaround := max(0, last.Exit.At.Sub(since))
	s.wait.add(last.Charge.Wait.Seconds())
	s.turnaround.add(turnaround.Seconds())
	s.hog.add(runs.wholeCPU.Seconds() / atLeastASecond(turnaround))
	s.expansion.add(atLeastASecond(turnaround) / atLeastASecond(runs.wholeRan))
}

// atLeastASecond keeps a job of a few milliseconds from swamping a mean of ratios.
func atLeastASecond(d time.Duration) float64 { return max(d, time.Second).Seconds() }

func (s *Summary) addSelected(runs Runs) {
	_, totals := runs.Describe()
	s.cpu.add(totals.CPU.Seconds())
	s.ran.add(totals.Ran.Seconds())
}

// Accounting returns the answer.
func (s *Summary) Accounting() api.Accounting {
	return api.Accounting{
		Done: s.done, Exited: s.exited, NeverStarted: s.neverStarted, Elsewhere: s.elsewhere,
		CPU: s.cpu.describe(), Ran: s.ran.describe(), Wait: s.wait.describe(), Turnaround: s.turnaround.describe(),
		Hog: s.hog.describe(), Expansion: s.expansion.describe(),
		FirstEnd: s.firstEnd.Std(), LastEnd: s.lastEnd.Std(),
	}
}
