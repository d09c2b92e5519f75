// Package wire turns the model into protobuf and back, for the store and the
// transport. internal/pb/scoria.proto is the format; `make generate` compiles it.
package wire

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/scoria-sched/scoria/internal/wire/internal/pb"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// decoder remembers the first fault of a message, so that conversions can be
// plain expressions.
type decoder struct {
	requests map[model.Request]*model.Request
	scratch  pb.Run
	err      error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// recentStrings has short ones that were decoded lately, by their hash. Package unique would take ten times as long
// over one that no other job has.
var (
	recentStrings [4096]atomic.Pointer[string]
	stringSeed    = maphash.MakeSeed()
)

// shared returns the copy that other jobs are likely to have too.
func shared[S ~string](b []byte) S {
	const longest = 256
	if len(b) == 0 || len(b) > longest {
		return S(b)
	}
	slot := &recentStrings[maphash.Bytes(stringSeed, b)%uint64(len(recentStrings))]
	known := slot.Load()
	if known == nil || *known != string(b) {
		known = new(string(b))
		slot.Store(known)
	}
	return S(*known)
}

// scratch has the messages that are written for each of many jobs or runs. What is encoded in it is good until its
// next use.
type scratch struct {
	arenas
	single     model.Job
	submitted  pb.JobSubmitted
	job        pb.Job
	extras     pb.Extras
	request    pb.Request
	limits     pb.Limits
	run        pb.Run
	order      pb.Order
	outcomes   pb.Outcomes
	conditions []*pb.Condition
	runs       []*pb.Run
}

// jobForHost leaves out a dependency and most of a request, which may be large and are of no use there.
func (s *scratch) jobForHost(j *model.Job) *pb.Job {
	m := s.independentJob(j)
	m.Request = nil
	if r := j.Request; r != nil && (r.Resources != "" || r.Exclusive) {
		s.request = pb.Request{Resources: view(r.Resources), Exclusive: r.Exclusive}
		m.Request = &s.request
	}
	return m
}

// wholeJob is for the log.
func (s *scratch) wholeJob(j *model.Job) *pb.Job {
	m := s.independentJob(j)
	if d := j.Dependency; d != nil {
		m.Dependency = view(d.Text)
		s.conditions = encodeCondition(s.conditions[:0], &d.Condition)
		m.Conditions = s.conditions
	}
	return m
}

// keptJob is for history.
func (s *scratch) keptJob(j *model.Job) *pb.Job {
	m := s.independentJob(j)
	if j.Dependency == nil {
		return m
	}
	kept := j.Dependency.Kept() // an array has an entry for each round in which elements end
	m.Dependency = view(kept.Text)
	if kept.HasCondition() {
		s.conditions = encodeCondition(s.conditions[:0], &kept.Condition)
		m.Conditions = s.conditions
	}
	return m
}

// independentJob leaves out only the dependency.
func (s *scratch) independentJob(j *model.Job) *pb.Job {
	m := encodeJob(&s.job, j)
	if j.Extras != nil {
		m.Extras = encodeExtras(&s.extras, j.Extras)
	}
	if j.Limits != (model.Limits{}) {
		m.Limits = encodeLimits(&s.limits, &j.Limits)
	}
	if j.Request != nil {
		m.Request = encodeRequest(&s.request, j.Request)
	}
	return m
}

// encodeJob overwrites m with what every job has, and returns it.
func encodeJob(m *pb.Job, j *model.Job) *pb.Job {
	*m = pb.Job{
		Id: uint64(j.ID), User: view(j.User), Group: view(j.Group), Queue: view(j.Queue),
		Name: view(j.Name), Project: view(j.Project), Command: view(j.Command),
		Script: encodeDigest(&j.Script), Env: encodeDigest(&j.Env),
		SubmitHost: view(j.SubmitHost), SubmittedAt: int64(j.SubmittedAt),
		SubmitDir: view(j.SubmitDir), WorkDir: view(j.WorkDir),
		Stdout: view(j.Stdout.Path), OverwriteStdout: j.Stdout.Overwrite,
		Stderr: view(j.Stderr.Path), OverwriteStderr: j.Stderr.Overwrite,
		Umask: uint32(j.Umask), UnixGroup: view(j.UnixGroup), Priority: j.Priority,
		MinSlots: j.MinSlots, MaxSlots: j.MaxSlots, MemoryPerProcess: j.MemoryPerProcess, Rerunnable: j.Rerunnable,
		BeginAt: int64(j.BeginAt), EndBy: int64(j.EndBy),
		Inherited: uint32(j.Inherited), ModifiedAt: int64(j.ModifiedAt), Variant: uint32(j.Variant),
		Imported: j.Imported, EnvPatch: view(j.EnvPatch), ChangedApart: j.ChangedApart,
	}
	if a := j.Array; a != nil {
		m.Array = &pb.Array{Spec: view(a.Spec), Limit: a.Limit, End: uint32(a.End), Step: uint32(a.Step)}
	}
	return m
}

func (d *decoder) job(m *pb.Job) *model.Job {
	if m == nil {
		d.fail(errors.New("a job is missing"))
		return &model.Job{}
	}
	j := &model.Job{
		ID: model.JobID(m.Id), User: shared[model.UserName](m.User),
		Group: shared[model.GroupName](m.Group), Queue: shared[model.QueueName](m.Queue),
		Name: string(m.Name), Project: shared[string](m.Project), Command: string(m.Command),
		Script: d.digest(m.Script), Env: d.digest(m.Env),
		SubmitHost: shared[model.HostName](m.SubmitHost), SubmittedAt: model.Time(m.SubmittedAt),
		SubmitDir: shared[string](m.SubmitDir), WorkDir: shared[string](m.WorkDir),
		Stdout: model.OutputFile{Path: shared[string](m.Stdout), Overwrite: m.OverwriteStdout},
		Stderr: model.OutputFile{Path: shared[string](m.Stderr), Overwrite: m.OverwriteStderr},
		Umask:  fs.FileMode(m.Umask), UnixGroup: shared[model.UnixGroup](m.UnixGroup), Priority: m.Priority,
		MinSlots: m.MinSlots, MaxSlots: m.MaxSlots, MemoryPerProcess: m.MemoryPerProcess, Rerunnable: m.Rerunnable,
		BeginAt: model.Time(m.BeginAt), EndBy: model.Time(m.EndBy), Request: d.request(m.Request),
		Inherited: model.LimitSet(m.Inherited), Extras: d.extras(m.Extras), ModifiedAt: model.Time(m.ModifiedAt),
		Variant: model.Variant(m.Variant), Imported: m.Imported, EnvPatch: model.EnvPatch(m.EnvPatch),
		ChangedApart: m.ChangedApart,
	}
	if len(m.Dependency) > 0 {
		j.Dependency = (&model.Dependency{Text: string(m.Dependency)})
		if len(m.Conditions) > 0 {
			j.Dependency.Condition = d.condition(&m.Conditions, 0)
		}
	}
	if m.Limits != nil {
		j.Limits = decodeLimits(m.Limits)
	}
	if a := m.Array; a != nil {
		j.Array = &model.Array{Spec: string(a.Spec), Limit: a.Limit, End: model.Index(a.End), Step: model.Index(a.Step)}
	}
	return j
}

func encodeLimits(m *pb.Limits, l *model.Limits) *pb.Limits {
	*m = pb.Limits{
		Run: int64(l.Run), Cpu: int64(l.CPU), Memory: uint64(l.Memory), Processes: l.Processes,
		Core: uint64(l.Core), Stack: uint64(l.Stack), Data: uint64(l.Data), File: uint64(l.File),
	}
	return m
}

func decodeLimits(l *pb.Limits) model.Limits {
	return model.Limits{
		Run: time.Duration(l.Run), CPU: time.Duration(l.Cpu), Memory: model.Bytes(l.Memory), Processes: l.Processes,
		Core: model.Bytes(l.Core), Stack: model.Bytes(l.Stack), Data: model.Bytes(l.Data), File: model.Bytes(l.File),
	}
}

func encodeDigest(digest *model.Digest) []byte {
	if *digest == (model.Digest{}) {
		return nil
	}
	return digest[:]
}

func (d *decoder) digest(b []byte) (digest model.Digest) {
	if len(b) != 0 && len(b) != len(digest) {
		d.fail(fmt.Errorf("a digest has %d bytes", len(b)))
	}
	copy(digest[:], b)
	return digest
}

func encodeIndices(s model.IndexSet) []byte { return must(s.MarshalBinary()) }

func (d *decoder) indices(b []byte) (s model.IndexSet) {
	d.fail(s.UnmarshalBinary(b))
	return s
}

// must is for encoders that write to memory and so cannot fail.
func must[T any](data T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("wire: encoding: %v", err))
	}
	return data
}
