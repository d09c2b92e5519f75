package runs

import (
	"cmp"
	"slices"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// Force starts one waiting element on some hosts at once, past its hold, its dependency, its turn and all limits, or
// refuses. The parts that name no slots share those that are left.
func (m *Manager) Force(by model.Actor, target model.Target, parts []model.Part) error {
	array, chosen, err := m.jobs.Resolve(by, target)
	switch {
	case err != nil:
		return err
	case !by.Admin:
		return api.Errorf(api.Forbidden, "User permission denied")
	case chosen.Len() > 1:
		return api.Errorf(api.BadRequest, "The job is an array; name one of its elements")
	case array.Run(chosen.Min()) != nil:
		return api.Errorf(api.AlreadyStarted, "Job has already started")
	}
	portions := array.Portions(chosen)
	j := portions[slices.IndexFunc(portions, func(p jobs.Portion) bool { return !p.Elements.Empty() })].Of
	parts = slices.Clone(parts)
	if err := cmp.Or(m.checkRunnable(j), m.findHosts(j, parts), shareSlots(j.Template, parts)); err != nil {
		return err
	}
	plan, why := m.cache.Force(j.Template, j.Request().Request, parts)
	if why.Code != "" {
		return api.Errorf(api.LimitExceeded, "%s", why.Text())
	}
	if j.HasHeld(chosen) {
		m.Record(model.JobControlled{Job: j.ID, Elements: chosen, Control: model.Resume})
	}
	if j.Awaits() {
		m.Record(model.JobReleased{Job: j.ID, Elements: chosen})
	}
	m.assign(j, assignment(j, m.jobs.NextRunOf(j, chosen.Min()), plan))
	return nil
}

// checkRunnable refuses a job without what its hosts are to wrap it in.
func (m *Manager) checkRunnable(j *jobs.Job) error {
	why := j.Queue.WhyIdle()
	if why.Code != pend.QueueIsGone && why.Code != pend.WrapperIsUnsupported {
		why = pend.Reason{}
	}
	if app := j.Template.More().Application; app != "" {
		why = cmp.Or(why, jobs.WhyNotRunnable(m.Config, app))
	}
	if why.Code != "" {
		return api.Errorf(api.Forbidden, "%s", why.Text())
	}
	return nil
}

// findHosts gives each part its host's own name.
func (m *Manager) findHosts(j *jobs.Job, parts []model.Part) error {
	seen := map[model.HostName]bool{}
	for i, part := range parts {
		switch h := m.hosts.Get(m.hosts.NameOf(part.Host)); {
		case h == nil:
			return m.hosts.NoSuchHost(part.Host)
		case seen[h.Name]:
			return api.Errorf(api.BadRequest, "Host <%s> is named twice", h.Name)
		case !h.IsConnected() || h.Health().Fault != "" || h.Capacity == 0:
			return api.Errorf(api.HostUnavailable, "Host <%s> is unavailable", h.Name)
		case h.OnlyUser != "" && h.OnlyUser != j.Template.User:
			return api.Errorf(api.Forbidden, "Host <%s> runs only the jobs of <%s>", h.Name, h.OnlyUser)
		default:
			seen[h.Name] = true
			parts[i].Host = h.Name
		}
	}
	return nil
}

func shareSlots(j *model.Job, parts []model.Part) error {
	var open []*model.Part
	total := 0
	for i := range parts {
		if parts[i].Slots == 0 {
			parts[i].Slots = 1
			open = append(open, &parts[i])
		}
		total += int(parts[i].Slots)
	}
	for ; len(open) > 0 && total < int(j.MinSlots); total++ {
		open[0].Slots++
		open = append(open[1:], open[0])
	}
	if total < int(j.MinSlots) || total > int(j.MaxSlots) {
		return api.Errorf(api.BadRequest, "Those hosts would give the job %d slots, and it asks for %d",
			total, j.MinSlots)
	}
	return nil
}
