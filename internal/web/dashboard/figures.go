package dashboard

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/web/chart"
)

// figures does sums on time series.
type figures api.Series

// line is one of a panel's.
type line struct {
	name   string
	values []float64
	// level is a gauge's at the last sample, where values has its means.
	level  float64
	colour colour
	lead   lead
}

// lead is the list that an entry of a legend leads to. If it says what the entry's value counts, that is the link, and
// otherwise the name is.
type lead struct {
	of    counted
	path  string
	pairs []string
}

func toJobs(of counted, pairs ...string) lead  { return lead{of, "/jobs", pairs} }
func toHosts(of counted, pairs ...string) lead { return lead{of, "/hosts", pairs} }

func (l line) in(c colour) line {
	l.colour = c
	return l
}

func (l line) leading(to lead) line {
	l.lead = to
	return l
}

// minus never goes below zero, as it could by rounding.
func (l line) minus(other line) line {
	for i := range l.values {
		l.values[i] = max(0, l.values[i]-other.values[i])
	}
	l.level -= other.level
	return l
}

func (f figures) zeros() []float64 { return make([]float64, max(0, len(f.Edges)-1)) }

func (f figures) lengthOf(span int) float64 { return f.Edges[span+1].Sub(f.Edges[span]).Seconds() }

// since is the parameter for the time at which the spans begin.
func (f figures) since() string {
	if len(f.Edges) == 0 {
		return ""
	}
	return timeParameter(f.Edges[0])
}

// where keeps the lines whose label has one of some values.
func (f figures) where(label string, values ...string) figures {
	f.Lines = slices.DeleteFunc(slices.Clone(f.Lines), func(l api.Line) bool {
		return !slices.Contains(values, l.Labels[label])
	})
	return f
}

func (f figures) inState(states ...string) figures { return f.where("state", states...) }

// line adds up all of some series, under a name.
func (f figures) line(name string, series ...string) line {
	sum := line{name: name, values: f.zeros()}
	for _, l := range f.Lines {
		if slices.Contains(series, l.Name) {
			addTo(sum.values, l.Values)
			sum.level += l.Last
		}
	}
	return sum
}

// sum is the values of that line.
func (f figures) sum(series ...string) []float64 { return f.line("", series...).values }

// part is a line of what one series is of another.
func (f figures) part(name, parts, wholes string) line {
	return line{name: name, values: over(f.sum(parts), f.sum(wholes))}
}

func addTo(total, more []float64) {
	for i, v := range more {
		total[i] += v
	}
}

func (f figures) groups(name, label string) map[string]line {
	groups := map[string]line{}
	for _, l := range f.Lines {
		if key := l.Labels[label]; l.Name == name {
			group, known := groups[key]
			if !known {
				group = line{name: cmp.Or(key, "no "+words(label)), values: f.zeros()}
			}
			addTo(group.values, l.Values)
			group.level += l.Last
			groups[key] = group
		}
	}
	return groups
}

// by has a line for each value of a label, or for the largest few and the rest. LeadOf may be nil.
func (f figures) by(name, label string, leadOf func(value string) lead) (lines []line) {
	const others = "(others)" // the series' own
	groups := f.groups(name, label)
	totals := map[string]float64{}
	for key, group := range groups {
		totals[key] = f.total(group.values)
	}
	keys := slices.Sorted(maps.Keys(groups))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(totals[b], totals[a]) })
	rest := line{name: "all others", values: f.zeros(), colour: grey}
	for _, key := range keys {
		l := groups[key]
		if key == others || len(lines) == chart.Colours-1 {
			addTo(rest.values, l.values)
			rest.level += l.level
			continue
		} else if leadOf != nil {
			l.lead = leadOf(key)
		}
		lines = append(lines, l)
	}
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.name, b.name) })
	if len(lines) < len(keys) {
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

// running turns a line of rates into one of counts from the first span on.
func (f figures) running(l line) line {
	count := 0.0
	for i, rate := range l.values {
		count += rate * f.lengthOf(i)
		l.values[i] = math.Round(count)
	}
	l.level = math.Round(count)
	return l
}

// counts turns lines of rates into what each span has counted.
func (f figures) counts(lines []line) []line {
	for _, l := range lines {
		for i, rate := range l.values {
			l.values[i] = math.Round(rate * f.lengthOf(i))
		}
	}
	return lines
}

// over is at most 1: release 0.1.0 could sample more slots in use than there were.
func over(parts, wholes []float64) []float64 {
	for i := range parts {
		parts[i] = min(1, ratio(parts[i], wholes[i]))
	}
	return parts
}

// utilisation is that of utilisationPanel, over all the spans.
func (f figures) utilisation() float64 {
	slots := f.sum("slots")
	used := over(f.sum("slots_used"), slots)
	for i := range used {
		used[i] *= slots[i]
	}
	return min(1, ratio(f.total(used), f.total(slots)))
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

func (f figures) percentileLines() []line {
	return []line{
		{name: "median", values: f.zeros(), colour: blue}, {name: "90th", values: f.zeros(), colour: teal},
		{name: "99th", values: f.zeros(), colour: purple},
	}
}

// percentiles has the median, and the 90th and 99th, of each span of a histogram.
func (f figures) percentiles(name string) []line {
	lines := f.percentileLines()
	for span := range lines[0].values {
		buckets := f.buckets(name, func(rates []float64) float64 { return rates[span] })
		for i, q := range [...]float64{0.5, 0.9, 0.99} {
			lines[i].values[span] = quantile(q, buckets)
		}
	}
	return lines
}

// waits is percentiles for jobs' waits, which the master has far more finely.
func (f figures) waits() []line {
	lines := f.percentileLines()
	for span, w := range f.Waits {
		for i, wait := range [...]time.Duration{w.Median, w.P90, w.P99} {
			lines[i].values[span] = wait.Seconds()
			if w.Count == 0 {
				lines[i].values[span] = math.NaN()
			}
		}
	}
	return lines
}
