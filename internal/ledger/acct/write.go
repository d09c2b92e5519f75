package acct

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Writer writes outcomes as LSF 10.1 would.
type Writer struct {
	to   io.Writer
	line []byte
}

// NewWriter returns one that makes a write for each line.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to} }

// Write writes a line for each of an outcome's elements. Its queue and its project are those that were charged.
func (w *Writer) Write(o *model.Outcome) error {
	details := formatDetails(detailsOf(o, new(o.Job.More().Application)))
	if o.Unstarted.Empty() {
		return w.writeLine(o, o.Run.ID.Index, details)
	}
	for index := range o.Unstarted.All() {
		if err := w.writeLine(o, index, details); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) writeLine(o *model.Outcome, index model.Index, details string) error {
	w.line = append(w.line[:0], `"`+jobFinish+`" "10.1"`...)
	w.submission(o)
	w.run(o, index, details)
	w.lsf7(o.Job)
	w.lsf9(o)
	w.line = append(w.line, '\n')
	_, err := w.to.Write(w.line)
	return err
}

// unknown stands for a number that is not known, or does not apply.
const unknown = -1

func (w *Writer) submission(o *model.Outcome) {
	j := o.Job
	request := requestOf(j)
	id := int64(j.OriginalID())
	_, end := o.Extent()
	var dependency string
	if j.Dependency != nil {
		dependency = j.Dependency.Text
	}
	// Tools take numProcessors for what the run had.
	w.numbers(seconds(end), id, unknown, optionsOf(j), int64(cmp.Or(o.Run.Slots, j.MinSlots)))
	w.numbers(seconds(j.SubmittedAt), planned(j.BeginAt), planned(j.EndBy), seconds(o.Charge.Begin))
	w.texts(string(j.User), string(o.Charge.Account.Queue), inOneLine(request.Resources), dependency, j.More().PreExec)
	w.texts(string(j.SubmitHost), cmp.Or(o.Run.Launch.Dir, j.SubmitDir), j.More().Input, j.Stdout.Path, j.Stderr.Path)
	w.texts(fmt.Sprintf("%d.%d", seconds(j.SubmittedAt), id))
	w.list(strings.Fields(string(request.Hosts)))
}

func (w *Writer) run(o *model.Outcome, index model.Index, details string) {
	j := o.Job
	account := &o.Charge.Account
	jStatus, exitStatus, exitInfo := statusOf(o)
	name := j.Name
	if j.Array != nil {
		name += j.Array.Spec
	}
	var saap string
	if account.Share != "" {
		saap = "/" + account.Share
	}
	w.list(hostsOf(&o.Run))
	w.numbers(jStatus)
	w.literal(`1.0`) // hostFactor
	w.texts(name, j.Command)
	w.rusage(o)
	w.texts(j.More().Mail.To, account.Project)
	w.numbers(exitStatus, int64(max(o.Run.Slots, j.MaxSlots)))
	w.texts(j.More().LoginShell, "")
	w.numbers(int64(index), inKB(o.Run.Usage.MaxMemory), inKB(o.Run.Usage.MaxSwap))
	w.texts("", "", string(requestOf(j).Reservation), string(j.ServiceClass()))
	w.literal(`0`) // exceptMask
	w.texts(details)
	w.numbers(exitInfo)
	w.literal(`"" -1`) // the warning
	w.texts(saap, j.More().LicenseProject)
}

// rusage has all CPU time as the user's, since hosts report only the sum.
func (w *Writer) rusage(o *model.Outcome) {
	if o.Unstarted.Empty() {
		w.line = fmt.Appendf(w.line, " %f 0.000000", o.Charge.CPU.Seconds())
	} else {
		w.literal(`-1.000000 -1.000000`)
	}
	for range rusageFields - 2 {
		w.numbers(unknown)
	}
}

func (w *Writer) lsf7(j *model.Job) {
	e := j.More()
	w.texts(string(e.Application), e.PostExec)
	w.numbers(limitOf(e.Estimate))
	w.texts(e.JobGroup, e.RequeueCodes)
	w.literal(`0 "" 0 ""`) // options2, resizing and rsvId
	w.texts(e.Description)
	w.literal(`0`) // submitEXT
}

func (w *Writer) lsf9(o *model.Outcome) {
	j := o.Job
	ran, _ := o.Charge.Times()
	var effective string
	if o.Unstarted.Empty() {
		effective = inOneLine(cmp.Or(o.Run.Requirement, requestOf(j).Resources))
	}
	w.numbers(0, limitOf(j.Limits.Run), 0, inKB(o.Run.Usage.AverageMemory))
	w.texts(effective)
	w.literal(`"" -1 "" -1 0 "" 0 0`) // other clusters, flows and provisioning
	w.texts(j.More().OutputDir)
	w.numbers(int64(ran.Round(time.Second) / time.Second))
	w.texts(j.SubmitDir)
	w.literal(`0 "" 0.000000 0.00 0.00 0.00 0.00`) // networks, affinity and energy
	w.list(hostsOf(&o.Run))
	w.literal(`-1 0 0 0 0 0`) // ineligiblePendTime, ranges, requeueTime, GPUs, storage and finishKVP
}

func (w *Writer) literal(fields string) { w.line = append(append(w.line, ' '), fields...) }

func (w *Writer) numbers(numbers ...int64) {
	for _, n := range numbers {
		w.line = strconv.AppendInt(append(w.line, ' '), n, 10)
	}
}

// texts keeps each within its field and its line.
func (w *Writer) texts(texts ...string) {
	for _, t := range texts {
		w.line = append(w.line, ` "`...)
		w.line = append(w.line, strings.ReplaceAll(text.Printable(t), `"`, `""`)...)
		w.line = append(w.line, '"')
	}
}

func (w *Writer) list(texts []string) {
	w.numbers(int64(len(texts)))
	w.texts(texts...)
}

// hostsOf names one for each slot, as most tools expect. Only a large run has the short form.
func hostsOf(r *model.Run) (hosts []string) {
	const mostInFull = 1024
	for _, part := range Parts(r) {
		if r.Slots > mostInFull {
			hosts = append(hosts, fmt.Sprintf("%d*%s", part.Slots, part.Host))
			continue
		}
		for range part.Slots {
			hosts = append(hosts, string(part.Host))
		}
	}
	return hosts
}

func requestOf(j *model.Job) *model.Request { return cmp.Or(j.Request, &model.Request{}) }

func optionsOf(j *model.Job) int64 {
	request := requestOf(j)
	options := int64(subQueue | subProjectName)
	for _, option := range [...]struct {
		bit   int64
		isSet bool
	}{
		{subJobName, j.Name != ""}, {subHost, request.Hosts != ""}, {subExclusive, request.Exclusive},
		{subUserGroup, j.Group != ""}, {subRerunnable, j.Rerunnable}, {subDependCond, j.Dependency != nil},
		{subResReq, request.Resources != ""}, {subInteractive, j.More().Interaction != model.Unattached},
	} {
		if option.isSet {
			options |= option.bit
		}
	}
	return options
}

func inOneLine(requirement string) string { return strings.ReplaceAll(requirement, "\n", " ") }

func inKB(size model.Bytes) int64 { return int64((size + model.KB - 1) / model.KB) }

// planned is for a time that a user has chosen, and so may be any.
func planned(t model.Time) int64 { return min(max(0, seconds(t)), latest) }

func limitOf(d time.Duration) int64 {
	if d <= 0 {
		return unknown
	}
	return min(int64((d-1)/time.Second)+1, latest)
}
