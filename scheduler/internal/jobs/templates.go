package jobs

import (
	"cmp"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// Somebody who submits thousands of jobs one by one asks the same for most. So a job keeps only its per-job
// fields, and reads all else from its template, which is an earlier job.

// perJob has those fields, but for the id.
type perJob struct {
	submittedAt model.Time
	texts       packedTexts
	// dependency is nil if it has none, or is its own template.
	dependency *model.Dependency
}

// Copy returns the whole job.
func (j *Job) Copy() model.Job {
	whole := j.Template.With(j.perJobFields())
	whole.Dependency = j.dependency()
	return whole
}

func (j *Job) dependency() *model.Dependency { return cmp.Or(j.own.dependency, j.Template.Dependency) }

func (j *Job) perJobFields() model.PerJobFields {
	p := j.Template.PerJobFields()
	p.ID = j.ID
	p.SubmittedAt = j.own.submittedAt
	j.own.texts.unpack(&p.Texts)
	return p
}

func (j *Job) name() string { return j.own.texts.name(j.Template.Name) }

func (j *Job) isOwnTemplate() bool {
	return j.Template.ID == j.ID && j.own.texts == "" && j.own.dependency == nil
}

// Whole returns the whole job, which never changes.
func (j *Job) Whole() *model.Job {
	if j.isOwnTemplate() {
		return j.Template
	}
	return new(j.Copy())
}

// set makes a job its own template.
func (j *Job) set(whole *model.Job) {
	j.ID = whole.ID
	j.Template = whole
	j.own = perJob{submittedAt: whole.SubmittedAt}
}

// setLike gives a job one of its user's templates, and keeps of it only what that does not say.
func (j *Job) setLike(like *model.Job, own *model.PerJobFields) {
	j.ID = own.ID
	j.own = perJob{submittedAt: own.SubmittedAt}
	if like.Array == nil && like.Dependency != nil {
		j.own.dependency = like.Dependency
		like = new(*like)
		like.Dependency = nil
	}
	j.Template = j.owner.templates.find(like)
	usual := j.Template.PerJobFields()
	j.own.texts = pack(&own.Texts, &usual.Texts)
}

// templates are those of a user's latest jobs.
type templates struct {
	last       *model.Job
	byLikeness map[likeness]*model.Job
}

// likeness has the fields in which a user's templates mostly differ.
type likeness struct {
	env, script               [8]byte
	queue                     model.QueueName
	project, resources, group string
	slots, priority           int32
	runLimit                  time.Duration
	memoryLimit               model.Bytes
}

func likenessOf(j *model.Job) likeness {
	l := likeness{
		env: [8]byte(j.Env[:]), script: [8]byte(j.Script[:]), queue: j.Queue, project: j.Project,
		group: j.More().JobGroup, slots: j.MinSlots, priority: j.Priority, runLimit: j.Limits.Run,
		memoryLimit: j.Limits.Memory,
	}
	if j.Request != nil {
		l.resources = j.Request.Resources
	}
	return l
}

// find returns one that the job is like, which may be the job itself.
func (t *templates) find(j *model.Job) *model.Job {
	// They outlive their jobs, and so must be few and small.
	const mostKept = 256
	if j == t.last || !j.IsSingle() {
		return j
	}
	key := likenessOf(j)
	if known := t.byLikeness[key]; known != nil && (known == j || j.IsLike(known)) {
		t.last = known
		return known
	}
	if j.HasUnusualText() {
		return j
	}
	if t.byLikeness == nil {
		t.byLikeness = map[likeness]*model.Job{}
	} else if len(t.byLikeness) == mostKept {
		clear(t.byLikeness)
	}
	t.byLikeness[key] = j
	t.last = j
	return j
}

// TemplateFor returns a job that a new one is like, which may be itself.
func (s *Store) TemplateFor(j *model.Job) *model.Job {
	if j.ID <= s.arrivals.last {
		return s.arrivals.templates.find(j)
	} else if u := s.users[j.User]; u != nil {
		return u.templates.find(j)
	}
	return j
}
