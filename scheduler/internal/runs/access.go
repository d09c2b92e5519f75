package runs

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/jobs"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// These say whether a user's process may be joined to one of a run's, and refuse if not.

func (m *Manager) ownRun(user model.UserName, id model.RunID) (*jobs.Run, error) {
	r := m.jobs.Run(id)
	switch {
	case r == nil || r.Ending != nil:
		return nil, api.Errorf(api.NoSuchJob, "Job <%d> is not running", id.Job)
	case r.Job.Template.User != user:
		return nil, api.Errorf(api.Forbidden, "User permission denied")
	}
	return r, nil
}

// CheckCommand is for the run's command.
func (m *Manager) CheckCommand(user model.UserName, id model.RunID) error {
	_, err := m.ownRun(user, id)
	return err
}

// CheckTaskHost is for the run's part on another host. It returns the host's own name.
func (m *Manager) CheckTaskHost(user model.UserName, id model.RunID, name model.HostName) (model.HostName, error) {
	r, err := m.ownRun(user, id)
	if err != nil {
		return "", err
	}
	name = m.hosts.NameOf(name)
	state, _ := r.StateOn(name)
	switch h := m.hosts.Get(name); {
	case r.FirstHost == h:
		return "", api.Errorf(api.NoSuchHost, "%s: Only the job itself can start tasks on its first host", name)
	case h == nil || partOn(r, h) < 0:
		return "", api.Errorf(api.NoSuchHost, "%s: The host is not one of the job's", name)
	case state.Ended:
		return "", api.Errorf(api.HostUnavailable, "%s: The job's processes on the host have ended", name)
	}
	return name, nil
}

// Peek also has the run's host start a process that shows its output, once the run has begun.
func (m *Manager) Peek(user model.UserName, id model.RunID) error {
	r, err := m.ownRun(user, id)
	switch {
	case err != nil:
		return err
	case !r.FirstHost.IsConnected():
		return api.Errorf(api.HostUnavailable, "Host <%s> is unavailable", r.Host)
	case r.Launch.At != 0:
		m.hosts.Send(r.FirstHost, model.Order{Kind: model.OrderPeek, Run: id})
	}
	return nil
}
