package swf

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// row is the fields of one job. Times are in seconds, and what is not known is negative.
type row [18]float64

// The fields that are used, from 0. The format and all messages count from 1.
const (
	jobNumber      = 0
	submitTime     = 1
	runTime        = 3
	allocatedProcs = 4
	cpuTimeEach    = 5
	requestedProcs = 7
	requestedTime  = 8
	status         = 10
	userID         = 11
)

// These statuses mark the parts of a job that was preempted: one that is continued, and the last.
const continued, lastPartCompleted, lastPartFailed = 2, 3, 4

// longest bounds a row's times, so that their sums fit a model.Time.
const longest = 60 * 365 * 24 * 60 * 60

func parseRow(fields []string) (r row, err error) {
	if len(fields) != len(r) {
		return r, fmt.Errorf("a row has %d numbers with blanks between, and this line has %d field(s)", len(r),
			len(fields))
	}
	for i, field := range fields {
		r[i], err = strconv.ParseFloat(field, 64)
		if err != nil || math.IsNaN(r[i]) || math.IsInf(r[i], 0) {
			return r, fmt.Errorf("field %d is %.20q, which is not a number such as 12 or 3.5", i+1, field)
		}
	}
	return r, nil
}

func (r *row) isPart() bool {
	return r[status] == continued || r[status] == lastPartCompleted || r[status] == lastPartFailed
}

// extend adds a later part of the same job. Only the first has the submit time.
func (r *row) extend(part *row) {
	for _, field := range []int{runTime, cpuTimeEach} {
		if r[field] < 0 || part[field] < 0 {
			r[field] = -1
		} else {
			r[field] += part[field]
		}
	}
	for _, field := range []int{allocatedProcs, requestedProcs, requestedTime, userID} {
		r[field] = max(r[field], part[field])
	}
	r[status] = part[status]
}

func (r *row) slots() float64 {
	if r[requestedProcs] > 0 {
		return r[requestedProcs]
	}
	return r[allocatedProcs]
}

// flaw says why the row makes no job, or returns "".
func (r *row) flaw() string {
	switch slots := r.slots(); {
	case r[submitTime] < 0:
		return "Its submit time is not known (field 2)"
	case r[runTime] < 0:
		return "Its run time is not known (field 4)"
	case slots <= 0:
		return "Its number of processors is not known (fields 8 and 5)"
	case slots > model.MaxHostSlots || slots != math.Trunc(slots):
		return "Its processors are not a whole number up to a million (field 8 or 5)"
	case max(r[submitTime], r[runTime], r[requestedTime]) > longest:
		return "One of its times is over 60 years (field 2, 4 or 9)"
	}
	return ""
}

// job is submitted at a time from the trace's start. With no CPU time, it keeps its slots busy.
func (r *row) job(label string) sim.Job {
	slots := int32(r.slots())
	user := "unknown"
	cpu := r[cpuTimeEach]
	if r[userID] >= 0 {
		user = "user" + strconv.FormatFloat(r[userID], 'f', -1, 64)
	}
	if cpu < 0 {
		cpu = r[runTime]
	}
	return sim.Job{
		Job: model.Job{
			User: model.UserName(user), SubmittedAt: model.Time(duration(r[submitTime])),
			MinSlots: slots, MaxSlots: slots, Limits: model.Limits{Run: duration(r[requestedTime])},
		},
		Label: label, Tasks: []sim.Task{{Run: duration(r[runTime]), CPU: duration(cpu * r.slots())}},
	}
}

// duration rounds to the millisecond, which a float64 holds exactly.
func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(1000*min(max(0, seconds), longest))) * time.Millisecond
}

// splitJobs puts together the jobs that were preempted, and so have a row for each part.
//
// With "Preemption: Double" such a job also has a summary row, and with "Preemption: Yes" it has none.
// The rows themselves tell which, so the header need not be there, or be right.
type splitJobs struct {
	joined []labelledRow
	// open gives the place in joined of each job whose last part is still to come.
	open map[float64]int
	// summarised has the numbers of the jobs with a row that is no part.
	summarised map[float64]struct{}
}

type labelledRow struct {
	row
	label string
}

func newSplitJobs() *splitJobs {
	return &splitJobs{open: map[float64]int{}, summarised: map[float64]struct{}{}}
}

// take is given every row, and reports whether it was a part.
func (s *splitJobs) take(r *row, label string) bool {
	number := r[jobNumber]
	if !r.isPart() {
		s.summarised[number] = struct{}{}
		return false
	}
	if i, begun := s.open[number]; begun {
		s.joined[i].extend(r)
	} else {
		s.open[number] = len(s.joined)
		s.joined = append(s.joined, labelledRow{*r, label})
	}
	if r[status] != continued {
		delete(s.open, number)
	}
	return true
}

// unsummarised returns one row for each job that has nothing but parts.
func (s *splitJobs) unsummarised() (rows []labelledRow) {
	for _, job := range s.joined {
		if _, summarised := s.summarised[job.row[jobNumber]]; !summarised {
			rows = append(rows, job)
		}
	}
	return rows
}
