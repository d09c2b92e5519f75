package admit

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/internal/queues"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// applicant is all of a job that a service class's access control looks at.
type applicant struct {
	user        model.UserName
	queue       *queues.Queue
	group       model.GroupName
	application model.ApplicationName
	project     string
}

func (c *Checker) applicantOf(user model.UserName, j *model.Job, q *queues.Queue) applicant {
	return applicant{user, q, j.Group, j.More().Application, cmp.Or(j.Project, c.Config.DefaultProject)}
}

// unmet names the first criterion that keeps the job out of a class, or is "" if none does.
func (a applicant) unmet(class *model.ServiceClass) string {
	switch access := &class.Access; {
	case !access.Users.Has(a.user):
		return "USERS"
	case !access.Queues.Admits(string(a.queue.Name)):
		return "QUEUES"
	case !access.Projects.Admits(a.project):
		return "PROJECTS"
	case !access.Applications.Admits(string(a.application)):
		return "APPS"
	case !access.ShareGroups.HasAll() && !access.ShareGroups.Admits(a.shareGroups()...):
		return "FAIRSHARE_GROUPS"
	default:
		return access.Unchecked
	}
}

// shareGroups has the group that the job names, and those that fairshare charges it to.
func (a applicant) shareGroups() []string {
	groups := []string{string(a.group)}
	if account := a.queue.AccountOf(&model.Job{User: a.user, Group: a.group}); account != nil {
		groups = append(groups, account.Groups()...)
	}
	return groups
}

// membership is a job's service class, and how it came by that.
type membership struct {
	class    model.ServiceClassName
	attached bool
}

func membershipOf(j *model.Job) membership {
	return membership{j.ServiceClass(), j.ServiceClass() != j.OwnServiceClass()}
}

// in returns a request with the membership. Either request may be nil.
func (m membership) in(spec *model.Request) *model.Request {
	switch {
	case m == membershipOf(&model.Job{Request: spec}):
		return spec
	case m.class == "":
		return spec.WithoutClass()
	}
	spec = copyOf(spec)
	spec.ServiceClass = m.class
	spec.Attached = m.attached
	return spec
}

// settleClass returns the membership of a job in a queue. live is what the job is so far, or nil for a new one.
func (c *Checker) settleClass(by model.Actor, j *model.Job, q *queues.Queue, live *jobs.Job) (membership, error) {
	a := c.applicantOf(by.User, j, q)
	own := j.OwnServiceClass()
	if live != nil && own == live.Template.OwnServiceClass() {
		was := membershipOf(live.Template)
		unchanged := a == c.applicantOf(by.User, live.Template, live.Queue)
		switch {
		case unchanged, own != "" && c.Config.ServiceClass(own) == nil:
			return was, nil
		case own == "" && live.RunCount() > 0 && !by.Admin:
			return was, c.checkStays(a, was.class)
		}
	}
	if own == "" {
		return c.attach(a), nil
	}
	return membership{class: own}, c.checkAccess(a, own)
}

func (c *Checker) attach(a applicant) membership {
	for i := range c.Config.ServiceClasses {
		if class := &c.Config.ServiceClasses[i]; class.AutoAttach && a.unmet(class) == "" {
			return membership{class.Name, true}
		}
	}
	return membership{}
}

func (c *Checker) checkAccess(a applicant, name model.ServiceClassName) error {
	class := c.Config.ServiceClass(name)
	if class == nil {
		var known []string
		for _, other := range c.Config.ServiceClasses {
			known = append(known, string(other.Name))
		}
		return api.Errorf(api.NoSuchServiceClass, "%.80s: No such service class%s", name,
			spelling.Hint(string(name), slices.Values(known)))
	}
	if criterion := a.unmet(class); criterion != "" {
		return api.Errorf(api.Forbidden,
			"%s: Job cannot use the service class: it does not meet %s in ACCESS_CONTROL = %s",
			name, criterion, class.Access.Written)
	}
	return nil
}

// checkStays refuses a change that would take a started job out of the class that it was attached to.
func (c *Checker) checkStays(a applicant, name model.ServiceClassName) error {
	if class := c.Config.ServiceClass(name); class != nil && a.unmet(class) != "" {
		return api.Errorf(api.Forbidden,
			"Job has already started in service class %s, and would no longer meet its %s; ask an administrator",
			name, a.unmet(class))
	}
	return nil
}

// Reattach returns a job as AUTO_ATTACH would have it now, or nil if it is so already.
func (c *Checker) Reattach(j *jobs.Job) *model.Job {
	if j.Template.OwnServiceClass() != "" {
		return nil
	}
	due := c.attach(c.applicantOf(j.Template.User, j.Template, j.Queue))
	if due == membershipOf(j.Template) {
		return nil
	}
	request, err := c.Pending.RequestOf(j.Queue, due.in(j.Template.Request))
	if err != nil {
		return nil // it has been read with another class, and the class plays no part in that
	}
	after := new(j.Copy())
	after.Request = request.Spec
	return after
}
