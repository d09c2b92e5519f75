package jobview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// ReasonLevel says which of a pending job's reasons are shown. It is the digit of bjobs -p0 to -p3.
type ReasonLevel int

// The levels.
const (
	AllReasons ReasonLevel = iota
	KeyReason
	// CandidateReasons leaves out the hosts that could not take the job even if they were idle.
	CandidateReasons
	ReasonsByKind
)

// ReasonFields are those of -o that need JobQuery.Explain.
var ReasonFields = []string{"pend_reason", "pendstate"}

// ineligible are the codes of the reasons that would keep a job waiting in an idle cluster.
var ineligible = []string{
	"held", "dependency", "dependency_never_met", "begin_time", "queue_inactive", "queue_window", "queue_gone",
	"application_gone",
}

// noCandidate are the codes of the reasons of hosts that are not there for the job at all.
var noCandidate = []string{
	"host_private", "host_not_in_queue", "host_not_asked", "host_avoided", "host_labelled", "host_not_reserved",
	"host_not_selected", "host_too_small", "host_closed", "host_unavailable", "host_faulty", "host_not_launched",
	"host_launching", "host_draining", "host_window", "host_lacks_user",
}

func (r Row) pendState() string {
	isIneligible := func(reason api.Reason) bool { return slices.Contains(ineligible, reason.Code) }
	switch {
	case r.State != api.Pending && r.State != api.Held:
		return "NOTPEND"
	case slices.ContainsFunc(r.Reasons, isIneligible):
		return "IPEND"
	}
	return "EPEND"
}

// pendReason is the same at any level.
func (r Row) pendReason() string {
	r.Level = AllReasons
	return onlyIf(r.Run.Host == "", strings.Join(r.reasons(), " "))
}

// reasons says why a job waits or is suspended, each as LSF ends it.
func (r Row) reasons() (lines []string) {
	waits := r.State == api.Pending || r.State == api.Held
	switch {
	case r.State == api.Suspended:
		return []string{"The job was suspended by user;"}
	case r.State == api.Unknown:
		return []string{"Unable to reach the execution host;"}
	case r.Level == KeyReason && waits && len(r.Reasons) > 0:
		return reasonLines("", []api.Reason{keyReason(r.Reasons)})
	case r.Requeued != "" && waits:
		lines = append(lines, "The job was requeued: "+r.Requeued.Describe()+";")
	}
	if r.Level < CandidateReasons {
		return append(lines, reasonLines("", r.Reasons)...)
	}
	own, candidates, others := partReasons(r.Reasons)
	lines = append(lines, reasonLines("", own)...)
	all := countHosts(candidates) + countHosts(others)
	if all > 0 {
		lines = append(lines, hostReasonLines("Candidate", candidates, all)...)
	}
	if all > 0 && r.Level == ReasonsByKind {
		lines = append(lines, hostReasonLines("Non-candidate", others, all)...)
	}
	return lines
}

// keyReason is the job's own if that comes first, and else the commonest of the hosts that are the nearest to fitting.
func keyReason(reasons []api.Reason) api.Reason {
	if reasons[0].Hosts == 0 {
		return reasons[0]
	}
	_, candidates, others := partReasons(reasons)
	return append(candidates, others...)[0]
}

// partReasons puts the commonest of the hosts' reasons first.
func partReasons(reasons []api.Reason) (own, candidates, others []api.Reason) {
	commonestFirst := func(a, b api.Reason) int { return cmp.Compare(b.Hosts, a.Hosts) }
	for _, reason := range slices.SortedStableFunc(slices.Values(reasons), commonestFirst) {
		switch {
		case reason.Hosts == 0:
			own = append(own, reason)
		case slices.Contains(noCandidate, reason.Code):
			others = append(others, reason)
		default:
			candidates = append(candidates, reason)
		}
	}
	return own, candidates, others
}

func countHosts(reasons []api.Reason) (hosts int) {
	for _, reason := range reasons {
		hosts += reason.Hosts
	}
	return hosts
}

func hostReasonLines(kind string, reasons []api.Reason, allHosts int) []string {
	title := fmt.Sprintf("%s host pending reasons (%d of %d hosts)", kind, countHosts(reasons), allHosts)
	if len(reasons) == 0 {
		return []string{title + "."}
	}
	return append([]string{title + ":"}, reasonLines("  ", reasons)...)
}

func reasonLines(indent string, reasons []api.Reason) (lines []string) {
	for _, reason := range reasons {
		lines = append(lines, indent+text.Printable(reason.String())+";")
	}
	return lines
}
