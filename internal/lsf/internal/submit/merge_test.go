package submit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOptionsThatSpeakOfOneThingAreMerged(t *testing.T) {
	for _, c := range []struct{ commandLine, directives, want string }{
		{"-gpu num=2 -gpu mode=shared", "", "-gpu num=2:mode=shared"},
		{"-gpu - -gpu num=2 -gpu -", "", "-gpu num=2"},
		{"", "-gpu ''", "-gpu -"},
		{"-gpu mode=shared", "-gpu num=2:mode=exclusive_process", "-gpu num=2:mode=shared"},
		{"-gpu num=1", "-gpu num=2", "-gpu num=1"},
		{"-w a -w b||c -w d", "", "-w '(a) && (b||c) && (d)'"},
		{"-w a", "-w b", "-w a"},
		{"-m a -m b", "-m c", "-m 'a b'"},
		{"-Is -I", "", "-Is"},
		{"-I", "-Is", "-I"},
		{"-o a", "-oo b", "-o a"},
		{"-a x -a y", "-a z", "-a 'z x y'"},
		{"-R ssd", "-R rusage[mem=8GB]", "-R rusage[mem=8GB] -R ssd"},
		{"-R ssd -R span[ptile=1]", "-R 'hdd order[ut] span[hosts=1]' -R big", "-R order[ut] -R ssd -R span[ptile=1]"},
		{
			"-R rusage[mem=1]", "-R 'rusage[mem=8:duration=5, a=1:duration=2]'",
			"-R rusage[a=1:duration=2] -R rusage[mem=1]",
		},
		{"-R rusage[mem=1]", "-R rusage[a=1:mem=8||b=1:mem=9]", "-R rusage[a=1||b=1] -R rusage[mem=1]"},
		{"-R rusage[a=2]", "-R rusage[a=1||b=1]", "-R rusage[a=2]"},
	} {
		got := mustComplete(t, c.commandLine, "#BSUB "+c.directives+"\ntrue\n")
		want := mustComplete(t, "", "#BSUB "+c.want+"\ntrue\n")
		got.Script = want.Script
		if diff := cmp.Diff(want.JobRequest, got.JobRequest); diff != "" || got.Warnings != nil {
			t.Errorf("%+v: warnings %q (-want +got):\n%s", c, got.Warnings, diff)
		}
	}
}

func TestAScriptsEnvironmentRulesAreKept(t *testing.T) {
	for args, want := range map[string]string{"-env B=3": "[A=1 C=4 B=3]", "-env none": "[B=2 C=4]"} {
		job := mustComplete(t, args, "#BSUB -env all,B=2,C=4\ntrue\n")
		if got := fmt.Sprint(job.environment([]string{"A=1"})); got != want {
			t.Errorf("%s gives %s, want %s", args, got, want)
		}
	}
}

func TestNoRepeatIsDroppedInSilence(t *testing.T) {
	for args, want := range map[string]string{
		"-q a -q b":   "[-q is given more than once; -q b counts.]",
		"-W 1 -W 2":   "[-W is given more than once; -W 1 counts.]",
		"-o a -oo b":  "[-o is given more than once; -oo b counts.]",
		"-r -rn":      "[-r is given more than once; -rn counts.]",
		"-n 1 -n 1":   "[]",
		"-E a -E b":   "-E is given twice",
		"-Ep a -Ep b": "-Ep is given twice",
	} {
		job, err := complete(strings.Fields(args+" true"), "")
		if got := fmt.Sprint(job.Warnings, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestWhatTheHostMustKnowPassesEnvNone(t *testing.T) {
	env := mustComplete(t, "-env none true", "").environment([]string{"A=1", "LSB_EXIT_IF_CWD_NOTEXIST=N"})
	if got := fmt.Sprint(env); got != "[LSB_EXIT_IF_CWD_NOTEXIST=N]" {
		t.Errorf("got %s", got)
	}
}
