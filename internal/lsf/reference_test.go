package lsf

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

var update = flag.Bool("update", false, "rewrite the table of options in docs/moving.md")

// shipped names each command and subcommand.
func shipped() []string {
	names := Commands()
	for _, below := range adminCommands {
		names = append(names, "badmin "+below.name)
	}
	slices.Sort(names)
	return names
}

// read gives a command's parser one option, and returns its row, or nil if it is refused by name.
func read(t *testing.T, command, name string) *option.Option {
	t.Helper()
	words := strings.Fields(command)
	uses, _, err := tableOf(words[0], words[1:]...).Scan([]string{"-" + name, "value"})
	switch {
	case err != nil && strings.HasPrefix(err.Error(), "-"+name+": ") && !strings.Contains(err.Error(), "Unknown"):
		return nil
	case err != nil:
		t.Errorf("%s -%s: %v", command, name, err)
		return nil
	case len(uses) != 1 || uses[0].Option.Name != name:
		t.Errorf("%s -%s is read as -%s", command, name, uses[0].Option.Name)
	}
	return uses[0].Option
}

func TestEachOptionOfLSFWorksOrIsListedAsLeftOut(t *testing.T) {
	const path, heading = "../../docs/moving.md", "| Command | Refused | Accepted with a warning |\n"
	quote := func(names []string) string {
		if names == nil {
			return ""
		}
		return "`" + strings.Join(names, " ") + "`"
	}
	table := heading + "|---|---|---|\n"
	for _, command := range shipped() {
		names, listed := lsfOptions[command]
		if !listed {
			t.Errorf("lsfOptions has no row for %s", command)
		}
		var refused, idle []string
		for _, name := range slices.Compact(slices.Sorted(strings.FieldsSeq(names + " h V"))) {
			if o := read(t, command, name); o == nil {
				refused = append(refused, "-"+name)
			} else if o.Idle {
				idle = append(idle, "-"+name)
			}
		}
		if refused != nil || idle != nil {
			table += fmt.Sprintf("| `%s` | %s | %s |\n", command, quote(refused), quote(idle))
		}
	}

	page, err := os.ReadFile(path)
	before, rest, found := strings.Cut(string(page), heading)
	if !found {
		t.Fatalf("%s has no table of options (%v)", path, err)
	}
	_, after, _ := strings.Cut(rest, "\n\n")
	want := before + table + "\n" + after
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(page), want); diff != "" {
		t.Errorf("run this test with -update (-the page +the commands):\n%s", diff)
	}
}
