// Package acct reads and writes lsb.acct, in which LSF and OpenLava log a JOB_FINISH record for each run.
//
// A record is one line, and becomes one model.Outcome. The lines that this package writes have LSF 10.1's fields, and
// in additionalInfo all else that the ledger knows, so that they are read back exactly.
package acct

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Record is what one line tells.
type Record struct {
	// Outcome has the log's id. Unless it is exact, it knows nothing of its element's other runs, and of its account
	// only the group and the share.
	model.Outcome
	// IsExact says that Scoria wrote the line.
	IsExact bool
	// WasHeld says that the job was submitted so.
	WasHeld bool
	// Doubt says why it is not known what the run had reserved. Its charge then has only slots and CPU time.
	Doubt error
}

// ErrOtherRecord is Parse's answer to a line that is sound, and no JOB_FINISH.
var ErrOtherRecord = errors.New("it is another kind of record")

var errTooLong = fmt.Errorf("the line is over the limit of %d MB", api.MaxImportBytes>>20)

const jobFinish = "JOB_FINISH"

// anyRecord has the type and the time with which every record begins.
var anyRecord = regexp.MustCompile(`^"([A-Z][A-Z0-9_]*)" +"[0-9.]{1,16}" +(\d{1,18})(?: |$)`)

// Parse reads a line without its end. The configuration tells what a reservation means: its unit, and whether it is
// for each slot.
func Parse(line string, config *model.Config) (Record, error) {
	if len(line) > api.MaxImportBytes {
		return Record{}, errTooLong
	}
	if !strings.HasPrefix(line, `"`+jobFinish+`"`) {
		if strings.HasPrefix(line, "#") || anyRecord.MatchString(line) {
			return Record{}, ErrOtherRecord
		}
		return Record{}, fmt.Errorf(`it begins with %.20q, and not with a record's type such as "JOB_FINISH"`, line)
	}
	f, err := readFinish(line)
	if err != nil {
		return Record{}, err
	}
	return f.record(config)
}

// Life is the time from a job's submission to the end of one of its records.
type Life struct{ from, to model.Time }

// resubmission is how long after it has logged a run LSF may submit the job anew, if that is requeued.
const resubmission = time.Minute

// LifeOf returns that of an outcome.
func LifeOf(o *model.Outcome) Life {
	_, end := o.Extent()
	if o.Exit.Reason.Requeues() {
		end = end.Add(resubmission)
	}
	return Life{o.Job.SubmittedAt, max(o.Job.SubmittedAt, end)}
}

// Begin returns the time of the first submission.
func (l Life) Begin() model.Time { return l.from }

// With returns the shortest that takes in both. The zero Life takes in nothing.
func (l Life) With(other Life) Life { return Life{l.from.OrSooner(other.from), max(l.to, other.to)} }

// Shares reports whether the record is of the job that has its id and user, and has had that life. LSF's ids come
// round again, but not while a job lives.
func (r *Record) Shares(l Life) bool {
	own := LifeOf(&r.Outcome)
	if hasFraction(own.from) || hasFraction(l.from) { // Scoria's jobs keep their times
		return own.from == l.from
	}
	return own.from <= l.to && l.from <= own.to
}

// IsOfScoria reports whether Scoria ran the job. It also exports those that it has imported from LSF.
func (r *Record) IsOfScoria() bool { return r.IsExact && hasFraction(r.Job.SubmittedAt) }

func hasFraction(t model.Time) bool { return t != timeAt(seconds(t)) }

func seconds(t model.Time) int64 { return int64(t / model.Time(time.Second)) }

func timeAt(seconds int64) model.Time { return model.Time(seconds) * model.Time(time.Second) }
