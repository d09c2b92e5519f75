package jobs

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// samples has a request for each option that is kept in a job and read on its own.
var samples = map[api.Field]string{
	"slots": `"min_slots":2,"max_slots":3`, "priority": `"priority":4`, "name": `"name":"a"`,
	"project": `"project":"a"`, "group": `"group":"a"`, "work_dir": `"work_dir":"a"`,
	"stdout": `"stdout":{"path":"a"}`, "stderr": `"stderr":{"path":"a"}`, "rerunnable": `"rerunnable":true`,
	"limits.run": `"limits":{"run":1}`, "limits.cpu": `"limits":{"cpu":1}`,
	"limits.processes": `"limits":{"processes":1}`, "limits.memory": `"limits":{"memory":"1"}`,
	"limits.core": `"limits":{"core":"1"}`, "limits.stack": `"limits":{"stack":"1"}`,
	"limits.data": `"limits":{"data":"1"}`, "limits.file": `"limits":{"file":"1"}`, "array": `"array":"[1-2]"`,
	"begin_at": `"begin_at":"2030-01-01T00:00:00Z"`, "end_by": `"end_by":"2030-01-01T00:00:00Z"`,
	"job_group": `"job_group":"/a"`, "description": `"description":"a"`, "application": `"application":"a"`,
	"input": `"input":"a"`, "pre_exec": `"pre_exec":"a"`, "post_exec": `"post_exec":"a"`, "mail_to": `"mail_to":"a"`,
	"mail_at_start": `"mail_at_start":true`, "esubs": `"esubs":"a"`,
	"mail_at_end": `"mail_at_end":true,"mail_only_failure":true`,
	"warn_signal": `"warn_signal":"INT"`, "warn_before": `"warn_before":1`, "estimate": `"estimate":1`,
	"command": `"command":"a"`, "end_if_orphaned": `"end_if_orphaned":true`,
	"output_dir": `"output_dir":"a"`, "license_project": `"license_project":"a"`,
	"memory_per_host": `"memory_per_host":true`, "requeue_codes": `"requeue_codes":"1"`,
	"success_codes": `"success_codes":"1"`,
}

func jobWith(t *testing.T, sample string) *model.Job {
	t.Helper()
	in := api.JobRequest{Command: "true"}
	if err := json.Unmarshal([]byte("{"+sample+"}"), &in); err != nil {
		t.Fatal(err)
	}
	n := scheduler.NewJob{Job: &model.Job{Request: new(model.Request)}}
	if refusal := readJob(&n, &in, &model.Config{MaxArraySize: 2, Unit: model.MB}); refusal != nil {
		t.Fatal(refusal)
	}
	n.Job.Extras = new(*n.Job.More())
	return n.Job
}

func TestEachOptionCopiesWhatItReadsAndNothingElse(t *testing.T) {
	for _, o := range allOptions {
		if o.field == "" || o.read == nil || o.copy == nil {
			continue
		}
		for field, sample := range samples {
			got, want := jobWith(t, ""), jobWith(t, "")
			o.copy(got, jobWith(t, sample))
			if field == o.field {
				want = jobWith(t, sample)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("copying %s from {%s} gave %+v", o.field, sample, got)
			}
		}
		if reflect.DeepEqual(jobWith(t, samples[o.field]), jobWith(t, "")) {
			t.Errorf("%s has no sample, or is not read", o.field)
		}
	}
}

func fieldsWith(t trait) string {
	var fields []string
	for _, o := range allOptions {
		if o.has(t) {
			fields = append(fields, string(o.field))
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, " ")
}

// A wrong mark here would let an administrator run commands as any user, so it takes two edits.
func TestWhatAnAdministratorMayChange(t *testing.T) {
	const want = "array begin_at dependency description end_by end_if_orphaned estimate exclusive gpu group hosts " +
		"job_group limits.cpu limits.memory limits.processes limits.run priority project queues rerunnable " +
		"reservation resources service_class slots"
	if diff := cmp.Diff(want, fieldsWith(harmless)); diff != "" {
		t.Error(diff)
	}
}

// The refusal in scheduler/internal/admit/changes.go lists these by their flags, and must change with them.
func TestWhatMayChangeOnceAJobHasStarted(t *testing.T) {
	want := strings.Fields("array description end_by estimate esubs group job_group limits.cpu limits.memory " +
		"limits.run name priority project rerunnable")
	for field, sample := range samples {
		amended := jobWith(t, "")
		amend(amended, jobWith(t, sample))
		if got := reflect.DeepEqual(amended, jobWith(t, sample)); got != slices.Contains(want, string(field)) {
			t.Errorf("%s may change: %v", field, got)
		}
	}
}

// The hosts' parts of a PROCLIMIT could not be known.
func TestARangeOfWholeHostsIsRefused(t *testing.T) {
	in := api.JobRequest{Command: "true", MinSlots: 1, MaxSlots: 2, Placement: api.Placement{WholeHosts: true}}
	refusal := readJob(&scheduler.NewJob{Job: new(model.Job)}, &in, new(model.Config))
	if refusal == nil || refusal.Field != "slots" {
		t.Errorf("got %+v", refusal)
	}
}
