package submit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
)

// runEsubs has an esub with that body look at a job, and returns what it printed.
func runEsubs(t *testing.T, job *Job, unit, body string) (string, error) {
	t.Helper()
	var printed strings.Builder
	site := Site{Dir: t.TempDir(), Unit: unit, Messages: &printed}
	script := "#!/bin/sh\n. \"$LSB_SUB_PARM_FILE\"\nchange() { printf '%s\\n' \"$@\" >>\"$LSB_SUB_MODIFY_FILE\"; }\n" +
		body + "\n"
	if err := os.WriteFile(filepath.Join(site.Dir, "esub"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	err := site.RunEsubs(job)
	return printed.String(), err
}

func mustComplete(t *testing.T, args, script string) *Job {
	t.Helper()
	job, err := complete(strings.Fields(args), script)
	if err != nil {
		t.Fatal(err)
	}
	return &job
}

func TestWhatAnEsubChanges(t *testing.T) {
	for _, c := range []struct{ before, changes, after string }{
		{"-H -x -B -N", "LSB_SUB_HOLD=N LSB_SUB_EXCLUSIVE=n LSB_SUB_NOTIFY_BEGIN=0 LSB_SUB_NOTIFY_END=", ""},
		{"", "LSB_SUB_HOLD=N LSB_SUB_INTERACTIVE=N LSB_SUB_PTY=N", ""},
		{"", "LSB_SUB_HOLD=Y LSB_SUB_EXCLUSIVE=yes", "-H -x"},
		{"-r", "LSB_SUB_RERUNNABLE=N", "-rn"},
		{"-r -rn", "LSB_SUB_RERUNNABLE=Y", "-r"},
		{"-Is", "LSB_SUB_INTERACTIVE=N", ""},
		{"-Ip", "LSB_SUB_PTY=N", "-I"},
		{"", `"LSB_SUB_JOB_NAME='it'\\''s'" "export LSB_SUB_QUEUE='q'"`, "-J it's -q q"},
		{"-M 4GB", "LSB_SUB_RLIMIT_RSS=$((LSB_SUB_RLIMIT_RSS * 2))", "-M 8192"},
		{
			"-R rusage[mem=8:a=1] -n 2", "LSB_SUB_MEM_USAGE=50 LSB_SUB_NUM_TASKS=3",
			"-R rusage[a=1] -R rusage[mem=50] -n 3",
		},
	} {
		job := mustComplete(t, c.before+" true", "")
		_, err := runEsubs(t, job, "MB", "change "+c.changes)
		if diff := cmp.Diff(mustComplete(t, c.after+" true", "").JobRequest, job.JobRequest); err != nil || diff != "" {
			t.Errorf("%s with %s: error %v (-want +got):\n%s", c.before, c.changes, err, diff)
		}
	}
}

const scriptOfLines = "#!/bin/bash\n# a comment\nprintf '%s\\\\n' \"\\$HOME\"\n"

func TestWritingBackWhatWasShownChangesNothing(t *testing.T) {
	for _, body := range []string{
		`cat "$LSB_SUB_PARM_FILE" >"$LSB_SUB_MODIFY_FILE"`,
		`change "LSB_SUB_COMMAND_LINE=\"$LSB_SUB_COMMAND_LINE\"" "LSB_SUB_RLIMIT_RSS=$LSB_SUB_RLIMIT_RSS"`,
		`change "LSB_SUB_COMMAND_LINE=$LSB_SUB_COMMAND_LINE"`,
	} {
		job := mustComplete(t, "-Is -M 500MB -D 1.5 -W 1.5s -n 2,4 -R ssd -R mem>1 -oo out", scriptOfLines)
		want := job.JobRequest
		_, err := runEsubs(t, job, "GB", body)
		if diff := cmp.Diff(want, job.JobRequest); err != nil || diff != "" {
			t.Errorf("%s: error %v (-want +got):\n%s", body, err, diff)
		}
	}
}

func TestAnEsubSeesSizesAsNumbers(t *testing.T) {
	for unit, want := range map[string]string{
		"": "4096 0 8 1024 9", "KB": "4194304 0 8 1024 9", "g": "4 0 8 1024 9", "TB": "1 0 8 1024 9",
	} {
		job := mustComplete(t, "-M 4GB -C 0 -S 8 -D 1m -F 9 true", "")
		got, err := runEsubs(t, job, unit,
			"echo $LSB_SUB_RLIMIT_RSS $LSB_SUB_RLIMIT_CORE $LSB_SUB_RLIMIT_STACK $LSB_SUB_RLIMIT_DATA "+
				"$LSB_SUB_RLIMIT_FSIZE")
		if err != nil || got != want+"\n" {
			t.Errorf("in %q: got %q (%v), want %s", unit, got, err, want)
		}
	}
}

func TestAnEsubWrapsACommandAndSetsVariables(t *testing.T) {
	job := mustComplete(t, "sleep 1", "")
	_, err := runEsubs(t, job, "", `change "LSB_SUB_COMMAND_LINE=\"nice $LSB_SUB_COMMAND_LINE\""
		printf '%s\n' 'export A=1' "B='x y'" 'C = "z"' '# D=1' >"$LSB_SUB_MODIFY_ENVFILE"`)
	if got := fmt.Sprintf("%s %q", job.Command, job.environment(nil)); err != nil ||
		got != `nice sleep 1 ["A=1" "B=x y" "C=z"]` {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestChangesThatAreRefused(t *testing.T) {
	for body, want := range map[string]string{
		`change "LSB_SUB_COMMAND_LINE=\"nice $LSB_SUB_COMMAND_LINE\""`: "cannot be changed for a script",
		"change LSB_SUB_COMMAND_LINE=SUB_RESET":                        "cannot be removed",
		"change LSB_SUB_HOLD=maybe":                                    "must be Y or N",
		`echo 'set A=1' >"$LSB_SUB_MODIFY_ENVFILE"`:                    `"set A" is not the name of a variable`,
	} {
		job := mustComplete(t, "", scriptOfLines)
		if _, err := runEsubs(t, job, "", body); err == nil || !strings.Contains(err.Error(), want) ||
			job.Script != api.Text(scriptOfLines) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}

func TestTheOrderOfEsubs(t *testing.T) {
	for asked, want := range map[api.Text]string{
		"":              "[{ [] false} {m [] true} {n [] true}]",
		"b n a b":       "[{ [] false} {m [] true} {n [] true} {b [] false} {a [] false}]",
		"m(1,2) m(1,2)": "[{ [] false} {m [1 2] true} {n [] true}]",
		"a(1) a a(2) n": "[{ [] false} {m [] true} {n [] true} {a [1] false} {a [2] false}]",
	} {
		if got := fmt.Sprint(Site{Mandatory: "m n m"}.esubsInOrder(asked)); got != want {
			t.Errorf("-a %q runs %s, want %s", asked, got, want)
		}
	}
}

func TestWhatAnEsubIsPromised(t *testing.T) {
	t.Setenv("LSB_SUB_MODIFY", "Y")
	t.Setenv("LSB_SUB_QUEUE", "stale")
	job := mustComplete(t, "-a x -a y(1) -n 2,4 -R rusage[mem=2GB/host] -W 9 -wa USR1 -wt 1 sleep 5", "")
	got, err := runEsubs(t, job, "KB",
		`echo "$LSB_SUB_COMMANDNAME $LSB_SUB_NUM_TASKS $LSB_SUB_MAX_NUM_TASKS $LSB_SUB_MEM_USAGE"
		echo "<$LSB_SUB_MODIFY$LSB_SUB_QUEUE>"
		printenv LSB_SUB_ADDITIONAL LSB_SUB_COMMAND_LINE LSB_SUB_JOB_WARNING_ACTION LSB_SUB_JOB_ACTION_WARNING_TIME`)
	if want := "sleep 2 4 2048\n<>\nx y(1)\nsleep 5\nUSR1\n60\n"; err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestAnOutdatedParameterUndoesNoChange(t *testing.T) {
	job := mustComplete(t, "-n 2 -R rusage[mem=8] true", "")
	_, err := runEsubs(t, job, "MB",
		`sed '/RES_REQ/s/8/9/; /_PROCESSORS/s/2/1/' "$LSB_SUB_PARM_FILE" | sort -r >"$LSB_SUB_MODIFY_FILE"`)
	if got := fmt.Sprint(job.MinSlots, job.MaxSlots, job.Resources); err != nil || got != "1 1 [rusage[mem=9]]" {
		t.Errorf("got %s (%v)", got, err)
	}
}
