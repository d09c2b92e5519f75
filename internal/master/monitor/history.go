package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/series"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Record takes a sample at each multiple of series.Every, until ctx ends. It leaves alone a disk that has no room.
func (m *Monitor) Record(ctx context.Context, room func() error, log *slog.Logger) {
	for failing := false; ; {
		at := time.Now().Truncate(series.Every).Add(series.Every)
		select {
		case <-time.After(time.Until(at)):
		case <-ctx.Done():
			return
		}
		s, err := m.sample(ctx, false)
		if err != nil || room() != nil {
			continue // the counters lose nothing by it
		}
		err = m.recorder.Record(model.TimeOf(at), s.gauges, s.counters)
		if err != nil && !failing {
			log.Error("storing the time series", "error", err)
		}
		failing = err != nil
	}
}

// Series returns figures over time, for a query that has its times.
func (m *Monitor) Series(_ context.Context, q api.SeriesQuery) (api.Series, error) {
	out := api.Series{Edges: []time.Time{}, Lines: []api.Line{}}
	if len(q.Names) == 0 {
		return out, api.Errorf(api.BadRequest, "Give the name of at least one series")
	}
	for _, name := range q.Names {
		if f := familyNamed(name); f == nil || f == accountSlots || f == accountDue {
			return out, api.Errorf(api.BadRequest,
				"%.80q is not a series; give a name of /metrics without scoria_, but not an account's", name)
		}
	}
	w, err := m.recorder.Read(slices.Compact(slices.Sorted(slices.Values(q.Names))), model.TimeOf(q.Since),
		model.TimeOf(q.Until), cmp.Or(q.Spans, 120))
	for _, edge := range w.Edges {
		out.Edges = append(out.Edges, edge.Std())
	}
	addLowerBounds(w, q.Names)
	for _, key := range slices.Sorted(maps.Keys(w.Means)) {
		line := api.Line{Name: key.Family(), Labels: map[string]string{}, Values: w.Means[key]}
		// One that an earlier version has stored may have other labels.
		for i, names, values := 0, familyNamed(line.Name).labels, key.Labels(); i < min(len(names), len(values)); i++ {
			line.Labels[names[i]] = values[i]
		}
		out.Lines = append(out.Lines, line)
	}
	return out, err
}

// addLowerBounds adds the empty bucket below each that has counted something, without which a reader
// cannot tell where that begins.
func addLowerBounds(w series.Window, names []string) {
	for _, f := range families {
		for i := 0; i < len(f.bounds) && slices.Contains(names, f.name); i++ {
			if above := w.Means[f.bucketKey(i+1)]; above != nil && w.Means[f.bucketKey(i)] == nil {
				w.Means[f.bucketKey(i)] = make([]float64, len(above))
			}
		}
	}
}
