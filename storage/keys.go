package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// The layout of formats 1 and 2. Numbers take eight bytes, big-endian.
//
//	!format                  Format
//	!epoch                   the last epoch that was begun
//	!applied                 in a replica, the index of the last entry that it holds
//	!charged                 in format 2, how far the outcomes of format 1 have been given charges
//	!checkpoint              its round's sequence and epoch, and its number of parts
//	a class minute sequence job  in format 2, which entries of history that round has with charges that end in that
//	                         minute; see ledger.go
//	b digest                 a blob
//	c sequence part          a part of the checkpoint taken after that round
//	h job block sequence     outcomes of a block of a job's indices, from one round
//	h job ~3 sequence        in format 2, nothing: that round has outcomes of elements that were changed apart
//	h job ~2 sequence        in format 2, elements that were rerun, which supersedes their earlier outcomes
//	h job ~1 sequence        in format 2, outcomes of elements that never started and lie in many blocks
//	h job ~0 sequence        of a finished array or rerun job: its counts of DONE and EXIT, and its last outcome;
//	                         or nothing, if it is live again or has been merged into another
//	l sequence               a round
//	m sequence position      in format 2, an outcome of that round that the master has yet to mail
//	n name                   a note
//	o digest/2               in format 2, the size of that blob, and the user who brought it
//	p job index slot sequence  in format 2, a message that was posted to an element
//	q job block sequence     in format 2, interim outcomes of a block of a job's indices, from one round
//	r digest                 in format 2, a blob that is kept for reruns: since when, its size, whether a job that
//	                         had it failed, and its user
//	s tier time              a sample of the time series
//	t minute user NUL job    the sequence and time of the job's last outcome in that minute, and its name
//	u user                   in format 2, the bytes of history that the user has had, and from which round on
//	v user                   in format 2, how many of those have been pruned
//	w job block sequence     in format 2, imported elements, each with the time from which on its earlier outcomes are
//	                         withdrawn
//	w job ~0 sequence        in format 2, imported elements that have been merged into another job
var (
	formatKey     = []byte("!format")
	epochKey      = []byte("!epoch")
	appliedKey    = []byte("!applied")
	checkpointKey = []byte("!checkpoint")
)

const (
	ledgerPrefix     = 'a'
	blobPrefix       = 'b'
	checkpointPrefix = 'c'
	historyPrefix    = 'h'
	logPrefix        = 'l'
	mailPrefix       = 'm'
	notePrefix       = 'n'
	ownerPrefix      = 'o'
	postPrefix       = 'p'
	interimPrefix    = 'q'
	sparePrefix      = 'r'
	samplePrefix     = 's'
	timePrefix       = 't'
	addedPrefix      = 'u'
	prunedPrefix     = 'v'
	withdrawalPrefix = 'w'

	totalsBlock  = ^uint64(0)
	mergedBlock  = ^uint64(0)
	wideBlock    = ^uint64(1)
	rerunBlock   = ^uint64(2)
	variantBlock = ^uint64(3)

	// blockSize bounds what is read to find one element of a large array.
	blockSize = 1024
)

func numbers(values ...uint64) []byte { return appendNumbers(nil, values...) }

func appendNumbers(b []byte, values ...uint64) []byte {
	for _, v := range values {
		b = binary.BigEndian.AppendUint64(b, v)
	}
	return b
}

func key(prefix byte, values ...uint64) []byte {
	return appendNumbers(append(make([]byte, 0, 32), prefix), values...)
}

// numberAt returns the i-th number after a key's prefix.
func numberAt(key []byte, i int) uint64 { return binary.BigEndian.Uint64(key[1+8*i:]) }

func lastNumber(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

func blobKey(digest model.Digest) []byte { return append([]byte{blobPrefix}, digest[:]...) }

func ownerKey(digest shortDigest) []byte { return append([]byte{ownerPrefix}, digest[:]...) }

func userKey(prefix byte, user model.UserName) []byte { return append([]byte{prefix}, user...) }

func noteKey(name string) []byte { return append([]byte{notePrefix}, name...) }

func minuteOf(t model.Time) uint64 { return uint64(max(0, t) / model.Time(time.Minute)) }

func lastOfMinute(t model.Time) model.Time {
	return model.Time(minuteOf(t)+1)*model.Time(time.Minute) - 1
}

func userMinutePrefix(minute uint64, user model.UserName) []byte {
	return append(append(key(timePrefix, minute), user...), 0)
}

// checkKey refuses a key that is too short for the numbers that its prefix promises.
func checkKey(key []byte) error {
	least := 1
	if len(key) > 0 {
		switch key[0] {
		case logPrefix:
			least += 8
		case checkpointPrefix, mailPrefix, samplePrefix:
			least += 2 * 8
		case timePrefix:
			least += 2*8 + 1
		case historyPrefix, interimPrefix, withdrawalPrefix:
			least += 3 * 8
		case ledgerPrefix, postPrefix:
			least += 4 * 8
		}
	}
	if len(key) < least {
		return fmt.Errorf("the key %q is cut short: the store is damaged", key)
	}
	return nil
}

// stampSize is that of a sequence and a time.
const stampSize = 2 * 8

// dated is an entry of the index by time.
type dated struct {
	minute   uint64
	user     model.UserName
	job      model.JobID
	sequence uint64
	at       model.Time
	name     string
}

func parseDated(key, value []byte) (dated, error) {
	const fixed = 1 + 8 + 1 + 8
	if len(key) < fixed || len(value) < stampSize {
		return dated{}, errors.New("the index of history is damaged")
	}
	return dated{
		minute: numberAt(key, 0), user: model.UserName(key[1+8 : len(key)-8-1]), job: model.JobID(lastNumber(key)),
		sequence: binary.BigEndian.Uint64(value), at: model.Time(binary.BigEndian.Uint64(value[8:])),
		name: string(value[stampSize:]),
	}, nil
}

func (d *dated) key() []byte { return appendNumbers(userMinutePrefix(d.minute, d.user), uint64(d.job)) }
