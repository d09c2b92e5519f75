package model

import "cmp"

// Variant numbers those elements of an array that have been changed apart from the rest, and alike. It is zero for the
// rest, and for a job that is no array.
type Variant uint32

// VariantID names a variant while it has live elements.
type VariantID struct {
	Job     JobID
	Variant Variant
}

// Compare orders variants by job, and then by age.
func (v VariantID) Compare(other VariantID) int {
	return cmp.Or(cmp.Compare(v.Job, other.Job), cmp.Compare(v.Variant, other.Variant))
}

// Split orders those that have one Place, as after a variant has been split off. No two have the same of both.
type Split uint32

// VariantState is a variant other than the first, in a JobState.
type VariantState struct {
	Job *Job
	// Elements are the live ones, whether they wait or run.
	Elements IndexSet
	Place    JobID
	Split    Split
}

// JobOf returns the job as it is for one of its live elements.
func (s *JobState) JobOf(index Index) *Job {
	for i := range s.Variants {
		if s.Variants[i].Elements.Has(index) {
			return s.Variants[i].Job
		}
	}
	return s.Job
}

// Reruns is what a job keeps of the elements that had finished, and were made to wait again.
type Reruns struct {
	Elements IndexSet
	// Attempt is at least the last that any of them had made by then.
	Attempt Attempt
}
