package release_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/internal/master/backup"
	"github.com/scoria-sched/scoria/internal/test/golden"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// TestKeptStoresOpenWhole reads all that is in each store and backup, and compares it with what the version that wrote
// it read. That a master runs on it is shown by released.txtar, in e2e.
func TestKeptStoresOpenWhole(t *testing.T) {
	for format := 1; format <= storage.Format; format++ {
		kept := fmt.Sprintf("testdata/stores/format-%d", format)
		expectContents(t, format, unpackStore(t, kept), kept+"/contents.txt")

		unpacked := filepath.Join(t.TempDir(), "store")
		if err := backup.Unpack(bytes.NewReader(must(os.ReadFile(kept+"/backup"))), unpacked,
			backup.Unattended()); err != nil {
			t.Fatalf("the backup of format %d: %v", format, err)
		}
		expectContents(t, format, unpacked, kept+"/backup.txt")
	}
}

// derivedFields are those that a format's own version did not have, and that later ones work out while they replay it.
var derivedFields = map[int][]string{1: {"FirstAssignedAt", "Meter"}}

// unpackStore returns the folder of a copy of a kept store.
func unpackStore(t *testing.T, kept string) string {
	t.Helper()
	dir := t.TempDir()
	out, err := exec.Command("tar", "-C", dir, "--no-same-owner", "-xzf", kept+"/state.tar.gz").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return filepath.Join(dir, "master", "store")
}

func expectContents(t *testing.T, format int, store, description string) {
	t.Helper()
	got := readWhole(store, derivedFields[format])
	if _, err := os.Stat(description); err != nil && *golden.Update {
		must(0, os.WriteFile(description, []byte(got), 0o644))
	}
	if diff := cmp.Diff(string(must(os.ReadFile(description))), got); diff != "" {
		t.Errorf("%s (-written +read):\n%s", description, diff)
	}
}

// An older version cannot read a new kind of event, so that takes a new format, and a store of it.
func TestTheNewestStoreHasEveryKindOfEvent(t *testing.T) {
	contents := string(must(os.ReadFile(fmt.Sprintf("testdata/stores/format-%d/contents.txt", storage.Format))))
	kinds := regexp.MustCompile(`func \((\w+)\) isEvent`).FindAllStringSubmatch(
		string(must(os.ReadFile("../../../scheduler/model/event.go"))), -1)
	if len(kinds) == 0 {
		t.Fatal("no kinds were found")
	}
	for _, kind := range kinds {
		if !strings.Contains(contents, " "+kind[1]+" {") {
			t.Errorf("it has no %s", kind[1])
		}
	}
}

func readWhole(dir string, unknown []string) string {
	spell := speller{unknown}.spell
	store := must(storage.Open(dir, storage.Options{}))
	defer store.Close()
	var text strings.Builder
	core := scheduler.New()
	must(store.Replay(func(records []model.Record) error {
		for _, r := range records {
			fmt.Fprintln(&text, "event", int64(r.At), reflect.TypeOf(r.Event).Name(), spell(reflect.ValueOf(r.Event)))
		}
		return core.Replay(records)
	}))

	var live []model.JobState
	for checkpoint, done := core.BeginCheckpoint(), false; !done; {
		var records []model.Record
		records, done = checkpoint.Next(math.MaxInt32)
		for _, r := range records {
			if state, isJob := r.Event.(model.JobState); isJob {
				live = append(live, state)
			}
		}
	}
	for _, state := range live {
		fmt.Fprintln(&text, "live", spell(reflect.ValueOf(state)))
		for _, digest := range []model.Digest{state.Job.Script, state.Job.Env} {
			fmt.Fprintf(&text, "blob %q\n", must(store.Blob(digest)))
		}
	}
	for id := range core.UsedIDs().Last {
		must(0, store.History(id+1, 0, math.MaxInt32, func(outcomes []*model.Outcome) error {
			fmt.Fprintln(&text, "history", spell(reflect.ValueOf(outcomes)))
			return nil
		}))
	}
	must(0, store.Finished(0, math.MaxInt64, func(totals model.Totals) bool {
		fmt.Fprintln(&text, "finished", spell(reflect.ValueOf(totals)))
		return true
	}))
	must(0, store.FinishedSince(0, "", func(id model.JobID, name string, _ model.Time) {
		fmt.Fprintln(&text, "dated", id, name)
	}))
	fmt.Fprintf(&text, "note %s\n", must(store.Note("configuration")))
	return text.String()
}

type speller struct{ unknownFields []string }

// spell leaves out fields that are zero, so that it says the same when more have been added.
func (s speller) spell(v reflect.Value) string {
	var parts []string
	switch value := v.Interface().(type) {
	case model.IndexSet:
		return fmt.Sprint(slices.Collect(value.All()))
	case model.Digest:
		return fmt.Sprintf("%x", value[:])
	case []byte:
		return fmt.Sprintf("%q", value)
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return s.spell(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			hasLength := value.Kind() == reflect.Slice || value.Kind() == reflect.Map
			isEmpty := value.IsZero() || hasLength && value.Len() == 0
			if field.IsExported() && !isEmpty && !slices.Contains(s.unknownFields, field.Name) {
				parts = append(parts, field.Name+":"+s.spell(value))
			}
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, " ") + "}"
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, s.spell(key)+":"+s.spell(value))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, " ") + "}"
	case reflect.Slice:
		for _, item := range v.Seq2() {
			parts = append(parts, s.spell(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	}
	return string(must(json.Marshal(v.Interface())))
}
