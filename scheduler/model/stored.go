package model

// Allowance is how much a user may store on the master. The zero value is any amount.
type Allowance struct {
	// Of Limit, Used is taken by what the core does not count: scripts, environments and history.
	Limit, Used Bytes
}

// StoredBytes returns about how much the master must store for a job: once, and for each element that waits.
// History has a job's text again with each element. That counts beforehand where it is more than is usual.
func (j *Job) StoredBytes() (once, each Bytes) {
	length := 0
	for _, text := range j.PerJobFields().Texts {
		length += len(text)
	}
	return j.StoredBytesWith(length)
}

// StoredBytesWith is StoredBytes of a job like j, whose PerJobTexts are of that length in all.
func (j *Job) StoredBytesWith(perJobText int) (once, each Bytes) {
	const fixed, usual = 128, 1024
	e := j.More()
	text := len(j.Project) + len(e.JobGroup) + len(e.Description) + len(e.Esubs) + len(e.Input) + len(e.LoginShell) +
		len(e.PreExec) + len(e.PostExec) + len(e.Mail.To) + perJobText
	if r := j.Request; r != nil {
		text += len(r.Resources) + len(r.GPU) + len(r.Hosts)
	}
	if j.Array != nil {
		text += len(j.Array.Spec)
	}
	once = Bytes(fixed + min(text, usual))
	if j.Dependency != nil {
		once += Bytes(len(j.Dependency.Text))
	}
	return once, Bytes(max(0, text-usual))
}

// HasUnusualText reports whether it has more than is usual.
func (j *Job) HasUnusualText() bool {
	_, each := j.StoredBytes()
	return each > 0
}

// Abridged returns the job itself or, if it has more text than is usual, a copy with only the beginning of each long
// one. History has that with each interim outcome, of which there may be any number.
func (j *Job) Abridged() *Job {
	const kept = 256
	if !j.HasUnusualText() && j.Dependency == nil {
		return j
	}
	short := *j
	short.Dependency = nil
	short.EnvPatch = ""
	texts := []*string{&short.Command, &short.SubmitDir, &short.WorkDir, &short.Stdout.Path, &short.Stderr.Path}
	if j.Extras != nil {
		e := new(*j.Extras)
		short.Extras = e
		texts = append(texts, &e.Description, &e.Esubs, &e.Input, &e.LoginShell, &e.PreExec, &e.PostExec, &e.Mail.To)
	}
	if j.Request != nil {
		r := new(*j.Request)
		short.Request = r
		texts = append(texts, &r.Resources, &r.GPU, (*string)(&r.Hosts))
	}
	for _, text := range texts {
		*text = (*text)[:min(len(*text), kept)]
	}
	return &short
}
