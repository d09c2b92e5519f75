package submit

import (
	"fmt"
	"strings"
	"testing"
)

func TestPastedDirectivesCountAndStayComments(t *testing.T) {
	const body = "echo\u00a0–n “x”\n\u00a0# no directive\n"
	job := mustComplete(t, "",
		"\u00a0#BSUB –q a \\\u00a0\n\u2003# −n\u20092\n\u200b#\u00a0BSUB\u00a0—J 'b\u00a0c'\n"+body)
	if got := fmt.Sprint(job.Queues, job.MinSlots, job.Name, job.Warnings); got != "[a] 2b\u00a0c[]" {
		t.Errorf("got %q", got)
	}
	if want := "#BSUB –q a \\\u00a0\n# −n\u20092\n#\u00a0BSUB\u00a0—J 'b\u00a0c'\n" + body; string(job.Script) != want {
		t.Errorf("the script is %q, want %q", job.Script, want)
	}
}

func TestPastedPackFiles(t *testing.T) {
	jobs, err := parsePack("\u00a0# a comment\n\u200b\n–q\u00a0a\u00a0echo –n a\u00a0b\n")
	if err != nil || len(jobs) != 1 || fmt.Sprint(jobs[0].Queues, jobs[0].Command) != "[a]echo –n a\u00a0b" {
		t.Errorf("got %+v (%v)", jobs, err)
	}
	_, err = parsePack("true\n-J “a b” true\n")
	if !strings.HasPrefix(fmt.Sprint(err), "Line#2 -J: “a has the curly quote") {
		t.Errorf("got %v", err)
	}
}

func TestWarningsAreBounded(t *testing.T) {
	var job Job
	for i := range 1000 {
		job.warnf("%d", i)
	}
	if len(job.Warnings) != 100 {
		t.Errorf("got %d", len(job.Warnings))
	}
}

func TestWhichBracketsMakeAnArray(t *testing.T) {
	for text, array := range map[string]string{
		"x_([a,b])": "", "x[a,b]": "", "x]": "", "[a]x": "", "x_([1,2])": "",
		"x[1-5]": "[1-5]", "x[a][2]%1": "[2]%1",
		// The master refuses these.
		"x[1-": "[1-", "x[]": "[]", "x[$N]": "[$N]", "x[1-n]": "[1-n]", "x[1–5]": "[1–5]", "x[1]%": "[1]%",
	} {
		job := mustComplete(t, "-J "+text+" true", "")
		if job.Array != array || string(job.Name)+job.Array != text {
			t.Errorf("%s gives the name %q and the array %q", text, job.Name, job.Array)
		}
		if warned := len(job.Warnings) > 0; warned != (array == "" && strings.Contains(text, "1")) {
			t.Errorf("%s: warnings %q", text, job.Warnings)
		}
	}
}

func TestIndicesBeforeTheEndOfANameAreRefused(t *testing.T) {
	for _, name := range []string{"run[1-3].sh", "x[2]y", "(a)[1,2]b", "x_([1])_[1-3].sh"} {
		_, err := complete([]string{"-J", name, "true"}, "")
		if !strings.HasPrefix(fmt.Sprint(err), "-J: Bad job name") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDamagedDirectivesAreRefusedByLine(t *testing.T) {
	for line, want := range map[string]string{
		"#BSUB \x96q long": "UTF-8", "#BSUB\xa0-J a": "UTF-8", "\xa0#BSUB -J a": "UTF-8", "#\xa0BSUB -J a": "UTF-8",
		"#BSUB -J \x93a\x94": "UTF-8", "#BSUB -J\xa0a": "UTF-8", "#BSUB -H \x96J a": "UTF-8",
		"#BSUB \ufffdq long": "UTF-8", "#BSUB -H \\\n\xa0# -J a": "UTF-8",
		"#BSUB q long": "dash", "# BSUB n 4 -q long # four": "dash", "#BSUB x": "dash",
	} {
		script := "#!/bin/sh\n" + line + "\ntrue\n"
		_, err := complete(nil, script)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "Line 2 of the script") || !strings.Contains(got, want) {
			t.Errorf("%q: got %v", line, err)
		}
		if !hasDirectives(script) {
			t.Errorf("%q: as a file it would be run unread", line)
		}
	}
	_, err := parsePack("true\n-H \x96J pk true\n")
	if got := fmt.Sprint(err); !strings.HasPrefix(got, "Line#2") || !strings.Contains(got, "UTF-8") {
		t.Errorf("a pack file: got %v", err)
	}
	if _, err := complete([]string{"-H", "\x96q", "long", "true"}, ""); !strings.Contains(fmt.Sprint(err), "UTF-8") {
		t.Errorf("a command line: got %v", err)
	}
}

func TestCommentsQuotesAndCommandsMayHoldAnyBytes(t *testing.T) {
	const script = "#BSUB\n#BSUB # q long\n# BSUB a job of ours\n#BSUB options f\xfcr uns\n##BSUB \x96q long\n" +
		"#BSUB -J 'caf\xe9' # \x96 a name\necho \x93a\x94\n"
	job := mustComplete(t, "", script)
	if job.Name != "caf\xe9" || job.Queues != nil || job.Script != script {
		t.Errorf("got %+v", job)
	}
	if _, err := parsePack("-H ./caf\xe9 \x96n\n"); err != nil {
		t.Error(err)
	}
}

func TestOtherScriptsQuotationMarksAreText(t *testing.T) {
	if job := mustComplete(t, "-J «x» -Jd 「x」 true", ""); job.Name != "«x»" || job.Description != "「x」" {
		t.Errorf("got %q and %q", job.Name, job.Description)
	}
}
