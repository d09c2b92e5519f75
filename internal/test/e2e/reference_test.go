package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/lsf"
)

// TestTheReferencePageIsTheHelp writes the page with -update.
func TestTheReferencePageIsTheHelp(t *testing.T) {
	const path = "../../../docs/commands.md"
	page := "# Commands\n\nThis is what each prints with `-h`. All take `-V` too. An option that is in none of a " +
		"command's lists is refused as unknown.\n"
	for _, name := range lsf.Commands() {
		help := string(must(exec.Command(binary(name), "-h").CombinedOutput()))
		if version := must(exec.Command(binary(name), "-V").CombinedOutput()); !strings.HasPrefix(string(version),
			"Scoria ") || !strings.Contains(help, "Examples:\n  ") {
			t.Errorf("%s has no version, or no examples", name)
		}
		page += fmt.Sprintf("\n## %s\n\n", name)
		blank := false
		for line := range strings.Lines(help) {
			line = strings.TrimRight(line, " \n")
			switch {
			case strings.HasPrefix(line, "  -h ") || strings.HasPrefix(line, "  -V "), line == "" && blank:
			case line == "":
				page += "\n"
				blank = true
			default:
				page = page + "    " + line + "\n"
				blank = false
			}
		}
	}
	if *update {
		must(0, os.WriteFile(path, []byte(page), 0o644))
	}
	if diff := cmp.Diff(string(must(os.ReadFile(path))), page); diff != "" {
		t.Errorf("(-the page +the help):\n%s", diff)
	}
}
