package scheduler

import (
	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/internal/auth"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// ExpectHosts begins the grace of the hosts that a recovered cluster has runs on.
// Call it when they are able to join: until then, pools launch and retire nothing.
func (c *Cluster) ExpectHosts() {
	c.hosts.AwaitAll(c.lastWorkedAt)
	c.pools.Wake()
}

// MarkTime has the log show that the master is still at work, if any job runs. Should master and hosts go down
// together, their runs are charged until the log's last record.
func (c *Cluster) MarkTime() {
	if c.jobs.HasRuns() {
		c.record(c.UsedIDs()) // which changes nothing
	}
}

// Join begins a session with a host, in place of any other, or refuses. The reports must cover every run in the host's
// journal, and date from after the end of its last session. The host gets work only once both sides agree on its runs.
func (c *Cluster) Join(session model.SessionID, info model.Host, reports []model.Report) error {
	h := c.hosts.Get(info.Name)
	if h != nil && h.Pool != nil {
		if err := c.pools.Admit(h); err != nil {
			return err
		}
		info = h.Fit(info)
	}
	return c.runs.Join(h, session, info, reports)
}

// Leave ends a session. The host's runs stay as they are for its grace.
func (c *Cluster) Leave(name model.HostName, session model.SessionID, why string) {
	if h := c.hosts.Get(name); h != nil && h.Session() == session {
		c.runs.Leave(h, why)
	}
}

// Report takes in what a host says of its runs.
func (c *Cluster) Report(name model.HostName, reports []model.Report) {
	if h := c.hosts.Get(name); h != nil {
		c.runs.Report(h, reports)
	}
}

// Observe takes in what a host says of itself. Either may be nil, for no change.
func (c *Cluster) Observe(name model.HostName, load *model.Load, health *model.Health) {
	c.hosts.Observe(name, load, health)
}

// AskForSuccessors has a host ask for so many staged runs, with those that it has. It may get none.
func (c *Cluster) AskForSuccessors(name model.HostName, count int32) {
	if h := c.hosts.Get(name); h != nil {
		c.cache.AskFor(h.Host, count)
	}
}

// CloseHost keeps new jobs off a host.
func (c *Cluster) CloseHost(name model.HostName, by model.UserName, comment string) error {
	return c.hosts.Switch(name, &model.Closure{By: by, At: c.ctx.Now, Comment: comment})
}

// OpenHost undoes CloseHost, as nothing else does.
func (c *Cluster) OpenHost(name model.HostName) error { return c.hosts.Switch(name, nil) }

// RemoveHost forgets a host that is away and has no runs, or refuses.
// Of a pool's host, it forgets the machines that their provider has failed to terminate.
func (c *Cluster) RemoveHost(name model.HostName) error {
	switch h := c.hosts.Get(name); {
	case h == nil:
		return c.hosts.NoSuchHost(name)
	case h.Pool != nil:
		return c.pools.WriteOff(h)
	case h.IsConnected():
		return api.Errorf(api.HostInUse, "%s: The host is connected; stop its agent, or revoke its token", name)
	case h.HasRuns():
		return api.Errorf(api.HostInUse, `%s: The host has jobs; end them with "bkill -r -u all -m %[1]s 0"`, name)
	}
	c.record(model.HostRemoved{Host: name})
	c.resources.DropOrphanedMaintenance()
	return nil
}

// Issue puts a credential for a host or a range in force.
// It returns that with its time, and with the name by which the cluster knows the host.
func (c *Cluster) Issue(credential model.Credential) model.Credential {
	credential.Host = c.hosts.NameOf(credential.Host)
	return c.keyring.Issue(credential)
}

// Enrol is Issue on the strength of a launch's credential, or of a range's that the caller has checked to cover the
// host. A repeat with the same serial gets the same credential; otherwise a name can be had only once.
func (c *Cluster) Enrol(through model.Credential, name model.HostName, serial model.Serial) (model.Credential, error) {
	if id := through.Serial.Launch(); id != 0 {
		return c.pools.Enrol(id, serial)
	}
	applicant := auth.Applicant{Name: c.hosts.NameOf(name), Serial: serial}
	if h := c.hosts.Get(applicant.Name); h != nil {
		applicant.InPool = h.Pool != nil
		applicant.Connected = h.IsConnected()
	}
	return c.keyring.Enrol(through, applicant)
}

// Revoke ends the credentials of a host, or those made for exactly that range, and returns them.
func (c *Cluster) Revoke(name model.HostName) ([]model.Credential, error) {
	name = c.hosts.NameOf(name)
	if !c.keyring.Has(name) {
		return nil, api.Errorf(api.NoSuchHost, "%s: No token is in force for that name", name)
	}
	return c.keyring.Revoke(name), nil
}
