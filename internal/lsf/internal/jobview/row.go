// Package jobview owns the text of jobs: the tables, long forms and JSON of bjobs, bhist and bacct.
package jobview

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// Row is a job, or one element of an array.
type Row struct {
	*api.Job
	Index api.Index
	Level ReasonLevel
}

// Layout prints rows in one form.
type Layout interface {
	// Print is told whether the row is the listing's first.
	Print(w io.Writer, row Row, first bool)
}

// ArrayLayout can print the summary of an array too.
type ArrayLayout interface {
	PrintArray(w io.Writer, summary *api.ArraySummary, first bool)
}

// Rows returns a row for each element that a job's entry stands for.
func Rows(job *api.Job) []Row {
	if len(job.Indices) == 0 {
		return []Row{{Job: job}}
	}
	rows := make([]Row, len(job.Indices))
	for i, index := range job.Indices {
		rows[i] = Row{Job: job, Index: index}
	}
	return rows
}

func (r Row) withIndex(text string) string {
	if r.Index == 0 {
		return text
	}
	return text + "[" + strconv.FormatUint(uint64(r.Index), 10) + "]"
}

func (r Row) name() string { return r.withIndex(string(cmp.Or(r.Name, r.Command))) }

// parts is empty for a job that has no host.
func (r Row) parts() []api.Part {
	if len(r.Run.Parts) > 0 || r.Run.Host == "" {
		return r.Run.Parts
	}
	return []api.Part{{Host: r.Run.Host, Slots: r.Run.Slots}}
}

// hosts gives them as in "2*a:b", with any separator.
func (r Row) hosts(separator string) string { return joinHosts(r.parts(), separator) }

func joinHosts(parts []api.Part, separator string) string {
	var hosts []string
	for _, part := range parts {
		hosts = append(hosts, strings.TrimPrefix(fmt.Sprintf("%d*%s", part.Slots, part.Host), "1*"))
	}
	return strings.Join(hosts, separator)
}

// gpus gives them as in "a:0,1;b:0".
func (r Row) gpus() string { return joinGPUs(r.Run.Parts) }

func joinGPUs(parts []api.Part) string {
	var hosts []string
	for _, part := range parts {
		if len(part.GPUs) > 0 {
			hosts = append(hosts, part.Host+":"+strings.ReplaceAll(strings.Trim(fmt.Sprint(part.GPUs), "[]"), " ", ","))
		}
	}
	return strings.Join(hosts, ";")
}

func (r Row) requirement() string { return strings.Join(text.Convert[string](r.Resources), " ") }

// runTime is of the latest run, without the time for which that was suspended.
func (r Row) runTime() time.Duration {
	if r.Run.Host == "" {
		return 0
	}
	return max(0, cmp.Or(r.End.At, time.Now()).Sub(r.Run.StartedAt)-r.Run.Suspended)
}

// since is when the job's present life began: at its submission, or when it was rerun.
func (r Row) since() time.Time { return cmp.Or(r.RerunAt, r.SubmittedAt) }

// pendTime is the ledger's wait or, of a job that has not started, all the time that it has waited. It needs Charges.
func (r Row) pendTime() time.Duration {
	if r.Charged.Runs > 0 {
		return r.Charged.Wait
	}
	return max(0, cmp.Or(r.Run.StartedAt, r.End.At, time.Now()).Sub(r.since()))
}

func (r Row) turnaround() time.Duration { return max(0, r.End.At.Sub(r.since())) }

// exitReason is empty for a job that ended by itself, whatever its Detail: clients take any for a kill.
func (r Row) exitReason() string {
	if r.End.Reason != "" && r.End.Detail != "" {
		return r.End.Reason.Describe() + ": " + string(r.End.Detail)
	}
	return r.End.Reason.Describe()
}

func shortTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("Jan _2 15:04")
}

// megabytes is "" for an amount that was not measured.
func megabytes(bytes uint64) string {
	amount, unit := text.ScaleSize(float64(bytes)/(1<<20), "Mbytes", "Gbytes")
	if unit == "Gbytes" {
		return fmt.Sprintf("%.1f %s", amount, unit)
	}
	return onlyIf(bytes > 0, fmt.Sprintf("%d %s", max(1, int(amount)), unit))
}
