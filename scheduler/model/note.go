package model

import "slices"

// Note records, for history, a turn in a job's life that most jobs never take.
type Note struct {
	At   Time
	Kind NoteKind
	// Detail is a host, the old queue and the new, an EndReason's name or a comment, as the Kind has it.
	Detail string
	// Elements is empty if it is about all, or about one run.
	Elements IndexSet
	// Slots and Holdings are what the attempt of a NoteDispatched had.
	Slots    int32
	Holdings []Holding
	// By is set in a NotePreempted.
	By *Preemptor
}

// NoteKind says what happened. The values are stored.
type NoteKind uint8

// The kinds. NoteDispatched is only of an attempt that has been requeued.
const (
	NoteHeld NoteKind = iota + 1
	NoteReleased
	NoteModified
	NoteSwitched
	NoteDispatched
	NoteSuspended
	NotePaused
	NoteRunning
	NoteUnknown
	NoteKillRequested
	NoteRequeued
	NotePreempted
	// NoteRerun is of elements that had finished.
	NoteRerun
	NoteCommented
)

// Notes is a list that is replaced rather than changed.
type Notes []Note

// maxNotes bounds a list. The oldest go first.
const maxNotes = 100

// With returns a longer list.
func (n Notes) With(more ...Note) Notes {
	all := append(slices.Clip(n), more...)
	return all[max(0, len(all)-maxNotes):]
}

// IsFull reports whether older notes may have gone.
func (n Notes) IsFull() bool { return len(n) >= maxNotes }

// About returns those of one element.
func (n Notes) About(index Index) (own Notes) {
	for _, note := range n {
		if note.Elements.Empty() || note.Elements.Has(index) {
			note.Elements = IndexSet{}
			own = append(own, note)
		}
	}
	return own
}

// LastRerun returns when an element that has been rerun last was. If that note is gone, it returns the oldest's time.
func (n Notes) LastRerun(index Index) (at Time) {
	for _, note := range slices.Backward(n) {
		at = note.At
		if note.Kind == NoteRerun && note.Elements.Has(index) {
			break
		}
	}
	return at
}

// Among returns those of some elements, and mentions no others.
func (n Notes) Among(elements IndexSet) (theirs Notes) {
	for _, note := range n {
		if !note.Elements.Empty() {
			note.Elements = note.Elements.Intersection(elements)
			if note.Elements.Empty() {
				continue
			}
		}
		theirs = append(theirs, note)
	}
	return theirs
}
