package release_test

import (
	"testing"

	"github.com/scoria-sched/scoria/internal/cli"
	"github.com/scoria-sched/scoria/internal/lsf"
	"github.com/scoria-sched/scoria/internal/test/golden"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func hold(t *testing.T, name string, present []string) {
	t.Helper()
	golden.KeepLines(t, "testdata/surface/"+name+".txt", present)
}

func TestCommandsAndFlagsAreKept(t *testing.T) {
	var lines []string
	for _, program := range append(cli.Programs(), lsf.Unlisted()...) {
		for command := range program.All() {
			lines = append(lines, command.Name)
			for _, o := range command.Options {
				lines = append(lines, command.Name+" "+o.Name)
				if o.Value != "" {
					lines[len(lines)-1] += " VALUE"
				}
			}
		}
	}
	hold(t, "commands", lines)
}
