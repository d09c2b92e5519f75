package model

// PerJobFields are what tells apart the jobs that somebody submits by the thousand. All else is
// mostly the same, and is held and stored once.
type PerJobFields struct {
	ID            JobID
	SubmittedAt   Time
	Name, Command string
	// Stdout and Stderr are paths.
	Stdout, Stderr string
}

// PerJobFields returns the job's.
func (j *Job) PerJobFields() PerJobFields {
	return PerJobFields{j.ID, j.SubmittedAt, j.Name, j.Command, j.Stdout.Path, j.Stderr.Path}
}

// With returns a job that is like j but for its per-job fields.
func (j Job) With(p PerJobFields) Job {
	j.ID = p.ID
	j.SubmittedAt = p.SubmittedAt
	j.Name = p.Name
	j.Command = p.Command
	j.Stdout.Path, j.Stderr.Path = p.Stdout, p.Stderr
	return j
}

// IsLike reports whether two jobs, which are no arrays and wait for no others, differ in their per-job fields alone.
func (j *Job) IsLike(other *Job) bool {
	// The fields that most often differ come before the cost of a copy.
	if j.Array != nil || j.Dependency != nil || j.Env != other.Env || j.Project != other.Project ||
		!pointToEqual(j.Request, other.Request) || !pointToEqual(j.Extras, other.Extras) {
		return false
	}
	twin := j.With(other.PerJobFields())
	twin.Request = other.Request
	twin.Extras = other.Extras
	return twin == *other
}

func pointToEqual[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }
