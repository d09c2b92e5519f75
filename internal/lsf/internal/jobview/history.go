package jobview

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

// History is the layout of bhist. Its rows must have their Events and Charges.
type History struct {
	Long
	Brief, Wide bool
}

// Print implements Layout.
func (h History) Print(w io.Writer, r Row, first bool) {
	const titles = "PEND    PSUSP   RUN     USUSP   SSUSP   UNKWN   TOTAL"
	if h.Brief {
		if first {
			fmt.Fprintln(w, "Summary of time in seconds spent in various states:\nJOBID   USER    JOB_NAME  "+titles)
		}
		user, name := text.Printable(r.User), text.Printable(r.name())
		if !h.Wide {
			user, name = tabular.Head(user, 7), tabular.Tail(name, 9)
		}
		fmt.Fprintf(w, "%-7s %-7s %-9s %s\n", r.withIndex(fmt.Sprint(r.ID)), user, name, r.timesInStates())
		return
	}
	h.title(w, r, first, false)
	h.submission(w, r, r.firstQueue())
	for _, e := range r.Events {
		if e.Kind == api.EventEnded {
			h.outcome(w, r)
		} else if text := r.describeEvent(e); text != "" {
			h.event(w, e.At, text+";")
		}
	}
	if r.End.PostFailed {
		h.event(w, r.End.At, "Post job process failed;")
	}
	if r.State == api.Paused || r.State == api.Pending && r.Requeued == api.RequeuedByPreemption {
		r.printReasons(w)
	}
	fmt.Fprintf(w, "\nSummary of time in seconds spent in various states by  %s\n  %s\n  %s\n\n",
		h.date(r.lastMoment()), titles, r.timesInStates())
}

func (r Row) firstQueue() string {
	for _, e := range r.Events {
		if from, _, _ := strings.Cut(e.Detail, " "); e.Kind == api.EventSwitched {
			return from
		}
	}
	return r.Queue
}

func (r Row) describeEvent(e api.Event) string {
	switch e.Kind {
	case api.EventHeld, api.EventSuspended:
		return "Suspended by the user or administrator"
	case api.EventReleased:
		return "Pending: resumed"
	case api.EventModified:
		return "Parameters of Job are changed"
	case api.EventCommented:
		return fmt.Sprintf("Reason <%s>", cmp.Or(e.Detail, "(hidden)"))
	case api.EventSwitched:
		return "Switched from <" + strings.Replace(e.Detail, " ", "> to <", 1) + ">"
	case api.EventDispatched:
		return "Dispatched to <" + e.Detail + ">"
	case api.EventStarted:
		if r.Redacted {
			return fmt.Sprintf("Starting (Pid %d)", r.Run.PID)
		}
		return fmt.Sprintf("Starting (Pid %d), Execution Home <%s>, Execution CWD <%s>", r.Run.PID, r.Run.Home,
			r.Run.Dir)
	case api.EventPaused:
		if e.PreemptedBy.ID != 0 {
			return "Preempted by " + describePreemptor(e.PreemptedBy)
		}
		return "Suspended by the system"
	case api.EventResumed:
		return "Running"
	case api.EventUnknown:
		return "Unknown; unable to reach the execution host"
	case api.EventDoomed:
		return "Signal <KILL> requested: " + e.Detail
	case api.EventRequeued:
		return "Pending: requeued: " + api.EndReason(e.Detail).Describe()
	default:
		return ""
	}
}

func (r Row) lastMoment() time.Time {
	if r.State.Finished() && len(r.Events) > 0 {
		return r.Events[len(r.Events)-1].At
	}
	return time.Now()
}

// timesInStates goes by whole seconds of the clock, so that the parts add up to the total. Those of a
// job that was rerun are from then on.
func (r Row) timesInStates() string {
	seconds := map[api.State]int64{}
	total := int64(0)
	for i, e := range r.Events {
		until := r.lastMoment()
		if i+1 < len(r.Events) {
			until = r.Events[i+1].At
		}
		spent := max(0, until.Unix()-max(e.At.Unix(), r.RerunAt.Unix()))
		seconds[e.State], total = seconds[e.State]+spent, total+spent
	}
	if r.EventsOmitted {
		r.correctByCharges(seconds, total)
	}
	var row strings.Builder
	for _, state := range [...]api.State{api.Pending, api.Held, api.Running, api.Suspended, api.Paused, api.Unknown} {
		fmt.Fprintf(&row, "%-7d ", seconds[state])
	}
	return row.String() + fmt.Sprint(total)
}

// correctByCharges takes from the ledger how long a job ran and was suspended, and leaves it waiting for the rest. The
// events that are left can only tell which state of a pair it was mostly in.
func (r Row) correctByCharges(seconds map[api.State]int64, total int64) {
	divide := func(whole int64, usual, other api.State) {
		seconds[other] = min(seconds[other], whole)
		seconds[usual] = whole - seconds[other]
	}
	// The times are laid end to end on the clock. Rounded each by itself, two could take a second from the third.
	end := r.lastMoment()
	inLast := func(d time.Duration) int64 { return min(total, end.Unix()-end.Add(-d).Unix()) }
	suspended := inLast(r.Charged.Suspended)
	started := inLast(r.Charged.Suspended + r.Charged.Ran)
	divide(started-suspended, api.Running, api.Unknown)
	divide(total-started, api.Pending, api.Held)
	if seconds[api.Paused] > seconds[api.Suspended] {
		divide(suspended, api.Paused, api.Suspended)
	} else {
		divide(suspended, api.Suspended, api.Paused)
	}
}
