package monitor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	"github.com/scoria-sched/scoria/internal/master/service/cluster"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// journalEntry has the events that one sample has counted, the oldest first. An event's position in the journal is the
// time of that sample, plus its place in this list.
type journalEntry struct {
	Events []cluster.HostEvent `json:"events"`
	Lost   int                 `json:"lost,omitempty"`
}

// recordEvents is given those of the very Stats that a sample has been made of, so that a period has as many of them
// as its series count.
func (m *Monitor) recordEvents(at model.Time, all query.HostEvents) error {
	fresh := all.Total - m.recordedEvents
	if fresh == 0 {
		return nil
	}
	entry := journalEntry{Lost: max(0, fresh-len(all.Latest))}
	for _, e := range all.Latest[max(0, len(all.Latest)-fresh):] {
		entry.Events = append(entry.Events, cluster.DescribeHostEvent(e))
	}
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	m.recordedEvents = all.Total
	return m.journal.Put(at, data)
}

// HostEvents returns a page of those that the series have counted.
func (m *Monitor) HostEvents(q cluster.HostEventQuery) (page cluster.HostEventPage, _ error) {
	// The effort is in events. To find an entry costs as much as to read several.
	const pageSize, mostEffort, perEntry = 50, 20_000, 10
	before := model.Time(cmp.Or(q.Before, math.MaxInt))
	for effort := 0; effort < mostEffort; {
		at, data, err := m.journal.Before(before)
		if err != nil || at == 0 || !at.Std().After(q.Since) {
			return page, err
		}
		var entry journalEntry
		if err := json.Unmarshal(data, &entry); err != nil {
			return page, fmt.Errorf("the hosts' events of %v: %w", at.Std(), err)
		}
		for i := min(len(entry.Events), int(before-at)) - 1; i >= 0; i-- {
			if !q.Match(&entry.Events[i]) {
				continue
			} else if len(page.Events) == pageSize {
				page.Next = int(at) + i + 1
				return page, nil
			}
			page.Events = append(page.Events, entry.Events[i])
		}
		page.Lost += entry.Lost
		effort += perEntry + len(entry.Events)
		before = at
	}
	page.Next = int(before)
	return page, nil
}
