package golden

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// KeepLines fails for a line of the file that is not among those present, and for a present one that the file lacks.
// -update only adds lines.
func KeepLines(t *testing.T, path string, present []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	kept := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if broken := Without(kept, present); len(broken) > 0 {
		t.Errorf("%s: these were promised, and are gone or changed:\n%s", path, strings.Join(broken, "\n"))
	}
	if added := Without(present, kept); *Update {
		all := slices.Compact(slices.Sorted(slices.Values(append(kept, added...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(added) > 0 {
		t.Errorf("%s: these are new; to keep them for good, run with -update:\n%s", path, strings.Join(added, "\n"))
	}
}

// Without returns the lines that are not among the others.
func Without(lines, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(others, line)
		return found
	})
}
