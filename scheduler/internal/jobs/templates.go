package jobs

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Somebody who submits thousands of jobs one by one asks the same for most. So a waiting job keeps only its per-job
// fields, and reads all else from its template, which is an earlier job.

// perJob has those fields, but for the id.
type perJob struct {
	submittedAt   model.Time
	name, command string
	outputs       *outputs // nil if they are the template's
}

// outputs are the paths of Stdout and Stderr.
type outputs struct{ stdout, stderr string }

func outputsOf(j *model.Job) outputs { return outputs{j.Stdout.Path, j.Stderr.Path} }

// Copy returns the whole job, and allocates nothing.
func (j *Job) Copy() model.Job { return j.Template.With(j.perJobFields()) }

func (j *Job) perJobFields() model.PerJobFields {
	paths := outputsOf(j.Template)
	if j.own.outputs != nil {
		paths = *j.own.outputs
	}
	return model.PerJobFields{
		ID: j.ID, SubmittedAt: j.own.submittedAt, Name: j.own.name, Command: j.own.command,
		Stdout: paths.stdout, Stderr: paths.stderr,
	}
}

// Whole returns the whole job, which never changes.
func (j *Job) Whole() *model.Job {
	if j.Template.ID == j.ID {
		return j.Template
	}
	return new(j.Copy())
}

// set keeps of a job only what its template does not say. A job may be its own template.
func (j *Job) set(whole, template *model.Job) {
	j.ID = whole.ID
	j.Template = template
	j.own = perJob{submittedAt: whole.SubmittedAt, name: whole.Name, command: whole.Command}
	if paths := outputsOf(whole); paths != outputsOf(template) {
		j.own.outputs = new(paths)
	}
}

// ownTemplate comes before a job is handed out again and again, as for each of its runs.
func (j *Job) ownTemplate() {
	if j.Template.ID != j.ID {
		whole := j.Whole()
		j.set(whole, whole)
	}
}

// recentTemplates are a user's, the last used first.
type recentTemplates []*model.Job

// templateFor returns one that the job is like, which may be the job itself.
func (recent *recentTemplates) templateFor(whole *model.Job) *model.Job {
	const mostKept = 8
	if whole.Array != nil || whole.Dependency != nil {
		return whole
	}
	at := slices.IndexFunc(*recent, whole.IsLike)
	if at < 0 {
		at = min(len(*recent), mostKept-1)
		*recent = append((*recent)[:at], whole)
	}
	found := (*recent)[at]
	copy((*recent)[1:], (*recent)[:at])
	(*recent)[0] = found
	return found
}
