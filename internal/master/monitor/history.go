package monitor

import (
	"cmp"
	"context"
	"errors"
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
	var sharesDue time.Time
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
		err = m.record(model.TimeOf(at), s)
		if !at.Before(sharesDue) {
			if shares, rest, failure := m.sampleShares(ctx); failure == nil {
				sharesDue = at.Add(rest)
				err = errors.Join(err, m.accounts.Record(model.TimeOf(at), shares.Sample))
			}
		}
		if err != nil && !failing {
			log.Error("storing the time series", "error", err)
		}
		failing = err != nil
	}
}

func (m *Monitor) record(at model.Time, s *sample) error {
	if !m.recorder.Takes(at) {
		return nil
	}
	return errors.Join(m.recordEvents(at, s.events), m.recorder.Record(at, s.Sample))
}

// Series returns figures over time, for a query that has its times.
func (m *Monitor) Series(_ context.Context, q api.SeriesQuery) (api.Series, error) {
	out := api.Series{Edges: []time.Time{}, Lines: []api.Line{}}
	recorder, keysOf := m.recorder, clusterKeys
	if q.Tree != "" {
		recorder, keysOf = m.accounts, shareKeys
	}
	keys, err := keysOf(q)
	if err != nil {
		return out, err
	} else if len(q.Names) == 0 {
		return out, api.Errorf(api.BadRequest, "Give the name of at least one series")
	}
	w, err := recorder.Read(keys, model.TimeOf(q.Since), model.TimeOf(q.Until), cmp.Or(q.Spans, 120))
	for _, edge := range w.Edges {
		out.Edges = append(out.Edges, edge.Std())
	}
	if slices.Contains(q.Names, waits.name) {
		out.Waits, out.AllWaits = waitsIn(w)
	}
	addLowerBounds(w, q.Names)
	for key := range w.Last {
		if w.Means[key] == nil {
			w.Means[key] = make([]float64, len(w.Edges)-1)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(w.Means)) {
		out.Lines = append(out.Lines, api.Line{
			Name: key.Family(), Labels: labelsIn(key), Values: w.Means[key], Last: w.Last[key],
		})
	}
	return out, err
}

func clusterKeys(q api.SeriesQuery) (keys []series.Key, _ error) {
	for _, name := range q.Names {
		f := familyNamed(families, name)
		if f == nil || f == accountSlots || f == accountDue {
			return nil, api.Errorf(api.BadRequest,
				"%.80q is not a series; give a name of /metrics without scoria_, but not an account's", name)
		}
		keys = append(keys, f.key())
	}
	return keys, nil
}

func shareKeys(q api.SeriesQuery) (keys []series.Key, _ error) {
	if most := series.Accounts.MostOfFamily; len(q.Accounts) == 0 || len(q.Accounts) > most {
		return nil, api.Errorf(api.BadRequest, "Name from 1 to %d of the tree's accounts", most)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(q.Names))) {
		f := familyNamed(shareFamilies, name)
		if f == nil {
			return nil, api.Errorf(api.BadRequest, "%.80q is not share_has, share_due or share_wanted", name)
		}
		for _, account := range q.Accounts {
			keys = append(keys, f.key(q.Tree, cmp.Or(q.Resource, string(model.Slots)), account))
		}
	}
	return keys, nil
}

// labelsIn allows for a key that an earlier version has stored with other labels.
func labelsIn(key series.Key) map[string]string {
	labels := map[string]string{}
	names := cmp.Or(familyNamed(families, key.Family()), familyNamed(shareFamilies, key.Family())).labels
	for i, value := range key.Labels() {
		if i < len(names) {
			labels[names[i]] = value
		}
	}
	return labels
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
