package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scoria-sched/scoria/internal/text/manual"
	"github.com/scoria-sched/scoria/internal/text/manual/completion"
)

var programs = []manual.Command{
	{Name: "bsub", Summary: "submit", Usage: []string{"bsub COMMAND"}, Examples: []string{`.x 'a' "b" \c`},
		Options: []manual.Option{{Name: "-q", Value: "QUEUE", Help: "where"}, {Name: "-K", Help: "wait"}}},
	{Name: "scoria", Subcommands: []manual.Command{
		{
			Name: "scoria token", Subcommands: []manual.Command{
				{Name: "scoria token agent", Options: []manual.Option{{Name: "--user"}}},
			},
		},
		{Name: "scoria up"},
	}},
}

func TestAPageKeepsTextAsText(t *testing.T) {
	page := manual.Page(programs[0], "1.2.3")
	for _, want := range []string{`bsub \- submit`, `.BI "\-q " "QUEUE"`, `.B "\-K"`, `\&.x \(aqa\(aq \(dqb\(dq \ec`} {
		if !strings.Contains(page, "\n"+want+"\n") {
			t.Errorf("there is no line %s in:\n%s", want, page)
		}
	}
}

func TestBashCompletes(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	var script strings.Builder
	if err := completion.Write(&script, "bash", programs); err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "bqueues"),
		[]byte("#!/bin/sh\nprintf '%s\\n' QUEUE_NAME 'short 1' 'slow 2' '$(id) 3'"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for typed, want := range map[string]string{
		"scoria ''": "token up", "/bin/scoria token a": "agent", "scoria token agent h1 --": "--user",
		"scoria up ''": "",
		"bsub -":       "-q -K", "bsub -K -q s": "short slow", "bsub -q '$'": `\$\(id\)`, "bsub -q short s": "",
	} {
		line := "COMP_WORDS=(" + typed +
			`); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _scoria; printf %s "${COMPREPLY[*]}"`
		if got, err := exec.Command("bash", "-c", script.String()+line).CombinedOutput(); string(got) != want ||
			err != nil {
			t.Errorf("%s gives %q, not %q (%v)", typed, got, want, err)
		}
	}
}

func TestEachWordCompletesAsItsUsageSays(t *testing.T) {
	described := []manual.Command{
		{
			Name: "bswitch", Usage: []string{"bswitch [options] QUEUE [0 | ID ...]"},
			Options: []manual.Option{{Name: "-m", Value: `"HOST ..."`}},
		},
		{Name: "badmin", Subcommands: []manual.Command{{
			Name: "badmin hclose", Usage: []string{"badmin hclose [options] [HOST ... | all]"},
			Options: []manual.Option{{Name: "-C", Value: "TEXT"}},
		}}},
		{Name: "scoria", Subcommands: []manual.Command{
			{Name: "scoria completion", Usage: []string{"scoria completion SHELL"}},
			{
				Name: "scoria set", Usage: []string{"scoria set [options] NAME HOST..."},
				Options: []manual.Option{{Name: "--wait"}, {Name: "--dir", Value: "FOLDER"}},
			},
		}},
	}
	bin := t.TempDir()
	for command, name := range map[string]string{"bqueues": "short", "bhosts": "h1"} {
		if err := os.WriteFile(filepath.Join(bin, command), []byte("#!/bin/sh\necho NAME; echo "+name),
			0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("ZDOTDIR", bin) // so that nothing has run compinit, and its dump stays here
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			var script strings.Builder
			if err := completion.Write(&script, shell, described); err != nil {
				t.Fatal(err)
			}
			for typed, want := range map[string]string{
				"bswitch": "short", "bswitch -m": "h1", "bswitch -m h1": "short", "bswitch short": "",
				"badmin hclose": "h1", "badmin hclose -C": "", "badmin hclose -C why": "h1", "badmin hclose h2": "h1",
				"scoria completion": "bash\nzsh", "scoria completion zsh": "",
				"scoria set": "", "scoria set big": "h1", "scoria set --wait big h2": "h1",
				"scoria set --dir '=' d": "", "scoria set --dir=d big": "h1",
			} {
				got, err := exec.Command(shell, "-c", script.String()+"_scoria_candidates '' "+typed).CombinedOutput()
				if strings.TrimSpace(string(got)) != want || err != nil {
					t.Errorf("%s gives %q, not %q (%v)", typed, got, want, err)
				}
			}
		})
	}
}
