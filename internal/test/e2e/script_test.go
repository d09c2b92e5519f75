package e2e_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scoria-sched/scoria/internal/sys/cgroup"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata/scripts")

// TestScripts runs a user's story from each file. Beside testscript's own commands:
//
//	start NAME [as USER] ARGS...   run scoria until it is ready
//	launch NAME ARGS...            run it, and do not wait
//	end NAME, crash NAME           SIGTERM, which must end it cleanly, and SIGKILL
//	become USER                    be that user where no other is named
//	program FILE                   start daemons from another file
//	tmpfs DIR SIZE                 mount a small disk, until the end
//	transcript FILE                do what the file does, and print it as it went
//
// In a transcript, "$ " begins a shell line, "ana$ " one of another user's, and
// "? " one that is repeated until it succeeds. What follows a line is its
// output, then its error output behind "! ", then any status in brackets.
func TestScripts(t *testing.T) {
	type siteKey struct{}
	command := func(do func(*testscript.TestScript, *site, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			s := ts.Value(siteKey{}).(*site)
			s.fatalf = ts.Fatalf
			do(ts, s, args)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts", WorkdirRoot: must(os.MkdirTemp(root, "scripts-")), UpdateScripts: *update,
		Condition: func(name string) (bool, error) { return conditions[name](), nil },
		Setup: func(env *testscript.Env) error {
			s := &site{dir: env.WorkDir, env: siteEnv(env.WorkDir), daemons: map[string]*daemon{}}
			for variable, program := range optionalPrograms {
				if path, err := exec.LookPath(program); err == nil {
					s.env = append(s.env, variable+"="+filepath.Dir(path))
				}
			}
			s.env = append(s.env, "RELEASE="+releasedBinary(""))
			env.Values[siteKey{}] = s
			env.Vars = append(env.Vars, s.env...)
			env.Setenv("STORES", must(filepath.Abs("../release/testdata/stores")))
			env.Setenv("PACKAGING", must(filepath.Abs("../../../packaging")))
			env.Defer(func() {
				if err := s.close(); err != nil {
					t.Error(err)
				}
			})
			must(0, os.Chmod(env.WorkDir+"/..", 0o755))
			return os.Chmod(env.WorkDir, 0o777)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"start": command(func(_ *testscript.TestScript, s *site, args []string) {
				name, user := args[0], ""
				args = args[1:]
				if args[0] == "as" {
					user = args[1]
					args = args[2:]
				}
				s.start(name, user, strings.Join(args, " "))
			}),
			"launch": command(func(_ *testscript.TestScript, s *site, args []string) {
				s.launch(args[0], "", strings.Join(args[1:], " "))
			}),
			"end":     command(func(ts *testscript.TestScript, s *site, args []string) { ts.Check(s.stop(args[0])) }),
			"crash":   command(func(_ *testscript.TestScript, s *site, args []string) { s.crash(args[0]) }),
			"become":  command(func(_ *testscript.TestScript, s *site, args []string) { s.usual = args[0] }),
			"program": command(func(_ *testscript.TestScript, s *site, args []string) { s.program = args[0] }),
			"tmpfs": command(func(ts *testscript.TestScript, _ *site, args []string) {
				ts.Check(syscall.Mount("tmpfs", ts.MkAbs(args[0]), "tmpfs", 0, "size="+args[1]))
				t.Cleanup(func() { must(0, syscall.Unmount(ts.MkAbs(args[0]), syscall.MNT_DETACH)) })
			}),
			"transcript": command(func(ts *testscript.TestScript, s *site, args []string) {
				s.transcribe(ts.Stdout(), ts.ReadFile(args[0]))
			}),
		},
	})
}

// optionalPrograms are named by the variables that scripts get with their folders.
var optionalPrograms = map[string]string{"MPI_BIN": "mpicc", "MPICH_BIN": "mpiexec.hydra", "CONTAINER_BIN": "apptainer"}

var conditions = map[string]func() bool{
	"root":       func() bool { return os.Geteuid() == 0 },
	"bash":       func() bool { return exec.Command("/bin/bash", "-c", ":").Run() == nil },
	"tcsh":       func() bool { return exec.Command("/bin/tcsh", "-fc", "exit").Run() == nil },
	"extrausers": func() bool { return len(must(filepath.Glob("/var/lib/extrausers"))) > 0 },
	"pam":        func() bool { return len(must(filepath.Glob("/etc/pam.d"))) > 0 },
	"release":    buildRelease,
	"two-cpus":   func() bool { return runtime.NumCPU() >= 2 },
	"hydra":      func() bool { return exec.Command("mpiexec.hydra", "--version").Run() == nil },
	"apptainer":  func() bool { return exec.Command("apptainer", "--version").Run() == nil },
	"confining": func() bool {
		own := cgroup.Writable()
		return own.CPUSet != "" && own.Devices != ""
	},
	"mount": func() bool {
		dir := must(os.MkdirTemp(root, "mount-"))
		return syscall.Mount("tmpfs", dir, "tmpfs", 0, "") == nil && syscall.Unmount(dir, 0) == nil
	},
}

var prompt = regexp.MustCompile(`^([a-z]*)([$?]) (.*)`)

func (s *site) transcribe(w io.Writer, transcript string) {
	for line := range strings.Lines(transcript) {
		m := prompt.FindStringSubmatch(line)
		if m != nil || strings.HasPrefix(line, "## ") {
			fmt.Fprint(w, line)
		}
		if m == nil {
			continue
		}
		if m[2] == "?" {
			s.await(m[1], m[3])
			continue
		}
		r := s.run(m[1], m[3])
		fmt.Fprint(w, s.mask(r.stdout))
		for line := range strings.Lines(s.mask(r.stderr)) {
			fmt.Fprintln(w, strings.TrimSpace("! "+line))
		}
		if r.status != 0 {
			fmt.Fprintf(w, "[%d]\n", r.status)
		}
	}
}

// masks hide what differs from run to run.
var masks = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d( \d{4})?`), "DATE"},
	{regexp.MustCompile(`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d(:\d\d)?`), "TIME"},
	{regexp.MustCompile(`\d\d/\d\d-\d\d:\d\d:\d\d`), "TIME"},
	{regexp.MustCompile(`\(Pid \d+\)`), "(Pid N)"},
	{regexp.MustCompile(`[\d.]+ (sec\.|seconds\.|second\(s\))`), "N $1"},
	{regexp.MustCompile(`spool/[0-9a-f]{12}`), "spool/CLUSTER"},
	{regexp.MustCompile(`state/pools/\w+`), "state/pools/ID"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "ADDRESS"},
	{regexp.MustCompile(`((?:Max|Average) Memory : +).*`), "${1}N"},
	{regexp.MustCompile(`\n MEMORY USAGE:\n.*\n|DATE: Resource usage collected.*\n`), ""},
	// These go by how long a job happened to take, and the story about them shifts their lines.
	{regexp.MustCompile(`\n RESERVED AND USED.*:\n( (Memory|Slots|Would have sufficed): .*\n)+`), ""},
	{regexp.MustCompile(`(?m)^    (Slots|Would have sufficed.*|For the whole array|Reserved and used) : .*\n`), ""},
	// Forecasts go by how long earlier jobs happened to take. A story that is about them shifts their lines.
	{regexp.MustCompile(`(?m)\n ESTIMATION:\n( (Start|Run time|Array): .*\n)+|^ Forecast: .*\n`), ""},
}

func (s *site) mask(text string) string {
	text = strings.NewReplacer(s.dir, "$WORK", binary(""), "$BIN").Replace(text)
	for _, m := range masks {
		text = m.pattern.ReplaceAllString(text, m.with)
	}
	return text
}
