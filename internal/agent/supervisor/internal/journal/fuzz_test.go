package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// Whatever is made of a file, opening it again gives the same.
func FuzzOpen(f *testing.F) {
	sample := bytes.NewBufferString(heading + "ID\n")
	encode(sample, entry(1, 7))
	encode(sample, entry(2, 0))
	f.Add(sample.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), "journal")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		first, err := Open(path)
		if err != nil {
			return
		}
		defer first.Close()
		if second := open(t, path); second.ID() != first.ID() || second.Damaged() ||
			!reflect.DeepEqual(first.Entries(), second.Entries()) {
			t.Errorf("%v became %v", first.Entries(), second.Entries())
		}
	})
}
