package sim

import (
	"cmp"
	"math"
	"slices"
)

// Change is how a user or a queue fares in one replay, against another.
type Change struct {
	Kind    Kind    `json:"kind"`
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Completed is how many more of its jobs do all their work, or fewer.
	Completed int `json:"completed_change"`
	// The waits are of the jobs that ran in both, so that turning the slowest away does not look like a gain.
	Jobs        int     `json:"jobs"`
	MeanWait    float64 `json:"mean_wait_s"`
	WaitAgainst float64 `json:"against_mean_wait_s"`
	WaitChange  float64 `json:"mean_wait_change_s"`
}

// Kind says what a Change is of.
type Kind string

// The kinds.
const (
	OfQueue Kind = "queue"
	OfUser  Kind = "user"
)

// Verdict goes by the jobs that complete or, if those are as many, by the wait.
type Verdict string

// The verdicts.
const (
	Gains Verdict = "gains"
	Loses Verdict = "loses"
)

// Compare returns the changes between two replays of one workload, the largest
// first. A job counts for the queue that it has in tried.
func Compare(tried, against *Result) []Change {
	queues, users := byName[Change]{}, byName[Change]{}
	for i := range tried.submissions {
		s := &tried.submissions[i]
		for t, f := range s.fates {
			other := against.submissions[i].fates[t]
			for _, c := range [...]*Change{queues.of(string(s.queue)), users.of(string(s.User))} {
				c.Completed += f.completions() - other.completions()
				if f.ended != 0 && other.ended != 0 {
					c.Jobs++
					c.MeanWait += f.started.Sub(s.SubmittedAt).Seconds()
					c.WaitAgainst += other.started.Sub(s.SubmittedAt).Seconds()
				}
			}
		}
	}
	changes := slices.Concat(judge(OfQueue, queues), judge(OfUser, users))
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(
			cmp.Compare(max(b.Completed, -b.Completed), max(a.Completed, -a.Completed)),
			cmp.Compare(math.Abs(b.WaitChange), math.Abs(a.WaitChange)),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return changes
}

func (f fate) completions() int {
	if f.shortfall != "" {
		return 0
	}
	return 1
}

// leastChange is the smallest change of a mean wait, in seconds, that makes a difference. It is
// the least that the text shows.
const leastChange = 0.1

// judge turns sums of waits into means, and leaves out those to whom it makes no difference.
func judge(kind Kind, sums byName[Change]) (changes []Change) {
	for name, c := range sums {
		c.Kind = kind
		c.Name = name
		c.MeanWait = ratio(c.MeanWait, float64(c.Jobs))
		c.WaitAgainst = ratio(c.WaitAgainst, float64(c.Jobs))
		c.WaitChange = c.MeanWait - c.WaitAgainst
		switch {
		case c.Completed == 0 && math.Abs(c.WaitChange) < leastChange:
			continue
		case c.Completed > 0 || c.Completed == 0 && c.WaitChange < 0:
			c.Verdict = Gains
		default:
			c.Verdict = Loses
		}
		changes = append(changes, *c)
	}
	return changes
}
