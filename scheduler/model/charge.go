package model

import (
	"slices"
	"time"
)

// Charge makes an Outcome a record of the ledger: who had what, and for how long. It never changes once it is stored.
type Charge struct {
	Account Account
	// Pool is that of the run's first host, as "queue/name", or empty.
	Pool string
	// Stretches follow each other from Begin on. Elements that ended while they waited have neither.
	Begin     Time
	Stretches []Stretch
	// CPU was used during those, on all hosts.
	CPU time.Duration
	// HasRun says that the element has been on a host, in this run or an earlier one. Wait is the time from its
	// submission, or its rerun, until it was first sent to one.
	HasRun bool
	Wait   time.Duration
	// IsFirst is of the first charge of that first run.
	IsFirst bool
	// Delay is how long after the run's end the master heard of that, if it was over a second.
	Delay time.Duration
}

// Account is who pays. A run has exactly one at any moment, so that the sums by any field add up to the whole.
type Account struct {
	Queue   QueueName
	Project string
	// Group is empty for a user who is in none.
	Group GroupName
	// Share is the path in the queue's share tree, as in "design/rtl/ana". It is empty in a first-come queue.
	Share string
}

// Stretch is a time during which a run's allocation stays the same.
type Stretch struct {
	Length time.Duration
	// Suspended says that its processes stood still. Such time is counted apart, and only by its Slots.
	Suspended bool
	Slots     int32
	// Held has its memory, GPUs and the site's own resources, each once and over all hosts.
	Held []Quantity
}

// Quantity is an amount of a resource.
type Quantity struct {
	Resource ResourceName
	Amount   Amount
}

// Sequel says what came after an Outcome. The values are stored.
type Sequel uint8

// The sequels. An outcome with any but Finished is interim.
const (
	// Finished says that its elements did.
	Finished Sequel = iota
	// Requeued says that the run ended, and its element waited again.
	Requeued
	// Continued says that the run went on, as under another account. Such an outcome has no Exit.
	Continued
)

// Meter has the charges of a run that goes on. It is replaced rather than changed.
type Meter struct {
	// Charges have only their Account, Begin and Stretches so far. There is one at least, and the last may yet grow.
	Charges []Charge
	// Shift turns a time of its host's into one of theirs.
	Shift time.Duration
	// HasFiled says that earlier ones are in history, with FiledCPU.
	HasFiled bool
	FiledCPU time.Duration
}

// End returns that of the last stretch.
func (c *Charge) End() Time {
	end := c.Begin
	for i := range c.Stretches {
		end = end.Add(c.Stretches[i].Length)
	}
	return end
}

// Times returns how long the run went on, and how long it was suspended.
func (c *Charge) Times() (ran, suspended time.Duration) {
	for _, s := range c.Stretches {
		if s.Suspended {
			suspended += s.Length
		} else {
			ran += s.Length
		}
	}
	return ran, suspended
}

// Extend adds a stretch, or lengthens the last if that is like it.
func (c *Charge) Extend(s Stretch) {
	if last := len(c.Stretches) - 1; last >= 0 && c.Stretches[last].isLike(s) {
		s.Length += c.Stretches[last].Length
		c.Stretches = c.Stretches[:last]
	} else if last >= 0 && c.Stretches[last].Length == 0 {
		c.Stretches = c.Stretches[:last]
	} else if last >= 0 && s.Length == 0 {
		return
	}
	c.Stretches = append(slices.Clip(c.Stretches), s)
}

// Cut ends the charge at a time, or at its beginning if that is later.
func (c *Charge) Cut(at Time) {
	left := max(0, at.Sub(c.Begin))
	for i, s := range c.Stretches {
		if s.Length >= left {
			s.Length = left
			c.Stretches = append(slices.Clip(c.Stretches[:i]), s)
			return
		}
		left -= s.Length
	}
}

// ExtendByNotes takes the charge on to a time, with a run's allocation, and suspended wherever its notes say so.
func (c *Charge) ExtendByNotes(until Time, allotted Stretch, notes Notes) {
	suspended := false
	extendTo := func(at Time) {
		s := allotted
		if suspended {
			s = allotted.Paused()
		}
		s.Length = max(0, min(at, until).Sub(c.End()))
		c.Extend(s)
	}
	for _, note := range notes {
		switch note.Kind {
		case NoteSuspended, NotePaused, NoteRunning, NoteRequeued:
			extendTo(note.At)
			if note.At < until {
				suspended = note.Kind == NoteSuspended || note.Kind == NotePaused
			}
		}
	}
	extendTo(until)
}

func (s Stretch) isLike(other Stretch) bool {
	return s.Suspended == other.Suspended && s.Slots == other.Slots && slices.Equal(s.Held, other.Held)
}

// Paused returns what is counted of a run that has that, while it is suspended.
func (s Stretch) Paused() Stretch { return Stretch{Suspended: true, Slots: s.Slots} }

// Amount returns how much it holds of a resource.
func (s Stretch) Amount(resource ResourceName) Amount {
	for _, q := range s.Held {
		if q.Resource == resource {
			return q.Amount
		}
	}
	return 0
}

// Hold adds to Held, unless the resource is one for which nobody is charged.
func (s *Stretch) Hold(resource ResourceName, amount Amount) {
	if amount == 0 || resource == Swap || resource == Temp || resource == Pinned {
		return
	}
	for i := range s.Held {
		if s.Held[i].Resource == resource {
			s.Held[i].Amount += amount
			return
		}
	}
	s.Held = append(s.Held, Quantity{resource, amount})
}

// Extent returns the earliest and the latest time at which the outcome counts for anything.
func (o *Outcome) Extent() (from, to Time) {
	return o.Charge.Begin.OrSooner(o.Exit.At), max(o.Charge.End(), o.Exit.At)
}

// HeardAt returns when the master came to know of the outcome, to within a second.
func (o *Outcome) HeardAt() Time {
	_, end := o.Extent()
	return end.Add(o.Charge.Delay)
}
