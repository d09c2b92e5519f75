package hosts

import (
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/pend"
)

// SoftState says which hosts are connected, and whose jobs they decline.
type SoftState struct {
	Connected []Connection
	declined  []declined
}

// Connection is a host that has a session.
type Connection struct {
	Host    model.HostName
	Session model.SessionID
	// Load is nil if it is not known.
	Load   *model.Load
	health model.Health
}

type declined struct {
	host model.HostName
	user model.UserName
	why  pend.Code
}

// SoftState returns a copy.
func (r *Registry) SoftState() (s SoftState) {
	for h := range r.All {
		if h.IsConnected() {
			s.Connected = append(s.Connected, Connection{h.Name, h.session, h.Load, h.health})
		}
		for user, why := range h.Excluded() {
			s.declined = append(s.declined, declined{h.Name, user, why})
		}
	}
	return s
}

// Restore is for a Registry that has been rebuilt from a checkpoint of the same moment, before any job has.
// Nothing tells when a host will take a user's jobs again, so it never does.
func (r *Registry) Restore(s SoftState) {
	for _, c := range s.Connected {
		r.Connect(r.byName[c.Host], c.Session)
		r.Observe(c.Host, c.Load, &c.health)
	}
	for _, d := range s.declined {
		r.backoffs.byUser[d.user] = map[*Host]backoff{}
		r.cache.Exclude(r.byName[d.host].Host, d.user, d.why)
	}
}
