// Package place says whether and where a job fits. It knows nothing of whose turn that is.
//
// A HostCache owns what hosts have and what is held of it: slots, Counters of resources and limits, guarantees and
// advance reservations. An Allocation is what one run holds. A Matcher stands for all jobs of one MatchKey, and answers
// each Try with a Plan or with what is in the way. A SlotReservation keeps what a blocked job will need. Preempt
// chooses victims for a job, and a Claim keeps its place while they die.
//
// One trial decides for all of them, host by host, in these stages:
//
//	unfit    a lasting reason why the host is not for the job: HOSTS, -m, labels, size
//	unready  a passing reason other than room: closed, away, windows, select[], thresholds
//	freeOn   the slots that no run, preempted run or reservation has a right to
//	drawOn   the counters that the job would draw on there, and how many slots they allow
//	spread   which of the hosts, ranked by tierOf and order[], make up the job's span[] and same[]
//
// A new rule goes in the first stage that has what it needs, with a reason from package pend. It may read the host, the
// MatchKey and the configuration. If it reads more of the job, that must become a part of the MatchKey. If it reads
// anything that changes, the change must go through change, touch or reshape, or blocked jobs are not tried again.
//
// All that is here follows from the log and from what hosts report.
package place
