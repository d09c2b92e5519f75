package jobview

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/fit"
)

// The lines of this file avoid what clients look for in bjobs -l, such as "MEM", "Job <" and "Started".

// printWaste leaves the advice on an element to ArrayNeeds.
func (r Row) printWaste(w io.Writer) {
	run := fit.LatestRun(r.Job, r.runTime())
	if run.Peak == 0 {
		return
	}
	fmt.Fprintf(w, "\n RESERVED AND USED%s:\n", onlyIf(!r.State.Finished(), " SO FAR"))
	fmt.Fprintf(w, " Memory: %s;\n", run.DescribeMemory())
	if !run.IsMeasured() {
		fmt.Fprintf(w, " Slots: %d reserved; a run of under %v is too short to judge;\n", run.Slots, fit.Shortest)
		return
	}
	fmt.Fprintf(w, " Slots: %s;\n", run.DescribeSlots())
	var need fit.Need
	need.Add(run)
	if advice := need.Advice(); advice != "" && r.Index == 0 {
		fmt.Fprintf(w, " Would have sufficed: %s;\n", advice)
	}
}

// ArrayNeeds gathers those of the arrays in a listing, whose rows must have their Charges.
type ArrayNeeds map[api.JobID]*arrayNeed

type arrayNeed struct {
	fit.Need
	elements int
	// isOpen says that some have yet to finish.
	isOpen bool
}

// Add takes in a row, which need not be of an array.
func (a ArrayNeeds) Add(r Row) {
	if r.Index == 0 {
		return
	} else if a[r.ID] == nil {
		a[r.ID] = new(arrayNeed)
	}
	need := a[r.ID]
	need.isOpen = need.isOpen || !r.State.Finished()
	if run := fit.LatestRun(r.Job, r.runTime()); run.Slots > 0 {
		need.Add(run)
		need.elements++
	}
}

// Print comes after the last row.
func (a ArrayNeeds) Print(w io.Writer) {
	for _, id := range slices.Sorted(maps.Keys(a)) {
		need := a[id]
		if advice := need.Advice(); advice != "" {
			fmt.Fprintf(w, " ARRAY %d%s, BY THE HUNGRIEST OF %d ELEMENT(S) ABOVE:\n Would have sufficed: %s;\n\n", id,
				onlyIf(need.isOpen, " SO FAR"), need.elements, advice)
		}
	}
}
