package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func open(t *testing.T, path string) *Journal {
	t.Helper()
	j, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = j.file.Close() })
	return j
}

func write(t *testing.T, j *Journal, entries ...Entry) {
	t.Helper()
	if err := j.Write(entries...); err != nil {
		t.Fatal(err)
	}
}

func entry(job model.JobID, code int32) Entry {
	return Entry{Report: model.Report{Run: model.RunID{Job: job}, Exit: model.Exit{Code: code}}}
}

func TestItKeepsEachRunsLatestStateInBoundedSpace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j := open(t, path)
	write(t, j, entry(1, 0), entry(1, 7))
	for job := range model.JobID(slack) {
		gone := entry(job+2, 0)
		write(t, j, gone)
		gone.Forgotten = true
		write(t, j, gone)
	}
	if err := j.Sync(); err != nil {
		t.Fatal(err)
	}
	write(t, j, entry(2, 9))
	if data, _ := os.ReadFile(path); bytes.Count(data, []byte("\n")) != 3 {
		t.Errorf("the file has %d lines for two runs", bytes.Count(data, []byte("\n")))
	}
	again := open(t, path)
	if got := again.Entries(); again.ID() != j.ID() || len(got) != 2 || got[0] != entry(1, 7) || got[1] != entry(2, 9) {
		t.Errorf("reopened as %s with %+v", again.ID(), got)
	}
}

func TestDamageCostsItsIDUnlessItIsATornLastWrite(t *testing.T) {
	for name, c := range map[string]struct {
		damage func([]byte) []byte
		sameID bool
	}{
		"torn": {func(data []byte) []byte { return data[:len(data)-9] }, true},
		"flipped": {
			func(data []byte) []byte { return bytes.Replace(data, []byte(`"Job":1`), []byte(`"Job":3`), 1) }, false,
		},
	} {
		path := filepath.Join(t.TempDir(), "journal")
		j := open(t, path)
		write(t, j, entry(1, 0), entry(2, 0))
		data, _ := os.ReadFile(path)
		if err := os.WriteFile(path, c.damage(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if again := open(t, path); (again.ID() == j.ID()) != c.sameID || len(again.Entries()) != 1 {
			t.Errorf("%s: reopened as %s, not %s, with %+v", name, again.ID(), j.ID(), again.Entries())
		}
	}
}
