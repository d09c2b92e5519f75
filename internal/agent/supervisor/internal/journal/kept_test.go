package journal

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/scoria-sched/scoria/internal/test/golden"
)

// A supervisor takes over the jobs of an earlier version's by its journal.
func TestJournalsOfEarlierVersionsAreRead(t *testing.T) {
	const id = "KEPT"
	path := filepath.Join(t.TempDir(), "journal")
	reopen := func(content []byte) *Journal {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return open(t, path)
	}
	gone := entry(1, 0)
	forgotten := gone
	forgotten.Forgotten = true
	save := func(entries []Entry) []byte {
		j := reopen([]byte(heading + id + "\n"))
		for _, e := range entries {
			e.Forgotten = false
			write(t, j, e)
		}
		write(t, j, gone, forgotten)
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	load := func(content []byte) ([]Entry, error) {
		j := reopen(content)
		if j.ID() != id || j.Damaged() {
			t.Errorf("it was taken for damaged, and named %s", j.ID())
		}
		return j.Entries(), nil
	}

	want := []Entry{golden.Filled[Entry]("")}
	want[0].Forgotten = false
	if got, _ := load(save(want)); !reflect.DeepEqual(got, want) {
		t.Errorf("wrote %+v, and read %+v", want, got)
	}
	golden.Keep(t, "journal", want, save, load)
}

// Without a tag, a field's name in the journal would change with its name in Go.
func TestEveryStoredFieldHasAJSONName(t *testing.T) {
	var check func(reflect.Type)
	check = func(stored reflect.Type) {
		for field := range stored.Fields() {
			if field.Tag.Get("json") == "" {
				t.Errorf("%s.%s has none", stored, field.Name)
			}
			if field.Type.Kind() == reflect.Struct {
				check(field.Type)
			}
		}
	}
	check(reflect.TypeFor[Entry]())
}
