package model

// PerJobFields are what tells apart the jobs that somebody submits by the thousand. All else is
// mostly the same, and is held and stored once.
type PerJobFields struct {
	ID          JobID
	SubmittedAt Time
	Texts       PerJobTexts
}

// PerJobTexts are a job's name, command, two directories, two output paths and EnvPatch. Their order is stored.
type PerJobTexts [7]string

// Name returns the job's.
func (t *PerJobTexts) Name() string { return t[0] }

// PerJobFields returns the job's.
func (j *Job) PerJobFields() PerJobFields {
	return PerJobFields{j.ID, j.SubmittedAt, PerJobTexts{
		j.Name, j.Command, j.SubmitDir, j.WorkDir, j.Stdout.Path, j.Stderr.Path, string(j.EnvPatch),
	}}
}

// With returns a job that is like j but for its per-job fields.
func (j Job) With(p PerJobFields) Job {
	j.ID = p.ID
	j.SubmittedAt = p.SubmittedAt
	j.Name, j.Command = p.Texts[0], p.Texts[1]
	j.SubmitDir, j.WorkDir = p.Texts[2], p.Texts[3]
	j.Stdout.Path, j.Stderr.Path = p.Texts[4], p.Texts[5]
	j.EnvPatch = EnvPatch(p.Texts[6])
	return j
}

// IsSingle reports whether the job is no array and waits for no other. Only such a job can be a template.
func (j *Job) IsSingle() bool { return j.Array == nil && j.Dependency == nil }

// IsLike reports whether two single jobs differ in their per-job fields alone.
func (j *Job) IsLike(other *Job) bool {
	if !j.IsSingle() || !pointToEqual(j.Request, other.Request) || !pointToEqual(j.Extras, other.Extras) {
		return false
	}
	twin := j.With(other.PerJobFields())
	twin.Request = other.Request
	twin.Extras = other.Extras
	return twin == *other
}

func pointToEqual[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

// CommonPrefix returns how many bytes two texts begin with alike.
func CommonPrefix[S ~string](a, b S) int {
	const stride = 16
	most := min(len(a), len(b))
	n := 0
	for n+stride <= most && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}
