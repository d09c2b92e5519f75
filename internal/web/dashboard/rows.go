package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
)

// jobRow is a job, an element, or those of an array's elements that a filter selects.
type jobRow struct {
	listing.Row
	// link is the Link of the visit, or its Within if the row has been narrowed by the page's filter.
	link func(path string, pairs ...string) string
	// index is the parameter of that name, if only some elements have been named.
	index string
	// earlier numbers from 1 the rows that stand for an end after which the job or element was rerun.
	earlier int
}

// rowsOf gives each end of a job that is no array a row of its own.
func rowsOf(found listing.Rows, link func(string, ...string) string) (rows []jobRow) {
	for _, row := range found.Rows {
		whole := jobRow{Row: row, link: link}
		if whole.IsArray() || len(row.Superseded) == 0 {
			rows = append(rows, whole)
			continue
		}
		if whole.standing(allStates) > 0 {
			rows = append(rows, whole.only(row.Job.State))
		}
		earlier := 0
		for _, state := range finished {
			for range row.Superseded[state] {
				earlier++
				rows = append(rows, whole.earlierEnd(state, earlier))
			}
		}
	}
	return rows
}

// only returns a row for one job or element in a state.
func (j jobRow) only(state api.State) jobRow {
	j.Job.State = state
	j.Found = map[api.State]int{state: 1}
	j.Superseded = nil
	return j
}

// earlierEnd is only for an end after which it was rerun.
func (j jobRow) earlierEnd(state api.State, number int) jobRow {
	j = j.only(state)
	j.Superseded = j.Found
	j.earlier = number
	j.Job.End = api.End{}
	return j
}

// standing counts the selected elements that are still in one of some states.
func (j jobRow) standing(states []api.State) int {
	return countIn(j.Found, states) - countIn(j.Superseded, states)
}

// Key tells it from the other rows of its table.
func (j jobRow) Key() string {
	if j.earlier > 0 {
		return fmt.Sprint(j.Ref(), " ", j.earlier)
	}
	return j.Ref()
}

// Name is what bjobs shows.
func (j jobRow) Name() string { return string(cmp.Or(j.Job.Name, j.Job.Command)) }

// IsArray is false of one element.
func (j jobRow) IsArray() bool { return j.Job.Array != "" && len(j.Job.Indices) == 0 }

// Size counts the elements that are selected, and WholeSize all.
func (j jobRow) Size() int      { return countIn(j.Found, allStates) }
func (j jobRow) WholeSize() int { return countIn(j.Counts, allStates) }

func countIn(counts map[api.State]int, states []api.State) (count int) {
	for _, state := range states {
		count += counts[state]
	}
	return count
}

type part struct {
	State api.State
	Count int
	Href  string
}

// Parts has the states that any of the selected elements are in.
func (j jobRow) Parts() (parts []part) {
	for _, state := range allStates {
		if j.Found[state] > 0 {
			parts = append(parts, part{State: state, Count: j.Found[state]})
		}
	}
	for i := range parts {
		// A filter may say more than a state does, and needs no narrowing if it finds only one.
		if len(parts) == 1 && j.Size() < j.WholeSize() {
			parts[i].Href = j.Href()
		} else {
			parts[i].Href = j.at("", "state", filterOf(parts[i].State), "known", "")
		}
	}
	return parts
}

// Ref names the job, or the element if it stands for one.
func (j jobRow) Ref() string {
	ref := api.JobRef{ID: j.Job.ID}
	if len(j.Job.Indices) == 1 {
		ref.Elements = ref.Elements.Append(j.Job.Indices[0])
	}
	return ref.String()
}

func (j jobRow) at(below string, pairs ...string) string {
	if j.index != "" {
		pairs = append(pairs, "index", j.index)
	}
	return j.link("/jobs/"+j.Ref()+below, pairs...)
}

// Href leads to its page, and Choice to what an action would do to it.
func (j jobRow) Href() string   { return j.at("") }
func (j jobRow) Choice() string { return j.at("/choice") }

// WholeHref leads to all of an array's elements.
func (j jobRow) WholeHref() string {
	var blanks []string
	for _, p := range jobParameters {
		blanks = append(blanks, p.key, "")
	}
	return j.link("/jobs/"+j.Ref(), append(blanks, "index", "")...)
}

// Actions has those that the visitor may take, and that would change any of the selected elements.
func (j jobRow) Actions() (names []string) {
	if !j.MayControl || j.Job.Imported {
		return nil
	}
	for _, a := range actions {
		if j.standing(a.states) > 0 && (a.name != "rerun" || j.Job.Interactive == "") {
			names = append(names, a.name)
		}
	}
	return names
}

// describeEnd says how a run has ended.
func describeEnd(end api.End) string {
	const signalled = 128
	if end.Reason != "" {
		return end.Reason.Describe()
	} else if end.ExitCode == nil {
		return "Exited without an exit code"
	}
	code := int(*end.ExitCode)
	text := fmt.Sprint("Exited with exit code ", code)
	switch names := api.Signals(); {
	case code > signalled && code-signalled <= len(names):
		return fmt.Sprintf("%s: signal %s (%v)", text, names[code-signalled-1], syscall.Signal(code-signalled))
	case code == 127:
		return text + ", which a shell gives for a command that is not found"
	case code == 126:
		return text + ", which a shell gives for a command that it cannot execute"
	}
	return text
}

// Ending says how one that has finished did so.
func (j jobRow) Ending() string {
	if j.Job.State == api.Done && j.Job.End.Reason == "" {
		return "Done successfully"
	}
	return describeEnd(j.Job.End)
}

// Remark says in a line why it waits, or why it has failed.
func (j jobRow) Remark() string {
	switch {
	case j.earlier > 0 && !j.Job.End.At.IsZero():
		return fmt.Sprintf("%s, at %s. It has been rerun since.", j.Ending(), when(j.Job.End.At))
	case j.earlier > 0:
		return "An earlier end: it has been rerun since"
	case len(j.Superseded) > 0:
		return "Some have been rerun since, and each of their ends counts"
	case len(j.Job.Reasons) > 0 && (!j.IsArray() || j.waitsAlike()):
		return chiefReason(j.Job.Reasons).String()
	case j.Job.State == api.Exited:
		return j.Ending()
	}
	return ""
}

// unsuitable are the reasons of hosts that a job could never have used.
var unsuitable = []string{
	"host_private", "host_not_in_queue", "host_not_asked", "host_avoided", "host_labelled", "host_not_reserved",
	"host_not_selected", "host_too_small", "host_not_launched",
}

// chiefReason is the first, unless that is of some hosts: then it is what is true of most of those that would suit.
func chiefReason(reasons []api.Reason) api.Reason {
	if reasons[0].Hosts == 0 {
		return reasons[0]
	}
	weight := func(r api.Reason) int {
		if slices.Contains(unsuitable, r.Code) {
			return 0
		}
		return r.Hosts
	}
	return slices.MaxFunc(reasons, func(a, b api.Reason) int { return cmp.Compare(weight(a), weight(b)) })
}

// waitsAlike reports whether an array's reasons are of the selected elements: they are of its foremost that wait.
func (j jobRow) waitsAlike() bool {
	selected := countIn(j.Found, waiting)
	return selected > 0 && selected == countIn(j.Counts, waiting)
}

// Note is its Remark, or else its hosts.
func (j jobRow) Note() string {
	switch hosts := j.Hosts(); {
	case j.Remark() != "" || j.Job.Run.Host == "":
		return j.Remark()
	case len(hosts) > 1:
		return "on " + hosts[0].Host + " and others"
	}
	return "on " + j.Job.Run.Host
}

// Hosts are those of its run.
func (j jobRow) Hosts() []api.Part {
	if run := j.Job.Run; len(run.Parts) == 0 {
		return []api.Part{{Host: run.Host, Slots: run.Slots}}
	}
	return j.Job.Run.Parts
}

// slotsOf counts those that an unfinished job has, on a host if that is one of its own, or asks for.
func slotsOf(job *api.Job, host string) int {
	if job.State.Finished() {
		return 0
	} else if i := slices.IndexFunc(job.Run.Parts, func(p api.Part) bool { return p.Host == host }); i >= 0 {
		return int(job.Run.Parts[i].Slots)
	}
	return int(cmp.Or(job.Run.Slots, job.MinSlots))
}

// RanFor is until its end, or until now.
func (j jobRow) RanFor() time.Duration {
	if j.Job.Run.StartedAt.IsZero() {
		return 0
	}
	return max(0, cmp.Or(j.Job.End.At, time.Now()).Sub(j.Job.Run.StartedAt)-j.Job.Run.Suspended)
}
