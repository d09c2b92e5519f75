package conf_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/scoria-sched/scoria/conf"
)

// site has the users ana and bo, ana's private group, and the group staff.
type site struct{}

func (site) IsUser(name string) (bool, error) { return name == "ana" || name == "bo", nil }

func (site) GroupMembers(name string) ([]string, bool, error) {
	if name == "unreachable" {
		return nil, false, errors.New("timed out")
	}
	members, found := map[string][]string{"staff": {"bo", "ana"}, "ana": nil}[name]
	return members, found, nil
}

func (site) Ask(_ string, args ...string) (string, error) {
	if members, found := map[string]string{"-u team": "ana\nbo\n", "-m rack": "n1 n2"}[strings.Join(args, " ")]; found {
		return members, nil
	}
	return "", errors.New("exit status 1")
}

var wholeResult = cmp.AllowUnexported(conf.Result{})

var mondayMorning = time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)

func parse(t *testing.T, files []txtar.File, now time.Time) conf.Result {
	t.Helper()
	dir := t.TempDir()
	archive, err := txtar.FS(&txtar.Archive{Files: files})
	if err == nil {
		err = os.CopyFS(dir, archive)
	}
	if err != nil {
		t.Fatal(err)
	}
	source, err := conf.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return source.Parse(now, site{})
}

// TestFiles parses the folders in testdata, and shows their problems and the
// parts of the result that the arguments name. -rewrite updates them.
func TestFiles(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			result := parse(t, txtar.Parse([]byte(d.Input)).Files, mondayMorning)
			var out strings.Builder
			for _, problem := range result.Problems {
				fmt.Fprintln(&out, problem)
			}
			if result.Config == nil {
				return out.String() + "rejected"
			}
			var parts map[string]json.RawMessage
			if data, err := json.Marshal(result.Config); errors.Join(err, json.Unmarshal(data, &parts)) != nil {
				t.Fatal("the configuration is not JSON")
			}
			for _, arg := range d.CmdArgs {
				if file, published := result.Config.ClientFiles[arg.Key]; published {
					out.Write(file)
				} else {
					fmt.Fprintf(&out, "%s: %s\n", arg.Key,
						strings.ReplaceAll(string(parts[arg.Key]), `},{"name"`, "},\n  {\"name\""))
				}
			}
			return out.String()
		})
	})
}

const clean = `-- lsb.queues --
Begin Queue
QUEUE_NAME = normal
PRIORITY = 30
FAIRSHARE = USER_SHARES[[team,2] [default,1]]
End Queue
-- lsb.users --
Begin UserGroup
GROUP_NAME GROUP_MEMBER USER_SHARES
team (ana bo) ([ana,1] [bo,2])
End UserGroup
-- lsb.hosts --
Begin Host
HOST_NAME MXJ
node[1-2] 4
End Host
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	want := parse(t, txtar.Parse([]byte(clean)).Files, mondayMorning)
	for name, change := range map[string]func(string) string{
		"CRLF":             replace("\n", "\r\n"),
		"CR":               replace("\n", "\r"),
		"byte-order mark":  func(s string) string { return "\ufeff" + s },
		"no final newline": strings.TrimSpace,
		"tabs":             replace(" ", "\t"),
		"no-break spaces":  replace(" ", "\u00a0"),
		"indented":         replace("\n", "  \n\n   "),
		"no spaces":        replace(" = ", "=", ") (", ")(", "] [", "]["),
		"more spaces":      replace("[[", " [ [ ", ",", " , ", "(", "( "),
		"comments":         replace("\n", "# it's \"quoted\n# else, if so\n"),
		"continued":        replace("] [", "] \\\r\n  [", "ana bo", "ana \\\n# cy \\\n bo"),
		"full-width":       replace("(", "（", ")", "）", ",", "，", "=", "＝"),
		"quoted values":    replace("normal", `"normal"`),
		"lower-case keys": func(s string) string {
			return regexp.MustCompile(`[A-Z]`).ReplaceAllStringFunc(s, strings.ToLower)
		},
		"UTF-16 of Notepad": utf16LittleEndian,
	} {
		files := txtar.Parse([]byte(clean)).Files
		for i := range files {
			files[i].Data = []byte(change(string(files[i].Data)))
		}
		if diff := cmp.Diff(want, parse(t, files, mondayMorning), wholeResult); diff != "" || want.Config == nil {
			t.Errorf("%s (-clean +changed):\n%s", name, diff)
		}
	}
}

func utf16LittleEndian(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestAResultHoldsUntilTheNextEdgeOfAnySwitch(t *testing.T) {
	text := "Begin Queue\nQUEUE_NAME = q\n#if time(8-18) || time(22-9:30)\nPRIORITY = 2\n#elif " +
		"time(12-13)\nPRIORITY = 3\n#endif\nEnd Queue\n"
	for after, want := range map[time.Duration]time.Duration{0: 30 * time.Minute, 30 * time.Minute: 3 * time.Hour} {
		result := parse(t, []txtar.File{{Name: "lsb.queues", Data: []byte(text)}}, mondayMorning.Add(after))
		if got := result.Until.Std().Sub(mondayMorning); got != want {
			t.Errorf("%v after 9:00 it holds until %v after, want %v", after, got, want)
		}
	}
}

func TestTimeSwitches(t *testing.T) {
	for condition, want := range map[string]bool{
		"time(8:30-18:30)": true, "time (9-10)": true, "time(8-9)": false, "time(22-9:01)": true, "time(22-6)": false,
		"time(1-2 8-10)": true, "time(1:8:00-1:10:00)": true, "time(5:18:00-1:8:30)": false,
		"time(5:18:00-1:9:30)": true,
		"!time(8-10)":          false, "time(8-10) && time(1-2)": false,
		"(time(1-2) || time(8-10)) && !time(3-4)": true,
		"time(8-10) || time(1-2) && time(1-2)":    true, "time(8-10 UTC) # note": true,
	} {
		text := "Begin Queue\nQUEUE_NAME = q\n#if " + condition +
			"\nPRIORITY = 2\n#elif time(0-24)\nPRIORITY = 3\n#else\nPRIORITY = 4\n#endif\nEnd Queue\n"
		result := parse(t, []txtar.File{{Name: "lsb.queues", Data: []byte(text)}}, mondayMorning)
		if len(result.Problems) > 0 || !result.Timed {
			t.Fatalf("%s: %+v", condition, result)
		}
		if got := result.Config.Queues[0].Priority; (got == 2) != want || got == 4 {
			t.Errorf("%s on Monday at 9:00 chose the branch with priority %d", condition, got)
		}
	}
}

func TestWrittenDefaultsAreValidAndKept(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "conf")
	if err := conf.WriteDefaults(dir); err != nil {
		t.Fatal(err)
	}
	source, err := conf.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(parse(t, nil, mondayMorning), source.Parse(mondayMorning, site{}), wholeResult); diff != "" {
		t.Errorf("an empty folder and the written defaults differ:\n%s", diff)
	}
	queues := filepath.Join(dir, "lsb.queues")
	if err := errors.Join(os.WriteFile(queues, []byte("edited"), 0o644), conf.WriteDefaults(dir)); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(queues); string(text) != "edited" {
		t.Error("WriteDefaults overwrote an edit")
	}
	if result := source.Parse(mondayMorning, site{}); len(result.Problems) > 0 {
		t.Errorf("parsing again took in an edit: %v", result.Problems)
	}
}

func TestAWarningIsNewUnlessItsFileHadItBefore(t *testing.T) {
	at := func(lines ...int) (problems []conf.Problem) {
		for _, line := range lines {
			problems = append(problems, conf.Problem{File: "lsb.queues", Line: line, Text: "so", Warning: true})
		}
		return problems
	}
	for name, test := range map[string]struct{ before, now, want []conf.Problem }{
		"moved":               {at(3, 9), at(4, 10), at(4, 10)},
		"in one more queue":   {at(3), at(3, 9), at(3)},
		"one more, and moved": {at(3), at(2, 9), nil},
		"in another file":     {at(3), []conf.Problem{{File: "lsb.params", Line: 3, Text: "so", Warning: true}}, nil},
	} {
		if diff := cmp.Diff(test.want, conf.Repeated(test.now, test.before)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestNoKeyThatTheCommandsReadIsSaidToHaveNoEffect(t *testing.T) {
	reads := regexp.MustCompile(`(?:\.(?:variable|flag|count|siteSetting)\(|variable: )"(\w+)"`)
	sources, _ := filepath.Glob("../internal/lsf/*.go")
	var keys []string
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range reads.FindAllStringSubmatch(string(text), -1) {
			keys = append(keys, match[1])
		}
	}
	if !slices.Contains(keys, "LSB_BJOBS_FORMAT") {
		t.Fatalf("the search has missed keys: %v", keys)
	}
	for _, key := range keys {
		problems := parse(t, []txtar.File{{Name: "lsf.conf", Data: []byte(key + "=")}}, mondayMorning).Problems
		// The commands put the daemon's own folder in place of the site's LSF_ENVDIR.
		if len(problems) > 0 && key != "LSF_ENVDIR" {
			t.Errorf("%v; add it to commandKeys", problems)
		}
	}
}
