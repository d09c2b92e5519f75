package submit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

func complete(args []string, script string) (Job, error) {
	var job Job
	uses, command, err := job.Options().Scan(args)
	if err == nil {
		err = job.Complete(uses, command, strings.NewReader(script))
	}
	return job, err
}

func TestDirectives(t *testing.T) {
	type request = api.JobRequest
	for text, want := range map[string]request{
		`#BSUB -q "a b"`:                {Queues: []string{"a", "b"}},
		"#BSUB -q a\n#BSUB -q b -n 2,4": {Queues: []string{"b"}, MinSlots: 2, MaxSlots: 4},
		"#BSUB -W 1:30\n#BSUB -W 5":     {Limits: api.LimitRequest{Run: 90 * time.Minute}},
		"#BSUB -W720":                   {Limits: api.LimitRequest{Run: 12 * time.Hour}},
		"#BSUB -W 00:08/node1":          {Limits: api.LimitRequest{Run: 8 * time.Minute}},
		"#BSUB -W 1.7":                  {Limits: api.LimitRequest{Run: 102 * time.Second}},
		"#BSUB -W 2s":                   {Limits: api.LimitRequest{Run: 2 * time.Second}},
		"#BSUB -M3GB -c 1:00 -p 4\n#BSUB -M 1": {
			Limits: api.LimitRequest{Memory: "3GB", CPU: time.Hour, Processes: 4},
		},
		"#BSUB -C 0 -S 8 -D 9 -F 1G": {
			Limits: api.LimitRequest{Core: "0", Stack: "8", Data: "9", File: "1G"},
		},
		"#BSUB -We 1:00 -wa 'USR2' -wt 5": {
			Extras: api.Extras{Estimate: time.Hour, WarnSignal: "USR2", WarnBefore: 5 * time.Minute},
		},
		"#BSUB -app p -g /a/b -L /bin/csh -i in": {
			Extras: api.Extras{Application: "p", JobGroup: "/a/b", LoginShell: "/bin/csh", Input: "in"},
		},
		"#BSUB -BN -uana -Is -Ep b -E a": {
			Extras: api.Extras{
				MailAtStart: true, MailAtEnd: true, MailTo: "ana", Interactive: api.ByTerminal, PreExec: "a",
				PostExec: "b",
			},
		},
		"#BSUB -Q 'all ~0' -Ne -outdir d -hl -Lp p -u ,a,,b,": {
			Extras: api.Extras{
				RequeueCodes: "all ~0", MailAtEnd: true, MailOnlyFailure: true, OutputDir: "d", MemoryPerHost: true,
				LicenseProject: "p", MailTo: "a,b",
			},
		},
		"#BSUB -M 4G!":                         {Limits: api.LimitRequest{Memory: "4G"}},
		"#BSUB -r":                             {Rerunnable: new(true)},
		"#BSUB -rn":                            {Rerunnable: new(false)},
		"#BSUB -J arr[1-500]%100":              {Name: "arr", Array: "[1-500]%100"},
		"#BSUB -J $(uuidgen)":                  {Name: "$(uuidgen)"},
		"#BSUB-J x":                            {Name: "x"},
		"  # BSUB\t-J\t'x y'\"z\"":             {Name: "x yz"},
		"#BSUB -J x   # it's a (\"note":        {Name: "x"},
		"#BSUB -J x \\\n#BSUB -H \\\n#  -sp 7": {Name: "x", Held: true, Priority: 7},
		"source setup.sh\n#BSUB -P late":       {Project: "late"},
		"\ufeff#BSUB -G g\r\n#BSUB -cwd d\r":   {Group: "g", WorkDir: "d"},
		"#BSUB\u00a0-J\u00a0x":                 {Name: "x"},
		"#BSUB -J 'caf\xe9'":                   {Name: "caf\xe9"},
		"#BSUB -oo a#b -e log[1]-%J": {
			Stdout: api.OutputFile{Path: "a#b", Overwrite: true}, Stderr: api.OutputFile{Path: "log[1]-%J"},
		},
		"##BSUB -J x\n# #BSUB -J x\n# bsub -J x": {},
		"#BUSB -J x\n#BSUB\necho #BSUB":          {},
	} {
		job, err := complete(nil, text+"\ntrue\n")
		job.Script = ""
		if diff := cmp.Diff(want, job.JobRequest); err != nil || diff != "" {
			t.Errorf("%q: error %v (-want +got):\n%s", text, err, diff)
		}
		repeats := strings.Count(text, "-q") > 1 || strings.Count(text, "-W ") > 1 || strings.Count(text, "-M") > 1
		if warned := len(job.Warnings) > 0; warned != repeats {
			t.Errorf("%q: warnings %q", text, job.Warnings)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"true\n#BSUB -P a b":       `Line 2 of the script: "b" belongs to no option`,
		"#BSUB -J ”x”":             "curly quote ” (U+201D)",
		`#BSUB -J "x`:              "never closed",
		"#BSUB -n ${n}":            "must be a positive integer",
		"#BSUB -W 0":               "Line 1 of the script: -W 0: Bad RUNLIMIT",
		"#BSUB -W 1:2:3":           "1:2:3: Bad RUNLIMIT",
		"#BSUB -q":                 "-q: Option requires an argument",
		"#BSUB -Y":                 "-Y: Unknown option",
		"#BSUB -v 8G":              "-v: Option is not supported by this version; limit memory with -M",
		"#BSUB -hostfile f":        "-hostfile: Option is not supported",
		"#BSUB -alloc_flags":       "-alloc_flags: Option requires an argument",
		"\n\n#BSUB -n x":           "Line 3 of the script: -n: The number of processors",
		"#BSUB -nnodes ${n}":       "The number of hosts must be",
		"#BSUB -B ana@example.org": "belongs to no option",
		"#BSUB -env ~A=1":          "is not all, none",
		"#BSUB -wa WARN":           "Illegal signal",
		"#BSUB -K -I":              "-K cannot be used with -I",
		"#BSUB -K -J a[1-2]":       "doesn't support -K",
		"#BSUB -J [1-2]":           "Bad job name",
		" \n":                      "No command is specified",
		strings.Repeat("x", api.MaxScriptBytes+1): "over the limit of 4 MB",
	} {
		if _, err := complete(nil, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func completeFile(t *testing.T, content string, args ...string) (*Job, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.sh")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	job := new(Job)
	return job, job.Complete(nil, append([]string{path}, args...), nil)
}

func TestAScriptInUTF16IsRead(t *testing.T) {
	want := api.JobRequest{Name: "é", Script: "#BSUB -J é\ntrue\n"}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("#BSUB -J é\r\ntrue\r\n")
		if err != nil {
			t.Fatal(err)
		}
		if job, err := complete(nil, wide); err != nil || !cmp.Equal(want, job.JobRequest) {
			t.Errorf("from stdin: %+v (%v)", job.JobRequest, err)
		}
		if job, err := completeFile(t, wide); err != nil || !cmp.Equal(want, job.JobRequest) {
			t.Errorf("from a file: %+v (%v)", job.JobRequest, err)
		}
		if _, err := completeFile(t, wide, "argument"); err == nil || !strings.Contains(err.Error(), "UTF-16") {
			t.Errorf("run in place: %v", err)
		}
	}
}

func TestALongScriptWithWindowsLineEndsIsNotCutShort(t *testing.T) {
	_, err := completeFile(t, "#BSUB -J x\r\n"+strings.Repeat("true\r\n", api.MaxScriptBytes/4))
	if err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestTheCommandLineWins(t *testing.T) {
	job, err := complete([]string{"-HJmine", "-W", "1"}, "#!/bin/sh\r\n#BSUB -J theirs -W 9 -P p\r\ntrue\r\n")
	want := api.JobRequest{
		Name: "mine", Held: true, Limits: api.LimitRequest{Run: time.Minute}, Project: "p",
		Script: "#!/bin/sh\n#BSUB -J theirs -W 9 -P p\ntrue\n",
	}
	if diff := cmp.Diff(want, job.JobRequest); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

func TestCommandWordsBecomeOneShellLine(t *testing.T) {
	for want, words := range map[string][]string{
		`echo $HOME; exit 3`:        {"echo $HOME; exit 3"},
		`echo "a b" 'a "b"' '$X'`:   {"echo", "a b", `a "b"`, "$X"},
		`echo \(it\'s\) > out -n`:   {"echo", "(it's)", "", ">", "out", "-n"},
		`sh -c 'echo '\''$1'\'' x'`: {"sh", "-c", "echo '$1' x"},
	} {
		if job, err := complete(words, ""); err != nil || string(job.Command) != want {
			t.Errorf("%q: got %s (%v), want %s", words, job.Command, err, want)
		}
	}
}

func TestEnvironmentRules(t *testing.T) {
	for args, want := range map[string]string{
		"-env|none": "", "-env|B, C='x,y', D": "B=2 C=x,y", "-env|all,~A|-env|B=3": "TERM=vt B=3",
		"-L|/bin/sh": "TERM=vt SHELL=/bin/sh", "-env|,A,, B,": "A=1 B=2",
	} {
		job, err := complete(append(strings.Split(args, "|"), "true"), "")
		r, refusal := job.Request([]string{"A=1", "B=2", "TERM=vt"})
		if got := fmt.Sprint(*r.Env); err != nil || refusal != nil || got != "["+want+"]" {
			t.Errorf("%s gives %s (%v)", args, got, err)
		}
	}
}

func TestNodesBecomeATile(t *testing.T) {
	for args, want := range map[string]string{
		"-nnodes 3 -n 3": "3 [span[ptile=1]]", "-nnodes 2 -n 5 -R ssd": "5 [span[ptile=3] ssd]",
		"-nnodes 2 -n 5,8":                "5 [span[ptile=4]]",
		"-nnodes 2 -n 5 -R span[ptile=4]": "5 [span[ptile=4]]", "-nnodes 1 -n 4 -R span[hosts=1]": "4 [span[hosts=1]]",
		"-nnodes 3 -R span[ptile=4]": "12 [span[ptile=4]]",
	} {
		job, err := complete(strings.Fields(args+" true"), "")
		if r, refusal := job.Request(nil); err != nil || refusal != nil || fmt.Sprint(r.MinSlots, r.Resources) != want {
			t.Errorf("%s gives %d slots and %s (%v, %v)", args, r.MinSlots, r.Resources, err, refusal)
		}
	}
}

func TestNodesAreWholeUnlessSlotsAreCounted(t *testing.T) {
	for args, want := range map[string]string{
		"-nnodes 3": "true 3 3", "-nnodes 1 -R span[hosts=1]": "true 1 1",
		"-nnodes 3 -n 6": "false 6 6", "-nnodes 3 -R span[ptile=1]": "false 3 3",
	} {
		r, err := mustComplete(t, args+" true", "").Request(nil)
		if got := fmt.Sprint(r.WholeHosts, r.MinSlots, r.MaxSlots); err != nil || got != want || r.Exclusive {
			t.Errorf("%s gives %s (%v), want %s", args, got, err, want)
		}
	}
}

func TestNodesThatNoTileGivesAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-nnodes 3 -n 4":                  "4 slots, with 2 on each host but the last, take 2",
		"-nnodes 4 -n 2":                  "needs a slot on each host, and -n asks for 2",
		"-nnodes 2 -n 2,8":                "2 slots, with 4 on each host but the last, take 1",
		"-nnodes 2 -n 4 -R span[ptile=1]": "take 4",
		"-nnodes 3 -n 4 -R span[stripe]":  "would each decide",
		"-nnodes 2 -R span[hosts=1]":      "take 1",
	} {
		if _, err := mustComplete(t, args+" true", "").Request(nil); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestAVariantAgreesWithItsOption(t *testing.T) {
	for _, r := range allRows() {
		of := rowOf(r.variantOf)
		if r.variantOf != "" && (of.name == "" || of.field != r.field || of.repeats != r.repeats) {
			t.Errorf("-%s is not changed or merged as -%s is", r.name, r.variantOf)
		}
	}
}

func TestNoOptionHidesAnother(t *testing.T) {
	for _, table := range []option.Table{new(Job).Options(), new(Change).Options()} {
		seen := map[string]bool{}
		for _, o := range table {
			if seen[o.Name] {
				t.Errorf("-%s is in the table twice", o.Name)
			}
			seen[o.Name] = true
		}
	}
}
