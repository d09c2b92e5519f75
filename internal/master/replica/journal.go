package replica

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/hashicorp/raft"

	"github.com/scoria-sched/scoria/storage"
)

// journal is Raft's log store and stable store. An entry is its term, the time, its type and its data.
type journal struct{ *storage.Journal }

const entryHeading = 8 + 8 + 1

// FirstIndex implements raft.LogStore.
func (j journal) FirstIndex() (uint64, error) {
	first, _, err := j.Bounds()
	return first, err
}

// LastIndex implements raft.LogStore.
func (j journal) LastIndex() (uint64, error) {
	_, last, err := j.Bounds()
	return last, err
}

// GetLog implements raft.LogStore.
func (j journal) GetLog(index uint64, into *raft.Log) error {
	switch entry, err := j.Entry(index); {
	case err != nil:
		return err
	case entry == nil:
		return raft.ErrLogNotFound
	case len(entry) < entryHeading:
		return fmt.Errorf("entry %d of the journal is damaged", index)
	default:
		*into = raft.Log{
			Index: index, Term: binary.BigEndian.Uint64(entry),
			AppendedAt: time.UnixMilli(int64(binary.BigEndian.Uint64(entry[8:]))),
			Type:       raft.LogType(entry[16]), Data: entry[entryHeading:],
		}
		return nil
	}
}

// StoreLog implements raft.LogStore.
func (j journal) StoreLog(entry *raft.Log) error { return j.StoreLogs([]*raft.Log{entry}) }

// StoreLogs implements raft.LogStore. Their indices are in a row.
func (j journal) StoreLogs(entries []*raft.Log) error {
	if len(entries) == 0 {
		return nil
	}
	encoded := make([][]byte, len(entries))
	for i, e := range entries {
		heading := binary.BigEndian.AppendUint64(make([]byte, 0, entryHeading+len(e.Data)), e.Term)
		heading = binary.BigEndian.AppendUint64(heading, uint64(max(0, e.AppendedAt.UnixMilli())))
		encoded[i] = append(append(heading, byte(e.Type)), e.Data...)
	}
	return j.Put(entries[0].Index, encoded)
}

// DeleteRange implements raft.LogStore.
func (j journal) DeleteRange(first, last uint64) error { return j.Delete(first, last) }

// IsMonotonic has Raft empty the log when it installs a snapshot, and so leave no gap.
func (journal) IsMonotonic() bool { return true }

// Set implements raft.StableStore.
func (j journal) Set(key, value []byte) error { return j.SetNote(string(key), value) }

// Get implements raft.StableStore.
func (j journal) Get(key []byte) ([]byte, error) { return j.Note(string(key)) }

// SetUint64 implements raft.StableStore.
func (j journal) SetUint64(key []byte, value uint64) error {
	return j.Set(key, binary.BigEndian.AppendUint64(nil, value))
}

// GetUint64 implements raft.StableStore.
func (j journal) GetUint64(key []byte) (uint64, error) {
	value, err := j.Get(key)
	if err != nil || value == nil {
		return 0, err
	} else if len(value) != 8 {
		return 0, fmt.Errorf("the journal's %s is damaged", key)
	}
	return binary.BigEndian.Uint64(value), nil
}
