package place

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// amounts has one for each thing that a job lacks.
type amounts []model.Amount

func (a amounts) isNothing() bool {
	return !slices.ContainsFunc(a, func(n model.Amount) bool { return n > 0 })
}

func (a amounts) less(b amounts) amounts {
	rest := make(amounts, len(a))
	for i := range a {
		rest[i] = max(0, a[i]-b[i])
	}
	return rest
}

// option is a run, and as much of what it would free as is lacking.
type option struct {
	alloc *Allocation
	frees amounts
	// twin is the position of the last option before it that frees the same, or -1.
	twin int
}

// optionsAmong keeps the order of the runs. Of those that free the same, it keeps no more than could be of use.
func optionsAmong(runs []*Allocation, lack amounts, yield func(*Allocation, int) model.Amount) (options []option) {
	type kind struct {
		last int
		// lack is what all of its options would leave.
		lack amounts
	}
	var kinds []kind
	frees := make(amounts, len(lack))
	for _, alloc := range runs {
		for i := range lack {
			frees[i] = max(0, min(lack[i], yield(alloc, i)))
		}
		if frees.isNothing() {
			continue
		}
		at := slices.IndexFunc(kinds, func(k kind) bool { return slices.Equal(options[k.last].frees, frees) })
		if at < 0 {
			at = len(kinds)
			kinds = append(kinds, kind{last: -1, lack: lack})
		}
		if k := &kinds[at]; usefulness(frees, k.lack) > 0 {
			options = append(options, option{alloc: alloc, frees: slices.Clone(frees), twin: k.last})
			k.last = len(options) - 1
			k.lack = k.lack.less(frees)
		}
	}
	return options
}

// usefulness adds up the fractions of each lack that would be made up.
func usefulness(frees, lack amounts) (sum float64) {
	for i := range lack {
		if lack[i] > 0 {
			sum += float64(min(frees[i], lack[i])) / float64(lack[i])
		}
	}
	return sum
}

// cover returns the fewest runs that make up a lack, and of equally few the earliest. That is NP-hard, so where it
// takes too many steps it settles for a greedy choice. It returns nil if all of them are not enough.
func cover(options []option, lack amounts) []*Allocation {
	const mostSteps = 4096
	greedy := coverGreedily(options, lack)
	s := coverSearch{options: options, most: make(amounts, len(lack)), steps: mostSteps}
	for _, o := range options {
		for i := range lack {
			s.most[i] = max(s.most[i], o.frees[i])
		}
	}
	for size := 1; size <= len(greedy); size++ {
		if s.find(lack, 0, size) {
			return s.found
		}
	}
	return greedy
}

func coverGreedily(options []option, lack amounts) (chosen []*Allocation) {
	options = slices.Clone(options)
	for !lack.isNothing() {
		best, most := -1, 0.0
		for i, o := range options {
			if use := usefulness(o.frees, lack); use > most {
				best, most = i, use
			}
		}
		if best < 0 {
			return nil
		}
		chosen = append(chosen, options[best].alloc)
		lack = lack.less(options[best].frees)
		options = slices.Delete(options, best, best+1)
	}
	return chosen
}

type coverSearch struct {
	options []option
	// most is what any one option frees of each thing.
	most  amounts
	steps int
	found []*Allocation
}

// find looks for at most size options, from a position on.
func (s *coverSearch) find(lack amounts, from, size int) bool {
	if lack.isNothing() {
		return true
	}
	for i := range lack {
		if times(s.most[i], int32(size)) < lack[i] {
			return false
		}
	}
	for i := from; i < len(s.options) && s.steps > 0; i++ {
		o := &s.options[i]
		if o.twin >= from {
			continue // that one has just been tried in its place
		}
		s.steps--
		if s.find(lack.less(o.frees), i+1, size-1) {
			s.found = slices.Insert(s.found, 0, o.alloc)
			return true
		}
	}
	return false
}
