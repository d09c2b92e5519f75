// Package model is the vocabulary that the core, the store, the transport and
// the agents share: ids, jobs, configuration, events, orders and reports.
//
// It holds data and no policy. A value reached through a pointer here, such as
// a Job or a Config, never changes once it has been handed on, so any goroutine
// may read it.
package model

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
)

// Release is the version of Scoria, by which daemons name themselves to each other.
const Release = "0.2.0"

// JobID names a job, or all elements of an array. Ids start at 1 and are never reused.
type JobID uint64

// Index names an element of an array. A job that is no array has the one element 0.
type Index uint32

// Attempt rises each time that an element is assigned to a host.
type Attempt uint32

// RunID names one attempt at one element.
type RunID struct {
	Job     JobID   `json:"Job"`
	Index   Index   `json:"Index"`
	Attempt Attempt `json:"Attempt"`
}

func (r RunID) String() string { return fmt.Sprintf("%d.%d.%d", r.Job, r.Index, r.Attempt) }

// Compare orders runs by job, index and attempt.
func (r RunID) Compare(other RunID) int {
	return cmp.Or(cmp.Compare(r.Job, other.Job), cmp.Compare(r.Index, other.Index),
		cmp.Compare(r.Attempt, other.Attempt))
}

// UserName names a user. It is what a host vouched for, not an account on the master.
type UserName string

// GroupName names a group of users, or of hosts.
type GroupName string

// UnixGroup names a group of the operating system's. One that has no name goes by its number.
type UnixGroup string

// QueueName names a queue.
type QueueName string

// RequestID is a client's name for a submission, by which a retry is recognised.
type RequestID string

// JournalID names the journal in which a host records its runs. It changes only
// when that journal is lost.
type JournalID string

// BootID names the time from one start of a machine to the next.
type BootID string

// Serial tells one Credential from any other.
type Serial string

// MasterSerial begins the serial of a credential with which masters join. Its host is
// Masters, but that name gives no right.
const (
	MasterSerial Serial   = "master-"
	Masters      HostName = "masters"
)

// OfMaster reports whether the credential is one with which masters join.
func (s Serial) OfMaster() bool { return strings.HasPrefix(string(s), string(MasterSerial)) }

// SessionID names one conversation between the master and an agent. Zero is none.
type SessionID uint64

// Epoch counts the starts of a cluster's master.
type Epoch uint64

// Sequence numbers the rounds of the log, from 1.
type Sequence uint64

// Time is a moment in nanoseconds since 1970. Zero means never.
type Time int64

// TimeOf converts from the standard library's time.
func TimeOf(t time.Time) Time { return Time(t.UnixNano()) }

// Std converts to the standard library's time, zero to zero.
func (t Time) Std() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(t))
}

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// OrSooner returns the earlier of two times, of which zero is never.
func (t Time) OrSooner(other Time) Time {
	if t == 0 || other != 0 && other < t {
		return other
	}
	return t
}

// Sub returns t−earlier.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t - earlier) }

// Digest names a Blob by its content. The zero Digest names nothing.
type Digest [sha256.Size]byte

// Blob is a script or an environment, stored once however many jobs use it.
type Blob struct {
	Digest Digest
	Data   []byte
}

// NewBlob names data. Empty data has the zero Digest.
func NewBlob(data []byte) Blob {
	if len(data) == 0 {
		return Blob{}
	}
	return Blob{Digest: sha256.Sum256(data), Data: data}
}
