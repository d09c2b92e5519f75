package dashboard

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/web/chart"
)

// figures does sums on time series.
type figures api.Series

// line is one of a panel's.
type line struct {
	name   string
	values []float64
}

func (f figures) zeros() []float64 { return make([]float64, max(0, len(f.Edges)-1)) }

func (f figures) lengthOf(span int) float64 { return f.Edges[span+1].Sub(f.Edges[span]).Seconds() }

// inState keeps the lines with that label of state.
func (f figures) inState(state string) figures {
	f.Lines = slices.DeleteFunc(slices.Clone(f.Lines), func(l api.Line) bool { return l.Labels["state"] != state })
	return f
}

// sum adds up all lines of some names.
func (f figures) sum(names ...string) []float64 {
	total := f.zeros()
	for _, l := range f.Lines {
		if slices.Contains(names, l.Name) {
			addTo(total, l.Values)
		}
	}
	return total
}

func addTo(total, more []float64) {
	for i, v := range more {
		total[i] += v
	}
}

func (f figures) groups(name, label string) map[string][]float64 {
	groups := map[string][]float64{}
	for _, l := range f.Lines {
		if key := l.Labels[label]; l.Name == name {
			if groups[key] == nil {
				groups[key] = f.zeros()
			}
			addTo(groups[key], l.Values)
		}
	}
	return groups
}

// by has a line for each value of a label, or for the largest few and the rest. They come by
// name, so that their colours stay.
func (f figures) by(name, label string) (lines []line) {
	groups := f.groups(name, label)
	keys := slices.Sorted(maps.Keys(groups))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(f.total(groups[b]), f.total(groups[a])) })
	shown := keys
	rest := line{"all others", f.zeros()}
	if len(keys) > chart.Colours {
		shown = keys[:chart.Colours-1]
	}
	for _, key := range keys[len(shown):] {
		addTo(rest.values, groups[key])
	}
	for _, key := range slices.Sorted(slices.Values(shown)) {
		lines = append(lines, line{cmp.Or(key, "no "+words(label)), groups[key]})
	}
	if len(shown) < len(keys) {
		lines = append(lines, rest)
	}
	return lines
}

// total returns what a rate comes to, or a level times its seconds.
func (f figures) total(values []float64) (total float64) {
	for i, v := range values {
		total += v * f.lengthOf(i)
	}
	return total
}

// mean is over all the spans.
func (f figures) mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return f.total(values) / f.Edges[len(values)].Sub(f.Edges[0]).Seconds()
}

// running turns a rate into a count from the first span on.
func (f figures) running(rates []float64) []float64 {
	counts := f.zeros()
	count := 0.0
	for i, rate := range rates {
		count += rate * f.lengthOf(i)
		counts[i] = math.Round(count)
	}
	return counts
}

func scaled(factor float64, lines ...line) []line {
	for _, l := range lines {
		for i := range l.values {
			l.values[i] *= factor
		}
	}
	return lines
}

func over(parts, wholes []float64) []float64 {
	for i := range parts {
		parts[i] = ratio(parts[i], wholes[i])
	}
	return parts
}

// bucket is one of a histogram's, with what it has counted.
type bucket struct{ bound, count float64 }

// buckets has those of a histogram by rising bound, each with what count makes of its rates.
func (f figures) buckets(name string, count func(rates []float64) float64) (all []bucket) {
	for _, l := range f.Lines {
		if bound, err := strconv.ParseFloat(l.Labels["le"], 64); l.Name == name && err == nil {
			all = append(all, bucket{bound, count(l.Values)})
		}
	}
	slices.SortFunc(all, func(a, b bucket) int { return cmp.Compare(a.bound, b.bound) })
	return all
}

// quantile takes each bucket to begin at the bound of the one before, the first at zero, and to be
// evenly filled. It is NaN of nothing.
func quantile(q float64, buckets []bucket) float64 {
	var rank, below float64
	for _, b := range buckets {
		rank += q * b.count
	}
	for _, b := range buckets {
		switch {
		case b.count == 0 || rank > b.count*(1+1e-9):
			rank, below = rank-b.count, b.bound
		case math.IsInf(b.bound, 1):
			return below
		default:
			return below + (b.bound-below)*rank/b.count
		}
	}
	return math.NaN()
}

// percentiles has the median, and the 90th and 99th, of each span.
func (f figures) percentiles(name string) []line {
	lines := []line{{"median", f.zeros()}, {"90th", f.zeros()}, {"99th", f.zeros()}}
	for span := range lines[0].values {
		buckets := f.buckets(name, func(rates []float64) float64 { return rates[span] })
		for i, q := range [...]float64{0.5, 0.9, 0.99} {
			lines[i].values[span] = quantile(q, buckets)
		}
	}
	return lines
}
