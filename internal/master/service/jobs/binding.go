package jobs

import (
	"cmp"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// binding ties an option to its place in a job. Either function may be nil.
type binding struct {
	// read checks the option, and puts it in the draft's job.
	read func(draft) *api.Error
	// copy gives a job the option of another. The job has a Request and Extras of its own.
	copy func(j, from *model.Job)
}

// draft is a request, and the job that is being made of it.
type draft struct {
	in     *api.JobRequest
	job    *model.Job
	newJob *scheduler.NewJob
	config *model.Config
}

// locator returns an option's value in a draft's request, and its place in the draft's job.
type locator[In, Out any] = func(draft) (In, *Out)

type check[T any] = func(T) *api.Error

// noRequest stands in where only an option's place in a job is wanted.
var noRequest api.JobRequest

// bind is for an option that is one field of the request and one of the job.
func bind[In, Out any](
	locate locator[In, Out], parse func(In, *model.Config) (Out, *api.Error), checks ...check[Out],
) binding {
	read := func(d draft) (refusal *api.Error) {
		in, place := locate(d)
		*place, refusal = parse(in, d.config)
		for _, check := range checks {
			refusal = cmp.Or(refusal, check(*place))
		}
		return refusal
	}
	return binding{read, func(j, from *model.Job) {
		_, place := locate(draft{in: &noRequest, job: j})
		_, source := locate(draft{in: &noRequest, job: from})
		*place = *source
	}}
}

// value binds an option that needs no conversion.
func value[T any](locate locator[T, T], checks ...check[T]) binding {
	return bind(locate, func(in T, _ *model.Config) (T, *api.Error) { return in, nil }, checks...)
}

// text binds a short text. Refusals call it what.
func text(what string, locate locator[api.Text, string], checks ...check[string]) binding {
	return bind(locate, func(in api.Text, _ *model.Config) (string, *api.Error) {
		return string(in), convert.CheckText(what, in, api.MaxNameBytes)
	}, checks...)
}

func output(what string, locate locator[api.OutputFile, model.OutputFile]) binding {
	return bind(locate, func(in api.OutputFile, _ *model.Config) (model.OutputFile, *api.Error) {
		file := model.OutputFile{Path: string(in.Path), Overwrite: in.Overwrite}
		return file, convert.CheckText(what, in.Path, api.MaxNameBytes)
	})
}

func instant(locate locator[time.Time, model.Time]) binding {
	return bind(locate, func(in time.Time, _ *model.Config) (model.Time, *api.Error) { return convert.Time(in) })
}

// clusterUnit stands for LSF_UNIT_FOR_LIMITS. LSF reads some bare sizes in that, and some always in KB.
const clusterUnit model.Bytes = 0

func size(name string, unit model.Bytes, locate locator[api.Size, model.Bytes], checks ...check[model.Bytes]) binding {
	return bind(locate, func(in api.Size, config *model.Config) (model.Bytes, *api.Error) {
		if in == "" {
			return 0, nil
		}
		bytes, err := model.ParseSize(string(in), cmp.Or(unit, config.UnitOfLimits()))
		if err != nil {
			return 0, api.Errorf(api.BadRequest, "Bad %s specification: %v", name, err)
		}
		return bytes, nil
	}, checks...)
}
