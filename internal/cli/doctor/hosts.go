package doctor

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/scoria-sched/scoria/api"
)

// hostStats is what the master says of its hosts.
type hostStats struct {
	api.Overview
	// launching counts the hosts that pools have on their way.
	launching int
	// own has those that an agent in this folder has been, and that the master has not forgotten.
	own []api.Host
}

func (s hostStats) size() int {
	return s.HostsOpen + s.HostsClosed + s.HostsUnavailable + s.HostsLaunching + s.HostsNotLaunched
}

func (h *Host) askForHosts(ctx context.Context, client *api.Client) (s hostStats, err error) {
	if s.Overview, err = client.Overview(ctx); err != nil {
		return s, err
	}
	for _, m := range h.memberships {
		hosts, err := client.Hosts(ctx, m.Host)
		if err != nil && api.CodeOf(err) != api.NoSuchHost {
			return s, err
		}
		// Two clusters may have given it one name, and a name that is no longer a host's may be a group's.
		if len(hosts) == 1 && hosts[0].Name == m.Host && !slices.ContainsFunc(s.own, func(seen api.Host) bool {
			return seen.Name == m.Host
		}) {
			s.own = append(s.own, hosts[0])
		}
	}
	pools, err := client.Pools(ctx)
	for _, pool := range pools {
		s.launching += pool.Launching.Hosts
	}
	return s, err
}

func (h *Host) judgeHosts() []Finding {
	switch {
	case len(h.daemons) == 0 || h.masterErr != nil:
		return one(finding(Skipped, "no master has told of them"))
	case h.hostsErr != nil:
		return one(finding(Skipped, "the master has not told of them: %v", h.hostsErr))
	}
	return append(h.judgeOwnHost(), h.hosts.judge())
}

func (h *Host) judgeOwnHost() (found []Finding) {
	if h.hasAgent && errors.Is(h.membershipsErr, fs.ErrPermission) {
		return one(finding(Skipped, "only the daemon's user and root can see which host this is"))
	}
	// Beside a name that is in use, the others are those that it had before.
	inUse := slices.ContainsFunc(h.hosts.own, func(host api.Host) bool { return host.Connected })
	for _, host := range h.hosts.own {
		switch {
		case !host.Connected && !inUse:
			found = append(found,
				finding(Warning, "this host, %s, is unavailable: its agent is not connected", host.Name).
					mendBy(
						`Start "scoria agent", or "scoria up" in place of "scoria master". If one runs, read its log. `+
							`If no jobs are to run here: scoria host remove %s`, host.Name))
		case host.Connected && host.Fault != nil:
			found = append(found,
				finding(Warning, "this host, %s, has closed itself: %s", host.Name, host.Fault.Reason).
					mendBy("Mend that. It opens by itself once it can start jobs."))
		}
	}
	return found
}

func (s hostStats) judge() Finding {
	switch {
	case s.HostsOpen > 0:
		return finding(OK, "the cluster has %d open, %d closed and %d unavailable", s.HostsOpen, s.HostsClosed,
			s.HostsUnavailable)
	case s.HostsNotLaunched+s.launching > 0:
		return finding(OK, "none is open, but pools can supply some")
	case s.size() == 0:
		return finding(Warning, "the cluster has no host with slots, so no job can start").
			mendBy(
				`Join one with "scoria token agent HOST" and "scoria agent", or run "scoria up" with --slots above 0.`)
	}
	return finding(Warning, "none is open, so no job can start: %d closed and %d unavailable", s.HostsClosed,
		s.HostsUnavailable).
		mendBy(
			`See "bhosts -l". Start the agents of those that are unavailable, ` +
				`and "badmin hopen" those that an administrator closed.`)
}
