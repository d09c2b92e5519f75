package task

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
)

func TestTailsAreBoundedAndOnlyOfPlainFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "0123456789\n"
	if err := errors.Join(
		os.WriteFile("long", []byte(strings.Repeat(line, 10_000)), 0o600), os.WriteFile("short", []byte("a"), 0o600),
		os.Symlink("short", "link"), syscall.Mkfifo("pipe", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	long := api.FileTail{Path: "long", Size: 110_000, Text: api.Text(strings.Repeat(line, api.MaxTailBytes/len(line)))}
	short := api.FileTail{Path: "short", Size: 1, Text: "a"}
	for paths, want := range map[[2]string][]api.FileTail{
		{"long", "short"}:     {long, short},
		{"short", "link"}:     {short},
		{"pipe", "/dev/null"}: nil,
		{"gone", "gone"}:      {{Path: "gone", Error: "no such file or directory"}},
	} {
		if diff := cmp.Diff(want, Tails(paths[0], paths[1])); diff != "" {
			t.Errorf("%v (-want +got):\n%s", paths, diff)
		}
	}
}
