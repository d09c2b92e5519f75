// Package accttest makes lines in the shape of LSF 10's for tests, without the writer that they test.
package accttest

import (
	"cmp"
	"fmt"
	"strings"
)

// Some values of exitInfo, and bits of options.
const (
	TermRequeueOwner, TermOwner = 10, 14
	NamesGroup                  = 0x200
)

// Job is a JOB_FINISH. Its times are in seconds since 1970, and it has no Start if it never ran.
type Job struct {
	ID, Index          int64
	Submit, Start, End int64
	// User defaults to ana, Queue to normal, Command to ./run and Hosts, which has blanks between, to h1.
	User, Queue, Command, Hosts string

	Name, Requirement, Dependency, Share string
	// Ranges are those of an Index of -1, as in "1 1 9 2".
	Ranges string
	// With a Code or a Term it has failed.
	Code, Term, Options int
	CPU                 float64
	Suspended           int64
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// Line has no end.
func (j Job) Line() string {
	status, runTime := 64, j.End-j.Start-j.Suspended
	if j.Code != 0 || j.Term != 0 {
		status = 32
	}
	hosts := strings.Fields(cmp.Or(j.Hosts, "h1"))
	slots := len(hosts)
	list := fmt.Sprintf(`%d "%s"`, slots, strings.Join(hosts, `" "`))
	if j.Start == 0 {
		list = "0"
		runTime = 0
	}
	return fmt.Sprintf(`"JOB_FINISH" "10.108" %d %d 1001 %d %d %d 0 0 %d %s %s %s %s "" "login" "work" "" "" "" "1.1" `,
		j.End, j.ID, j.Options, slots, j.Submit, j.Start, quoted(cmp.Or(j.User, "ana")),
		quoted(cmp.Or(j.Queue, "normal")), quoted(j.Requirement), quoted(j.Dependency)) +
		fmt.Sprintf(`0 %s %d 60.0 %s %s %f 0.000000%s "" "chip" %d %d "" "" %d 4096 0 "" "" "" "" 0 "" %d "" -1 %s `,
			list, status, quoted(j.Name), quoted(cmp.Or(j.Command, "./run")), j.CPU, strings.Repeat(" -1", 17),
			j.Code<<8, slots, j.Index, j.Term, quoted(j.Share)) +
		fmt.Sprintf(`"" "" "" -1 "" "" 1040 "" 0 "" "" 1 1032 "0" 0 -1 0 2048 "" "" -1 "" -1 0 "" 0 0 "" %d "work" `,
			runTime) +
		fmt.Sprintf(`0 "" 0.000000 0.00 0.00 0.00 0.00 %s -1 %s 0 0 0 0`, list, cmp.Or(j.Ranges, "0"))
}
