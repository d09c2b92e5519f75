package launch

import (
	"slices"

	"github.com/scoria-sched/scoria/scheduler/model"
)

func (r *Run) requeuePolicy() model.RequeuePolicy {
	site := r.Settings.Execution
	ofApplication, ofQueue := site.ApplicationRequeues[r.Job.More().Application], site.Requeues[r.Job.Queue]
	return r.Job.RequeuePolicy(&ofApplication, &ofQueue)
}

// IsSuccessCode reports whether SUCCESS_EXIT_VALUES make the job DONE if its command ends with that code.
// As in LSF, a code that requeues it does not.
func (r *Run) IsSuccessCode(code int32) bool {
	codes := r.Job.SuccessCodes(r.application().SuccessCodes, r.queue().SuccessCodes)
	return slices.Contains(codes, code) && !r.requeuePolicy().Requeues(code, r.Failures)
}
