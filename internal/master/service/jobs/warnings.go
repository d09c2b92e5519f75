package jobs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/internal/convert"
	"github.com/scoria-sched/scoria/internal/master/service/internal/filter"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
	"github.com/scoria-sched/scoria/scheduler/query"
)

// unschedulable is a new job that no known hosts would do for.
type unschedulable struct {
	job     model.JobID
	reasons []pend.Reason
}

// findUnschedulable looks at one of each kind among jobs that have just been accepted,
// up to a bound: each look may visit every host.
func findUnschedulable(c *scheduler.Cluster, jobs []scheduler.NewJob, receipt model.Receipt) (found []unschedulable) {
	const mostKinds = 32
	type kind struct {
		request *model.Request
		slots   int32
		queue   model.QueueName
	}
	var seen []kind
	for i := 0; i < min(len(jobs), receipt.Count) && len(seen) < mostKinds; i++ {
		if k := (kind{jobs[i].Job.Request, jobs[i].Job.MinSlots, receipt.Queue(i)}); !slices.Contains(seen, k) {
			id := receipt.First + model.JobID(i)
			if reasons := c.Query().WhyUnschedulable(model.VariantID{Job: id}); reasons != nil {
				found = append(found, unschedulable{id, reasons})
			}
			seen = append(seen, k)
		}
	}
	return found
}

func (u unschedulable) String() string { return u.about(fmt.Sprintf("job <%d>", u.job)) }

func (u unschedulable) about(job string) string {
	var why []string
	for _, r := range u.reasons {
		if r.Code != pend.Unschedulable {
			why = append(why, r.Describe().String())
		}
	}
	if slices.ContainsFunc(u.reasons, func(r pend.Reason) bool { return r.Code == pend.JobGroupAtLimit }) {
		return fmt.Sprintf("The limit of its job group keeps %s waiting. %s.", job, strings.Join(why, "; "))
	}
	return fmt.Sprintf("No host or pool can fit %s, which will wait until one does. %s.", job, strings.Join(why, "; "))
}

// warningProblem says what is amiss with the -wa and -wt of a job that has its queue's limits too, or returns "".
func warningProblem(j *model.Job) string {
	switch w, limit := j.More().Warning, j.Limits.Run; {
	case w.Signal == "":
	case limit == 0:
		return "-wa and -wt have no effect, since the job has no run limit."
	case w.Before >= limit:
		return fmt.Sprintf("The job gets SIG%s as soon as it runs, since its run limit of %v is no longer than -wt.",
			w.Signal, limit)
	}
	return ""
}

func warnOfSignals(r *convert.RequestReader, jobs []scheduler.NewJob) {
	for _, n := range jobs {
		// Those of a repeated request have no id, and have not been given their queue's limits.
		if problem := warningProblem(n.Job); problem != "" && n.Job.ID != 0 {
			r.Warn(problem)
		}
	}
}

func warnOfMail(r *convert.RequestReader, e api.Extras) {
	if (e.MailAtStart || e.MailAtEnd) && r.Config.Mailer.Program == "" {
		r.Warn("No mail is sent, since lsf.conf has no LSB_MAILPROG.")
	}
}

// changeWarnings gathers the warnings that jobs would have had, had they been submitted as they now are.
type changeWarnings struct {
	options []option
	byJob   map[model.JobID][]string
	looks   int
}

// consider looks only at the first few jobs of a change, since each look may visit every host.
func (w *changeWarnings) consider(c *scheduler.Cluster, target model.Target) {
	const mostLooks = 32
	timed := slices.ContainsFunc(w.options, func(o option) bool { return o.has(affectsWarning) })
	placed := slices.ContainsFunc(w.options, func(o option) bool { return o.has(affectsFit) })
	w.looks++
	if w.looks > mostLooks || !timed && !placed {
		return
	}
	view := c.Query().JobsByID([]model.Target{target}, false, 1)[0]
	if view.Job == nil {
		return
	}
	// Of several variants, the first that the change was for stands for all.
	for part := range view.Each {
		if !filter.Narrow(part.Live(), target.Elements).Empty() {
			w.considerVariant(c, part, timed, placed)
			return
		}
	}
}

func (w *changeWarnings) considerVariant(c *scheduler.Cluster, view *query.JobView, timed, placed bool) {
	id := view.Job.ID
	if problem := warningProblem(view.Job); timed && problem != "" {
		w.byJob[id] = append(w.byJob[id], problem)
	}
	if waits := !view.Pending.Empty() || !view.Held.Empty(); placed && waits {
		if reasons := c.Query().WhyUnschedulable(model.VariantID{Job: id, Variant: view.Job.Variant}); reasons != nil {
			w.byJob[id] = append(w.byJob[id], unschedulable{id, reasons}.String())
		}
	}
}
