package sim

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/internal/ledger"
)

// RealWaits sets the waits that jobs really had beside those of a replay.
type RealWaits struct {
	All WaitsCompared `json:"all"`
	// Queues and Users have the most jobs first.
	Queues []WaitsCompared `json:"queues"`
	Users  []WaitsCompared `json:"users"`
}

// WaitsCompared is of the jobs that ran in both, so that turning the slowest away does not look like a gain.
type WaitsCompared struct {
	Name     string      `json:"name,omitempty"`
	Jobs     int         `json:"jobs"`
	Real     WaitFigures `json:"real"`
	Replayed WaitFigures `json:"replayed"`
}

// WaitFigures are in seconds.
type WaitFigures struct {
	Mean   float64 `json:"mean_s"`
	Median float64 `json:"median_s"`
	P95    float64 `json:"p95_s"`
	Max    float64 `json:"max_s"`
}

type pairedWaits struct {
	jobs           int
	real, replayed ledger.Waits
}

// CompareWithReal takes the replay of a workload that HasRealWaits.
func CompareWithReal(r *Result) *RealWaits {
	var all pairedWaits
	queues, users := byName[pairedWaits]{}, byName[pairedWaits]{}
	for i := range r.submissions {
		s := &r.submissions[i]
		for t, f := range s.fates {
			if f.ended == 0 {
				continue
			}
			for _, p := range [...]*pairedWaits{&all, queues.of(string(s.queue)), users.of(string(s.User))} {
				p.jobs++
				p.real.Add(s.Tasks[t].RealWait)
				p.replayed.Add(f.started.Sub(s.SubmittedAt))
			}
		}
	}
	return &RealWaits{All: all.sumUp(""), Queues: rankWaits(queues), Users: rankWaits(users)}
}

func (p *pairedWaits) sumUp(name string) WaitsCompared {
	figures := func(w *ledger.Waits) WaitFigures {
		return WaitFigures{
			Mean: w.Mean().Seconds(), Median: w.Percentile(50).Seconds(), P95: w.Percentile(95).Seconds(),
			Max: w.Max().Seconds(),
		}
	}
	return WaitsCompared{Name: name, Jobs: p.jobs, Real: figures(&p.real), Replayed: figures(&p.replayed)}
}

func rankWaits(all byName[pairedWaits]) []WaitsCompared {
	ranked := []WaitsCompared{}
	for name, p := range all {
		ranked = append(ranked, p.sumUp(name))
	}
	slices.SortFunc(ranked, func(a, b WaitsCompared) int {
		return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Name, b.Name))
	})
	return ranked
}
