package model

import (
	"math"
	"slices"
)

// Dependency is what must hold of other jobs before a job may start.
type Dependency struct {
	// Text is as the user wrote it. In Condition its names have become ids.
	Text      string
	Condition Condition
}

const (
	// KeptDependencyBytes is how much of a Dependency's Text history has.
	KeptDependencyBytes = 4096
	// keptConditionNodes is the size of the largest Condition that history has.
	keptConditionNodes = 128
)

// Kept returns what history has of it. The Condition is left out if it is large, or names a roster.
func (d *Dependency) Kept() Dependency {
	kept := Dependency{Text: d.Text[:min(len(d.Text), KeptDependencyBytes)]}
	if d.Condition.spend(keptConditionNodes) >= 0 {
		kept.Condition = d.Condition
	}
	return kept
}

// HasCondition is false of one whose Condition has been left out.
func (d *Dependency) HasCondition() bool {
	return d.Condition.Connective != Leaf || d.Condition.Test != Test{}
}

// spend returns what is left of a budget of nodes, which is negative if that does not suffice.
func (c *Condition) spend(budget int) int {
	if c.Test.Roster != 0 {
		return -1
	}
	budget--
	for i := 0; i < len(c.Operands) && budget >= 0; i++ {
		budget = c.Operands[i].spend(budget)
	}
	return budget
}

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

// Tests yields those of its leaves.
func (c *Condition) Tests(yield func(*Test) bool) { c.visit(yield) }

func (c *Condition) visit(yield func(*Test) bool) (more bool) {
	if c.Connective == Leaf {
		return yield(&c.Test)
	}
	for i := range c.Operands {
		if !c.Operands[i].visit(yield) {
			return false
		}
	}
	return true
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
	// Index, if not zero, limits it to one element, or to those from there to Last if that is not zero either.
	Index, Last Index
	// Paired limits it, for each element of the dependent array, to the one in the same position.
	Paired bool
	Stage  Stage
	// Code, if set, is asked of the exit codes at StageExited.
	Code Comparison
	// Count is asked of the number found. Unset, all must be.
	Count Comparison
}

// Span returns the indices that it is about.
func (t Test) Span() Span {
	if t.Index == 0 {
		return Span{0, math.MaxUint32}
	}
	return Span{t.Index, max(t.Index, t.Last)}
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

// Remove undoes Add.
func (e *Ends) Remove(elements IndexSet) {
	e.Done.Subtract(elements)
	e.PostFailed.Subtract(elements)
	for i := range e.Exited {
		e.Exited[i].Elements.Subtract(elements)
	}
	e.Exited = slices.DeleteFunc(e.Exited, func(x Exits) bool { return x.Elements.Empty() })
}

// Failed returns a new set of all that have exited.
func (e *Ends) Failed() (all IndexSet) {
	for _, exits := range e.Exited {
		all.Merge(exits.Elements)
	}
	return all
}

// Clone returns a copy that shares nothing with e.
func (e *Ends) Clone() *Ends {
	clone := &Ends{Done: e.Done.Clone(), PostFailed: e.PostFailed.Clone()}
	for _, exits := range e.Exited {
		clone.Exited = append(clone.Exited, Exits{exits.Code, exits.Elements.Clone()})
	}
	return clone
}
