package doctor

import (
	"errors"
	"io/fs"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/links"
)

var errSilent = errors.New("it does not answer")

func one(f Finding) []Finding { return []Finding{f} }

func (h *Host) judgeCommands() []Finding {
	switch {
	case !h.hasThin:
		return one(finding(Failure, "there is no %s in %s", links.Thin,
			h.programs).mendBy("Install it beside scoria: bsub and interactive jobs run it."))
	case h.daemonUID() == 0 && h.closedPrograms != "":
		return one(finding(Warning, "other users cannot enter %s, so they cannot run the commands", h.closedPrograms).
			mendBy("Install the programs in a folder that all may enter, such as /usr/local/bin."))
	case h.bsub == "":
		return one(finding(Warning,
			"there is no bsub on PATH").mendBy(
			`Run "scoria link FOLDER" unless there are links, and then: eval "$(scoria env)"`))
	case !h.bsubOurs:
		return one(finding(Warning, "the first bsub on PATH, %s, is not this installation's",
			h.bsub).mendBy(`Put ours first: eval "$(scoria env)"`))
	}
	return one(finding(OK, "bsub is %s", h.bsub))
}

func (h *Host) judgeSocket() (found []Finding) {
	if h.notFolder != "" {
		return one(finding(Failure, "%s is not a folder",
			h.notFolder).mendBy("Name a daemon's folder with --dir or $%s.", api.DirVariable))
	}
	if h.closedState != "" && (h.daemonUID() == 0 || errors.Is(h.disk.err, fs.ErrPermission)) {
		found = append(found,
			finding(Failure, "other users cannot enter %s, so they cannot reach the daemon", h.closedState).
				mendBy("Let all search it (chmod o+x), or use another folder with --dir."))
	}
	for _, d := range h.daemons {
		kind := map[bool]string{true: "a master", false: "an agent"}[d.IsMaster]
		if d.PID == 0 {
			found = append(found,
				finding(Warning, "%s listens in %s, but takes no connections", kind,
					h.dir).mendBy("Read its log. It may be stopped or overloaded."))
		} else {
			found = append(found, finding(OK, "%s listens in %s, as process %d", kind, h.dir, d.PID))
		}
	}
	if len(h.daemons) == 0 {
		found = append(found, finding(Failure, "no daemon listens in %s", h.dir).
			mendBy(`Start "scoria up", "scoria master" or "scoria agent", or set %s to the folder of one.`,
				api.DirVariable))
	}
	return found
}

func (h *Host) judgeMaster() (found []Finding) {
	switch code := api.CodeOf(h.masterErr); {
	case len(h.daemons) == 0:
		return one(finding(Skipped, "there is no daemon to ask"))
	case code == api.Forbidden:
		found = one(finding(Failure, "you are refused: %v", h.masterErr).
			mendBy(`Run this as a user whom "getent passwd" knows on this host, and whom its daemon serves.`))
	case code == api.TooManyRequests:
		found = one(finding(Failure, "you are refused: %v",
			h.masterErr).mendBy("End some of your commands on this host, or wait for them to end."))
	case code == api.Unavailable && h.nameErr != nil: // a daemon has no other code for a lookup that fails
		found = one(finding(Skipped, "it cannot be asked while your name cannot be looked up"))
	case h.masterErr != nil && h.hasMaster():
		found = one(finding(Failure, "the master is not ready: %v",
			h.masterErr).mendBy("Read its log. It may be recovering, or lack a majority of the masters."))
	case h.masterErr != nil:
		found = one(finding(Failure, "the agent does not reach the master: %v", h.masterErr).
			mendBy("Read the agent's log. Check that the master runs, that --master is its --listen address, and " +
				"that no firewall is between."))
	case h.cluster.Version != api.Version:
		found = one(finding(Warning, "the master runs version %s, and this is %s", h.cluster.Version, api.Version).
			mendBy("Finish the upgrade: install one version everywhere, and restart the daemons."))
	default:
		found = one(finding(OK, "%s leads cluster %s, with version %s", h.cluster.Master, h.cluster.Name,
			h.cluster.Version))
	}
	for _, m := range h.members {
		if m.Role == api.Unreachable {
			found = append(found,
				finding(Warning, "the master at %s cannot be reached",
					m.Address).mendBy(`Start it, or if it is gone for good: scoria members remove %s`, m.Address))
		} else if m.Trouble != "" {
			found = append(found,
				finding(Failure, "the master at %s: %s", m.Address, m.Trouble).mendBy("Run scoria doctor there."))
		}
	}
	return found
}

func (h *Host) judgeClock() []Finding {
	const tolerance = 2 * time.Second
	switch direction := map[bool]string{true: "ahead of", false: "behind"}[h.skew > 0]; {
	case h.cluster.Time.IsZero():
		return one(finding(Skipped, "there is no master to compare with"))
	case h.skew.Abs() > tolerance:
		return one(finding(Warning, "it is %s %s the master's, so times of jobs and files will disagree",
			h.skew.Abs().Round(time.Second), direction).
			mendBy("Run chrony or systemd-timesyncd on both hosts."))
	}
	return one(finding(OK, "it is within %s of the master's", tolerance))
}

func (h *Host) judgeCgroups() []Finding {
	remedy := "Run the agent from the packaged unit, or with --systemd-scope, on a kernel with cgroup v2."
	if h.daemonUID() != 0 {
		remedy = "Have root run the agent from the packaged unit. " +
			`Or, if its user has a session of systemd ("systemctl --user status" works), ` +
			"run it with --systemd-scope. Both need cgroup v2."
	}
	switch c := h.containment; {
	case !h.runsJobs():
		return one(finding(Skipped, "no jobs run here"))
	case errors.Is(h.containmentErr, fs.ErrPermission):
		return one(finding(Skipped, "only the daemon's user and root can see them"))
	case h.containmentErr != nil:
		return one(finding(Skipped, "the agent has not started a supervisor, as it does when it joins"))
	case !c.Processes:
		return one(finding(Warning,
			"there is none for jobs, so their processes are found, and their memory is limited, by sampling").mendBy(
			"%s", remedy))
	case !c.Memory:
		return one(finding(Warning,
			"they contain jobs, but without the memory controller -M is enforced by sampling").mendBy("%s", remedy))
	}
	return one(finding(OK, "they contain jobs, and enforce memory limits"))
}

func (h *Host) judgeFiles() []Finding {
	needed := uint64(4096)
	if h.hasMaster() {
		needed = max(needed, 3*uint64(h.hosts.size())) // hosts may use half, and there should be room to grow
	}
	if h.fileLimit < needed {
		return one(finding(Warning, "a daemon may open %d, and should have at least %d", h.fileLimit, needed).
			mendBy(`Raise LimitNOFILE in its unit, or "ulimit -Hn" where it is started, and restart it.`))
	}
	return one(finding(OK, "a daemon may open %d", h.fileLimit))
}

func (h *Host) judgeUsers() (found []Finding) {
	for _, err := range h.userErrs {
		found = append(found,
			finding(Failure, "%v", err).mendBy(
				`Make "getent passwd NAME" and "id -G NAME" work on this host: see nsswitch.conf, and LDAP or NIS.`))
	}
	switch owner := h.daemonUID(); {
	case len(found) > 0:
	case owner == 0 && h.usersSeen > 1:
		found = one(finding(OK, "this host knows you, and %d more with jobs", h.usersSeen-1))
	case owner == 0 || !h.runsJobs():
		found = one(finding(OK, "this host knows you"))
	case owner == h.uid || h.uid == 0:
		found = one(finding(OK, "the daemon is not root's, so it runs only the jobs of user id %d", owner))
	default:
		found = one(finding(Warning, "the daemon runs only the jobs of user id %d, and not yours",
			owner).mendBy("Have it run as root, or start one of your own."))
	}
	return found
}
