// Package admit says whether a job is accepted, as submitted or as changed, and with what: its queue, its limits and
// its request. It records nothing, and owns no state.
package admit

import (
	"cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/hosts"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/pending"
	"github.com/scoria-sched/scoria/scheduler/internal/place"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/internal/resources"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Checker checks the jobs of one request.
type Checker struct {
	Config    *model.Config
	Now       model.Time
	Cache     *place.HostCache
	Queues    *queues.Set
	Hosts     *hosts.Registry
	Pending   *pending.Index
	Resources *resources.Catalogue
	// Arriving counts the elements that have been accepted, and are in no queue yet.
	Arriving int
	// checked have been found to name only what is known.
	checked map[*pending.Request]bool
}

// Terms are what a job is accepted with.
type Terms struct {
	Queue     *queues.Queue
	Kind      jobs.Kind
	request   *pending.Request
	limits    model.Limits
	inherited model.LimitSet
}

// GiveDefaultApplication comes before Admit. It leaves the job's own Extras as they are, since others may share them.
func (c *Checker) GiveDefaultApplication(j *model.Job) {
	if c.Config.DefaultApplication != "" && j.More().Application == "" {
		j.Extras = new(*j.More())
		j.Extras.Application = c.Config.DefaultApplication
	}
}

// Admit checks a job of that many elements, and chooses the first of the queues that takes it, or of the default ones.
// live is what the job is so far, or nil for a new one. It may stay in its queue, though that be closed.
func (c *Checker) Admit(
	by model.Actor, j *model.Job, elements int, candidates []model.QueueName, live *jobs.Job,
) (Terms, error) {
	if err := c.checkJob(by.User, j, elements); err != nil {
		return Terms{}, err
	}
	if len(candidates) == 0 {
		candidates = c.Config.DefaultQueues
	}
	for _, name := range candidates {
		if _, err := c.Queues.Find(name); err != nil {
			return Terms{}, err
		}
	}
	var firstRefusal error
	for _, name := range candidates {
		terms := Terms{Queue: c.Queues.Get(name), limits: j.Limits}
		staying := live != nil && terms.Queue == live.Queue
		member, barred := c.settleClass(by, j, terms.Queue, live)
		err := cmp.Or(checkQueue(terms.Queue, by, j, staying), c.settleLimits(&terms, j), barred)
		if err == nil {
			terms.request, err = c.settleRequest(by, j, terms.Queue, member)
			if err != nil {
				return Terms{}, err
			}
			slots, _ := slotsIn(terms.Queue, j)
			terms.Kind = jobs.Kind{
				Request: terms.request.Spec, Slots: slots, RunLimit: j.Limits.Run, Estimate: j.More().Estimate,
			}
			return terms, nil
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	if firstRefusal == nil {
		return Terms{}, api.Errorf(api.NoSuchQueue, "No default queue; name one with -q")
	}
	return Terms{}, firstRefusal
}

// Impose gives a job the terms that it has been accepted with.
func (c *Checker) Impose(terms Terms, j *model.Job) {
	j.Queue = terms.Queue.Name
	j.Request = c.Pending.Keep(terms.request).Spec
	j.Limits = terms.limits
	j.Inherited = terms.inherited
	j.MinSlots, j.MaxSlots = slotsIn(terms.Queue, j)
	j.Project = cmp.Or(j.Project, c.Config.DefaultProject)
}

func (c *Checker) checkJob(user model.UserName, j *model.Job, elements int) error {
	config := c.Config
	app := j.More().Application
	switch group := config.Group(j.Group); {
	case j.Group != "" && group == nil:
		return api.Errorf(api.NoSuchGroup, "%s: Bad user group name", j.Group)
	case j.Group != "" && !group.Has(user):
		return api.Errorf(api.Forbidden, "%s: User <%s> is not a member of the group", j.Group, user)
	case app != "" && config.Application(app) == nil:
		return api.Errorf(api.NoSuchApplication, "%.80s: No such application profile in lsb.applications", app)
	case j.Priority != 0 && config.MaxUserPriority == 0:
		return api.Errorf(api.BadPriority, "Job priority control undefined: MAX_USER_PRIORITY is not set in lsb.params")
	case j.Priority > config.MaxUserPriority:
		return api.Errorf(api.BadPriority, "Bad user priority: MAX_USER_PRIORITY is %d", config.MaxUserPriority)
	case j.EndBy != 0 && j.EndBy <= max(j.BeginAt, c.Now):
		return api.Errorf(api.BadRequest, "The termination time must be later than now, and than the start time")
	case elements > config.MaxArraySize:
		return api.Errorf(api.LimitExceeded, "Job array too large: MAX_JOB_ARRAY_SIZE is %d", config.MaxArraySize)
	case app != "":
		return checkWrapper(jobs.WhyNotRunnable(config, app))
	}
	return nil
}

func checkQueue(q *queues.Queue, by model.Actor, j *model.Job, staying bool) error {
	least, most := slotsIn(q, j)
	switch interactive := j.More().Interaction != model.Unattached; {
	case q.IsClosed() && !staying:
		return api.Errorf(api.QueueClosed, "%s: Queue has been closed", q.Name)
	case !q.Users.Has(by.User) && !by.Administers(&q.Queue):
		return api.Errorf(api.Forbidden, "%s: User cannot use the queue: <%s> is not among its USERS", q.Name, by.User)
	case !q.HasShareFor(by.User, j.Group):
		return api.Errorf(api.NoShare, "%s: User cannot use the queue: <%s> has no share in it", q.Name, by.User)
	case least > most && j.MinSlots > q.JobSlots.Min:
		return api.Errorf(api.LimitExceeded, "Too many processors requested: PROCLIMIT of queue %s allows %d", q.Name,
			q.JobSlots.Max)
	case least > most:
		return api.Errorf(api.LimitExceeded, "Too few processors requested: PROCLIMIT of queue %s asks for %d", q.Name,
			q.JobSlots.Min)
	case j.Request != nil && j.Request.Exclusive && !q.AllowExclusive:
		return api.Errorf(api.Forbidden, "%s: Queue does not accept EXCLUSIVE jobs", q.Name)
	case interactive && q.NoInteractive:
		return api.Errorf(api.Forbidden, "%s: Queue does not accept interactive jobs", q.Name)
	case !interactive && q.OnlyInteractive:
		return api.Errorf(api.Forbidden, "%s: Queue only accepts interactive jobs", q.Name)
	}
	return checkWrapper(q.WhyIdle())
}

// checkWrapper refuses a job that would wait for good, for a container that this version cannot provide.
func checkWrapper(why pend.Reason) error {
	if why.Code == pend.WrapperIsUnsupported {
		return api.Errorf(api.Forbidden, "%s", why.Text())
	}
	return nil
}

// slotsIn narrows what a job asks to what the queue allows.
func slotsIn(q *queues.Queue, j *model.Job) (least, most int32) {
	allowed := q.JobSlots
	if j.Request != nil && j.Request.WholeHosts {
		allowed = model.SlotRange{Max: allowed.Max} // it counts hosts, and how many slots they have is not known yet
	}
	if j.MinSlots == 0 {
		usual := cmp.Or(allowed.Default, allowed.Min, 1)
		return usual, usual
	}
	return max(j.MinSlots, allowed.Min), min(j.MaxSlots, cmp.Or(allowed.Max, j.MaxSlots))
}

func (c *Checker) settleLimits(terms *Terms, j *model.Job) error {
	all := []bounds{{&terms.Queue.DefaultLimits, &terms.Queue.MaxLimits}}
	whose := "queue's"
	if app := c.Config.Application(j.More().Application); app != nil {
		all = []bounds{{&app.DefaultLimits, &app.MaxLimits}, all[0]}
		whose = "application profile's or queue's"
	}
	var exceeded string
	terms.inherited, exceeded = fillLimits(&terms.limits, all...)
	if exceeded != "" {
		return api.Errorf(api.LimitExceeded, "%s: Cannot exceed %s hard limit(s)", exceeded, whose)
	}
	return nil
}

// settleRequest fills in what a request's words mean now, and returns the copy that other jobs have.
func (c *Checker) settleRequest(
	by model.Actor, j *model.Job, q *queues.Queue, member membership,
) (*pending.Request, error) {
	spec := member.in(j.Request)
	if app := c.Config.Application(j.More().Application); app != nil && app.Requirement != "" {
		spec = copyOf(spec)
		spec.Application = app.Name
	}
	if spec != nil && spec.Reservation != "" && spec.ReservationID == 0 {
		id, err := c.Resources.ReservationFor(by, spec.Reservation)
		if err != nil {
			return nil, err
		}
		spec = copyOf(spec)
		spec.ReservationID = id
	}
	request, err := c.Pending.RequestOf(q, spec)
	if err == nil && request.AsksLocalType() {
		spec = copyOf(spec)
		if from := c.Hosts.Get(c.Hosts.NameOf(j.SubmitHost)); from != nil {
			spec.LocalType = from.Type
		}
		request, err = c.Pending.RequestOf(q, spec)
	}
	if err != nil {
		return nil, api.Errorf(api.BadRequirement, "Bad resource requirement: %v", err)
	}
	return request, c.checkNames(request, q)
}

func copyOf(spec *model.Request) *model.Request { return new(*cmp.Or(spec, &model.Request{})) }

func (c *Checker) checkNames(request *pending.Request, q *queues.Queue) error {
	if c.checked[request] || request.Spec == nil && q.Requirement == "" {
		return nil
	}
	err := c.Resources.CheckNames(request.Request)
	if err == nil {
		if c.checked == nil {
			c.checked = map[*pending.Request]bool{}
		}
		c.checked[request] = true
	} else if request.Spec == nil || c.Resources.CheckRequest(*request.Spec) == nil {
		return api.Errorf(api.CodeOf(err), "The RES_REQ of queue %s is at fault: %v", q.Name, err)
	}
	return err
}

// CheckQuota refuses more elements of a user's, who has some waiting already, if that would leave too many waiting.
func (c *Checker) CheckQuota(user model.UserName, waiting, more int) error {
	own, all := waiting+more, c.Arriving+more
	for _, q := range c.Queues.InOrder() {
		all += q.Counts().Waiting
	}
	if limit := c.Config.MaxUserPending; limit > 0 && own > limit {
		return api.Errorf(api.LimitExceeded,
			"Pending job threshold reached: <%s> would have %d, and MAX_USER_PEND_JOBS is %d", user, own, limit)
	}
	if limit := c.Config.MaxPending; limit > 0 && all > limit {
		return api.Errorf(api.LimitExceeded,
			"Pending job threshold reached: the cluster would have %d, and MAX_PEND_JOBS is %d", all, limit)
	}
	return nil
}
