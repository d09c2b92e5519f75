package submit

import (
	"strings"
	"testing"
)

// The same text is taken for a script, a line of a pack, and bsub's arguments.
func FuzzOptions(f *testing.F) {
	f.Add("#!/bin/sh\r\n#BSUB -J 'a b[1-3]' \\\r\n# -n 2,4 -W 1:30/h -M1G\r\n#BSUB –R x\r\ntrue\r\n")
	f.Add(`-q "a b" -oo out -HK -r -c 5 -- echo '$x' "(y)" # note`)
	f.Fuzz(func(t *testing.T, text string) {
		var job Job
		if job.Complete(nil, nil, strings.NewReader(text)) == nil &&
			(job.Script == "" || job.Limits.Run < 0 || job.MinSlots < 0) {
			t.Errorf("accepted %+v", job)
		}
		for _, line := range logicalLines(text, func(string) bool { return true }) {
			_, _ = job.Options().Parse(strings.Split(line, " ")) // it must only return
			if uses, command, err := job.Options().ScanLine(line); err == nil && job.apply(uses) == nil &&
				len(command) > 0 {
				if !strings.HasPrefix(joinCommand(command), command[0]) {
					t.Errorf("%q lost its first word", command)
				}
			}
		}
	})
}
