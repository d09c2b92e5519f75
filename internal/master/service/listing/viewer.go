package listing

import (
	"context"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// HiddenScript is shown in place of a script's commands.
const HiddenScript = "(script)"

// viewer decides how much of each job one caller sees, under the site's model.JobInfoPolicy.
//
// A job that is invisible to it matches no selection, and every api.Job leaves the service through show.
type viewer struct {
	policy model.JobInfoPolicy
	// user is empty for the anonymous.
	user model.UserName
	// admin is of the whole cluster, and exempt says that the policy does not bind that administrator.
	admin, exempt bool
	// queues are those that the user administers, and groups those that the user is in.
	queues []model.QueueName
	groups []*model.Group
	// leading is the configuration if the user administers a group, and otherwise nil.
	leading *model.Config
	// historyBefore is when a job must have ended to be history under policy.PrivateHistory.
	historyBefore model.Time
}

// ownership is what a job's visibility depends on.
type ownership struct {
	user  model.UserName
	group model.GroupName
	queue model.QueueName
}

func ownershipOf(j *model.Job) ownership { return ownership{j.User, j.Group, j.Queue} }

func newViewer(config *model.Config, caller service.Caller) *viewer {
	user := model.UserName(caller.User)
	secondary := user != "root" && slices.Index(config.Admins, user) > 0
	v := &viewer{policy: config.JobInfo, user: user, admin: caller.Admin}
	v.exempt = caller.Admin && (!secondary || !v.policy.PrimaryAdminOnly)
	if v.policy.PrivateHistory {
		v.historyBefore = model.TimeOf(time.Now().Add(-config.CleanPeriod))
	}
	if user == "" {
		return v
	}
	for i := range config.Queues {
		if q := &config.Queues[i]; slices.Contains(q.Admins, user) {
			v.queues = append(v.queues, q.Name)
		}
	}
	if slices.ContainsFunc(config.Groups, func(g model.Group) bool { return g.Admins != nil && g.Admins.Has(user) }) {
		v.leading = config
	}
	if v.policy.SameGroup != v.policy.Others {
		for i := range config.Groups {
			if group := &config.Groups[i]; group.Has(user) {
				v.groups = append(v.groups, group)
			}
		}
	}
	return v
}

// HidesJobs reports whether there may be jobs of which the caller sees nothing.
func (s *Service) HidesJobs(caller service.Caller) bool {
	v := newViewer(s.core.Config(), caller)
	return !v.admin && v.policy.Others == model.Invisible || !v.exempt && v.policy.PrivateHistory
}

// ShowsAll reports whether the caller sees every job in full.
func (s *Service) ShowsAll(caller service.Caller) bool {
	return newViewer(s.core.Config(), caller).exempt
}

// privileged reports whether the viewer sees all of a job at any level, even the start of its script.
func (v *viewer) privileged(job ownership) bool {
	return v.user != "" && v.user == job.user || v.exempt ||
		v.policy.QueueAdmins && slices.Contains(v.queues, job.queue) || v.policy.GroupAdmins && v.leads(job)
}

func (v *viewer) leads(job ownership) bool {
	return v.leading != nil && v.leading.Leads(v.user, job.user, job.group)
}

func (v *viewer) visibility(job ownership) model.Visibility {
	if v.privileged(job) {
		return model.VisibleInFull
	}
	visibility := v.policy.Others
	if v.sharesGroup(job) {
		visibility = v.policy.SameGroup
	}
	// Whoever may kill a job must be able to find it.
	if visibility == model.Invisible && (v.admin || slices.Contains(v.queues, job.queue) || v.leads(job)) {
		return model.VisibleSummary
	}
	return visibility
}

// sharesGroup takes a job to be of the group of its -G, or else of each that its user is in.
func (v *viewer) sharesGroup(job ownership) bool {
	return slices.ContainsFunc(v.groups, func(group *model.Group) bool {
		if job.group != "" {
			return group.Name == job.group
		}
		return group.Has(job.user)
	})
}

// sees reports whether the viewer may know of a job.
func (v *viewer) sees(j *model.Job) bool { return v.visibility(ownershipOf(j)) != model.Invisible }

// seesOutcome is sees for elements that have ended.
func (v *viewer) seesOutcome(o *model.Outcome) bool {
	return v.sees(o.Job) && (o.Exit.At >= v.historyBefore || v.privileged(ownershipOf(o.Job)))
}

// seesCharge is seesOutcome for one that may be interim, or of a run that goes on.
func (v *viewer) seesCharge(o *model.Outcome) bool {
	_, end := o.Extent()
	return v.sees(o.Job) && (end >= v.historyBefore || v.privileged(ownershipOf(o.Job)))
}

// preemptor returns the job that preempted another at a time, or zero if the viewer may not know of it.
// It may have ended at any time since, and so be history.
func (v *viewer) preemptor(p *model.Preemptor, at model.Time) api.Preemptor {
	if p == nil {
		return api.Preemptor{}
	}
	job := ownership{p.User, p.Group, p.Queue}
	if v.visibility(job) == model.Invisible || at < v.historyBefore && !v.privileged(job) {
		return api.Preemptor{}
	}
	return api.Preemptor{ID: api.JobID(p.Job), User: string(p.User), Queue: string(p.Queue)}
}

// command keeps a script's text even from those to whom a site has opened command lines.
func (v *viewer) command(j *model.Job) string {
	mayBeScript := j.Script != model.Digest{} || j.Imported
	if mayBeScript && !v.privileged(ownershipOf(j)) {
		return HiddenScript
	}
	return j.Command
}

// searchableName is what a pattern is matched against. It is never a hidden command, or patterns would spell that out.
func (v *viewer) searchableName(j *model.Job) string {
	if j.Name != "" || v.visibility(ownershipOf(j)) != model.VisibleInFull {
		return j.Name
	}
	return v.command(j)
}

// show returns the job itself, or its summary.
func (v *viewer) show(j *api.Job) *api.Job {
	job := ownership{model.UserName(j.User), model.GroupName(j.Group), model.QueueName(j.Queue)}
	if v.visibility(job) == model.VisibleInFull {
		return j
	}
	return summarise(j)
}

// showEntry is show for a line of a listing.
func (v *viewer) showEntry(e api.Entry) api.Entry {
	if e.Job != nil {
		e.Job = v.show(e.Job)
	}
	if e.Array != nil {
		e.Array.Job = *v.show(&e.Array.Job)
	}
	return e
}

// Hidden returns those of the ids under which the caller can see no job, whether or not there is one.
// It returns none if the site hides no job from the caller.
func (s *Service) Hidden(ctx context.Context, caller service.Caller, ids []model.JobID) (map[model.JobID]bool, error) {
	if len(ids) == 0 || !s.HidesJobs(caller) {
		return nil, nil
	}
	v := newViewer(s.core.Config(), caller)
	hidden := map[model.JobID]bool{}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), service.BatchSize) {
		finished, err := service.Ask(ctx, s.core, func(c *scheduler.Cluster) (finished []model.JobID, _ error) {
			for _, id := range batch {
				job, isLive := c.Query().LiveJob(id)
				hidden[id] = !isLive || !v.sees(&job)
				if !isLive {
					finished = append(finished, id)
				}
			}
			return finished, nil
		})
		if err != nil {
			return nil, err
		}
		for _, id := range finished {
			err := s.core.Outcomes(model.Target{Job: id}, func(o *model.Outcome) error {
				hidden[id] = hidden[id] && !v.seesOutcome(o)
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return hidden, nil
}
