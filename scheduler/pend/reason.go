// Package pend has the pending reasons: why a job has not started, as a code for programs and in words for people.
package pend

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Code names a reason. Users see it, and docs/api.md lists them all.
type Code string

// Reason is one reason why a job's pending elements have not started. Its zero value is none.
type Reason struct {
	Code Code
	// Subject names the resource, limit, label, test, load index, reservation, pool or job that is in the way.
	Subject string
	// Of is what a limit counts.
	Of model.ResourceName
	// Detail is a pool's last error, or where a resource is awaited.
	Detail string
	// Need is what the job asks, and Free and Total what there is: of hosts, on the best.
	Need, Free, Total model.Amount
	// At is when it is expected to be gone, if that is known.
	At model.Time
	// Count is of jobs ahead, of slots reserved, or an array's limit.
	Count int
	// Hosts counts the hosts of which it is true, if it is about hosts.
	Hosts int32
	// Personal says that it is a limit on the job's user alone, so that other users' jobs have no bearing on it.
	Personal bool
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// Text returns the reason as users see it. Anybody may see it, so it quotes no path or command.
func (r Reason) Text() string {
	return cmp.Or(placeholder.ReplaceAllStringFunc(texts[r.Code], r.field), string(r.Code))
}

// Describe returns the reason as the API has it.
func (r Reason) Describe() api.Reason {
	return api.Reason{
		Code: string(r.Code), Text: r.Text(), Hosts: int(r.Hosts), Subject: r.Subject, Count: r.Count,
		Need: r.Need.Units(), Free: r.Free.Units(), Total: r.Total.Units(), At: r.At.Std(),
	}
}

func (r Reason) field(name string) string {
	switch name {
	case "{subject}":
		return r.Subject
	case "{of}":
		return string(r.Of)
	case "{count}":
		return strconv.Itoa(r.Count)
	case "{need}":
		return r.amount(r.Need)
	case "{free}":
		return r.amount(r.Free)
	case "{total}":
		return r.amount(r.Total)
	case "{detail}":
		return strings.TrimSuffix(": "+r.Detail, ": ")
	case "{at}":
		return r.At.Std().Format(time.ANSIC)
	}
	if r.At == 0 {
		return ""
	}
	return " (until " + r.field("{at}") + ")"
}

func (r Reason) amount(a model.Amount) string {
	if cmp.Or(r.Of, model.ResourceName(r.Subject)).IsSize() {
		return strconv.FormatFloat(a.Units(), 'f', 0, 64) + " MB"
	}
	return a.String()
}
