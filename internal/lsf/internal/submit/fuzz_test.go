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

func FuzzPack(f *testing.F) {
	f.Add("# first\r\n-J 'a[1-3]' -q long \\\r\n  echo a\n\n-w done(a) -M1G sleep 1 # note\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "<") {
			t.Skip("it could name a file, which would be read")
		}
		jobs, err := parsePack(text)
		if err == nil && len(jobs) == 0 {
			t.Error("it has neither a job nor a fault")
		}
		for i, job := range jobs {
			if job.Line < 1 || i > 0 && job.Line <= jobs[i-1].Line {
				t.Errorf("job %d is of line %d", i, job.Line)
			}
		}
	})
}
