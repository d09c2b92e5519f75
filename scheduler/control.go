package scheduler

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Control applies a control to the target, or refuses.
func (c *Cluster) Control(by model.Actor, target model.Target, control model.Control) error {
	return c.ControlMany(by, []model.Target{target}, control, 1)[0]
}

// ControlMany is Control for the first few targets, visiting about budget jobs and runs.
// It returns a result for each of those.
func (c *Cluster) ControlMany(by model.Actor, targets []model.Target, control model.Control, budget int) []error {
	return c.runs.Control(by, targets, control, budget)
}

// HasStaged reports whether any run is.
func (c *Cluster) HasStaged() bool { return c.cache.Staged() > 0 }

// Unstage asks for the target's staged runs back, and reports whether there are any to wait for. Until their hosts
// have answered, nobody knows whether those have started.
func (c *Cluster) Unstage(by model.Actor, target model.Target) (isInDoubt bool) {
	isInDoubt = c.runs.RecallFor(by, target)
	if isInDoubt {
		c.pending.PauseStaging()
	}
	return isInDoubt
}

// Signal sends a signal to the target's runs, or refuses.
func (c *Cluster) Signal(by model.Actor, target model.Target, signal model.Signal) error {
	return c.runs.Signal(by, target, signal)
}

// RunIsLive refuses unless a user's process may be joined to the run's command.
func (c *Cluster) RunIsLive(user model.UserName, id model.RunID) error {
	return c.runs.CheckCommand(user, id)
}

// PartIsLive is RunIsLive for the run's part on another host. It returns the host's own name.
func (c *Cluster) PartIsLive(user model.UserName, id model.RunID, host model.HostName) (model.HostName, error) {
	return c.runs.CheckTaskHost(user, id, host)
}

// Peek is RunIsLive, and also has the run's host start a process that shows its output.
func (c *Cluster) Peek(user model.UserName, id model.RunID) error { return c.runs.Peek(user, id) }

// Tail has a host start a process that shows the end of a run's output, or refuses. The caller has checked whose it is.
func (c *Cluster) Tail(host model.HostName, id model.RunID, files model.OutputFiles) error {
	h := c.hosts.Get(host)
	if h == nil || !h.IsConnected() {
		return api.Errorf(api.HostUnavailable, "Host <%s> is unavailable", host)
	}
	c.hosts.Send(h, model.Order{Kind: model.OrderTail, Run: id, Files: &files})
	return nil
}
