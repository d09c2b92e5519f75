package model

// Dependency is what must hold of other jobs before a job may start.
type Dependency struct {
	// Text is as the user wrote it. In Condition its names have become ids.
	Text      string
	Condition Condition
}

// KeptDependencyBytes is how much of a Dependency's Text history has.
const KeptDependencyBytes = 4096

// Connective says how a Condition follows from its operands. The values are stored.
type Connective uint8

// The connectives.
const (
	// Leaf has no operands, but a Test.
	Leaf Connective = iota
	All
	Any
	// Not has one operand.
	Not
)

// Condition is a node of a Dependency.
type Condition struct {
	Connective Connective
	Operands   []Condition
	Test       Test
}

// Stage is a part of an element's life. The values are stored.
type Stage uint8

// The stages. Started covers Running and Ended, and Ended covers Done and Exited.
const (
	StagePending Stage = iota + 1
	StageHeld
	StageRunning
	StageStarted
	StageDone
	StageExited
	StageEnded
	// StagePostDone is StageDone, but for the elements that are at StagePostFailed.
	StagePostDone
	StagePostFailed
)

// RosterID names a roster: a list of jobs, of all of which one test is made. The many jobs that wait for one name share
// a roster, where each would otherwise have a test for every job of that name.
type RosterID uint64

// Test counts the elements of one job that are at a stage.
type Test struct {
	Job JobID
	// Roster, if not zero, stands for the other fields: its own test must hold of all its jobs up to Job.
	Roster RosterID
	// Index, if not zero, limits it to one element. Paired limits it, for each
	// element of the dependent array, to the one in the same position.
	Index  Index
	Paired bool
	Stage  Stage
	// Code, if set, is asked of the exit codes at StageExited.
	Code Comparison
	// Count is asked of the number found. Unset, all must be.
	Count Comparison
}

// Relation is one of == != < <= > >=.
type Relation string

// Comparison is a question about a number.
type Comparison struct {
	Relation Relation
	Value    int32
}

// Holds is true of any number if the comparison is unset.
func (c Comparison) Holds(n int) bool {
	switch value := int(c.Value); c.Relation {
	case "==":
		return n == value
	case "!=":
		return n != value
	case "<":
		return n < value
	case "<=":
		return n <= value
	case ">":
		return n > value
	case ">=":
		return n >= value
	}
	return true
}

// Ends says how those of a job's elements ended that have.
type Ends struct {
	Done IndexSet
	// Exited has one entry for each exit code.
	Exited []Exits
	// PostFailed has those of either of which Exit says so.
	PostFailed IndexSet
}

// Exits is the elements that failed with one exit code.
type Exits struct {
	Code     int32
	Elements IndexSet
}

// Add takes in elements that have ended that way.
func (e *Ends) Add(elements IndexSet, exit Exit) {
	e.of(exit).Merge(elements)
	if exit.PostFailed {
		e.PostFailed.Merge(elements)
	}
}

// AddOne is Add without the cost of a set.
func (e *Ends) AddOne(index Index, exit Exit) {
	e.of(exit).Add(index)
	if exit.PostFailed {
		e.PostFailed.Add(index)
	}
}

func (e *Ends) of(exit Exit) *IndexSet {
	if exit.Succeeded() {
		return &e.Done
	}
	for i := range e.Exited {
		if e.Exited[i].Code == exit.Code {
			return &e.Exited[i].Elements
		}
	}
	e.Exited = append(e.Exited, Exits{Code: exit.Code})
	return &e.Exited[len(e.Exited)-1].Elements
}

// Clone returns a copy that shares nothing with e.
func (e *Ends) Clone() *Ends {
	clone := &Ends{Done: e.Done.Clone(), PostFailed: e.PostFailed.Clone()}
	for _, exits := range e.Exited {
		clone.Exited = append(clone.Exited, Exits{exits.Code, exits.Elements.Clone()})
	}
	return clone
}
