// Package journal keeps a host's runs on disk until the master has their results.
//
// The file is a line with the journal's id, then one line for each change: a
// checksum and a run's whole new Entry as JSON. It is rewritten as it grows.
package journal

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/pinning"
	"github.com/scoria-sched/scoria/internal/agent/supervisor/internal/process"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	heading = "scoria journal 1 "
	// slack is how many more lines than runs make it worth rewriting the file.
	slack = 4096
)

// Entry is what is known of a run.
type Entry struct {
	Report model.Report   `json:"report"`
	Family process.Family `json:"family,omitzero"`
	// These are the job's, for a later supervisor to go on enforcing.
	Limits           model.Limits `json:"limits,omitzero"`
	MemoryPerProcess bool         `json:"memory_per_process,omitempty"`
	Pin              *pinning.Pin `json:"pin,omitempty"`
	// Signalled is the serial of the last signal that it has had from the master.
	Signalled model.SignalSerial `json:"signalled,omitempty"`
	// User and Collector are for a later supervisor to keep the output of a job that names no file for it.
	User      model.UserName   `json:"user,omitempty"`
	Collector process.Identity `json:"collector,omitzero"`
	// Presumed is the launch of a run whose setup nobody waits for. A later supervisor goes by it.
	Presumed model.Launch `json:"presumed,omitzero"`
	// Forgotten removes the run.
	Forgotten bool `json:"forgotten,omitempty"`
}

// JobMemoryLimit returns the limit on all of the run's processes together, or zero.
func (e *Entry) JobMemoryLimit() model.Bytes {
	if e.MemoryPerProcess {
		return 0
	}
	return e.Limits.Memory
}

// Journal is safe for concurrent use.
type Journal struct {
	path    string
	id      model.JournalID
	damaged bool

	// syncing is held across a sync, so that those who wait for it share the
	// next. It is taken before mu.
	syncing sync.Mutex
	synced  uint64

	mu      sync.Mutex
	file    *os.File
	entries map[model.RunID]Entry
	lines   int
	written uint64
	// torn is why a write failed, after which only a rewrite can mend the file.
	torn error
}

// Open opens the journal at path, or begins one. If lines other than the last
// are damaged it gets a new id, since it can no longer vouch that a run which it
// lacks never began. On a full disk it opens all the same, and Sync fails until there is room.
func Open(path string) (*Journal, error) {
	j := &Journal{path: path, id: model.JournalID(rand.Text()), entries: map[model.RunID]Entry{}}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	lines := strings.Split(string(data), "\n")
	id, intact := strings.CutPrefix(lines[0], heading)
	if !intact && strings.HasPrefix(lines[0], "scoria journal ") {
		return nil, fmt.Errorf("%s is in a format that this version does not read; run the version that wrote it", path)
	}
	// What follows the last newline is nothing, or a write that never completed.
	for _, line := range lines[1:max(1, len(lines)-1)] {
		entry, ok := decode(line)
		intact = intact && ok
		if ok {
			j.apply(entry)
		}
	}
	j.damaged = !intact && len(data) > 0
	if intact {
		j.id = model.JournalID(id)
	}
	err = j.rewrite()
	if statedir.IsFull(err) {
		j.torn = err
		j.written++
		return j, nil
	}
	return j, err
}

func encode(into *bytes.Buffer, entry Entry) {
	text, err := json.Marshal(entry)
	if err != nil {
		panic(err) // an Entry is plain data
	}
	fmt.Fprintf(into, "%08x %s\n", crc32.ChecksumIEEE(text), text)
}

func decode(line string) (entry Entry, ok bool) {
	sum, text, _ := strings.Cut(line, " ")
	ok = sum == fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) && json.Unmarshal([]byte(text), &entry) == nil
	return entry, ok
}

func (j *Journal) apply(entry Entry) {
	if entry.Forgotten {
		delete(j.entries, entry.Report.Run)
	} else {
		j.entries[entry.Report.Run] = entry
	}
}

// ID names the journal.
func (j *Journal) ID() model.JournalID { return j.id }

// Damaged reports whether lines were missing when it was opened.
func (j *Journal) Damaged() bool { return j.damaged }

// Entries returns all runs, in order.
func (j *Journal) Entries() []Entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.SortedFunc(maps.Values(j.entries), func(a, b Entry) int { return a.Report.Run.Compare(b.Report.Run) })
}

// Has reports whether the journal holds a run.
func (j *Journal) Has(run model.RunID) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, has := j.entries[run]
	return has
}

// Write records entries so that they outlive this process, though not yet a
// loss of power. If the disk fails, they are kept in memory for the next Sync.
func (j *Journal) Write(entries ...Entry) error {
	var lines bytes.Buffer
	for _, entry := range entries {
		encode(&lines, entry)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, entry := range entries {
		j.apply(entry)
	}
	j.lines += len(entries)
	j.written++
	if j.torn == nil {
		_, j.torn = j.file.Write(lines.Bytes())
	}
	return j.torn
}

// Sync returns nil once all that was written before the call is durable.
func (j *Journal) Sync() error {
	j.mu.Lock()
	wanted := j.written
	j.mu.Unlock()

	j.syncing.Lock()
	defer j.syncing.Unlock()
	if j.synced >= wanted {
		return nil
	}
	j.mu.Lock()
	covered := j.written
	var err error
	if j.torn != nil || j.lines > 2*len(j.entries)+slack {
		err = j.rewrite()
	} else {
		j.mu.Unlock()
		err = j.file.Sync()
		j.mu.Lock()
	}
	j.torn = cmp.Or(err, j.torn)
	j.mu.Unlock()
	if err == nil {
		j.synced = covered
	}
	return err
}

func (j *Journal) rewrite() error {
	content := bytes.NewBufferString(heading + string(j.id) + "\n")
	for _, entry := range j.entries {
		encode(content, entry)
	}
	if err := statedir.WriteFile(j.path, content.Bytes(), 0o600); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if j.file != nil {
		_ = j.file.Close() // it has been replaced
	}
	j.file = file
	j.lines = len(j.entries)
	j.torn = nil
	return nil
}

// Close syncs and closes the journal.
func (j *Journal) Close() error {
	err := j.Sync()
	if j.file == nil {
		return err
	}
	return errors.Join(err, j.file.Close())
}
