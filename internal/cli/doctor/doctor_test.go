package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/agent/supervisor"
	"github.com/scoria-sched/scoria/internal/sys/presence"
)

func healthy() *Host {
	return &Host{
		dir: "/state", programs: "/bin", bsub: "/bin/bsub", hasThin: true, bsubOurs: true,
		daemons: []presence.Daemon{{IsMaster: true, PID: 7}}, hasAgent: true,
		cluster:     api.Cluster{Version: api.Version, Time: time.Unix(1, 0)},
		containment: supervisor.Containment{Processes: true, Memory: true},
		hosts:       hostStats{Overview: api.Overview{HostsOpen: 10}, own: []api.Host{{Name: "h1", Connected: true}}},
		disk:        disk{kind: unix.EXT4_SUPER_MAGIC, free: 50 << 30, total: 100 << 30}, fileLimit: 4096, usersSeen: 1,
		system: system{kernel: "4.19.0-27-amd64", tellsFreeMemory: true, systemd: 236},
	}
}

func TestEachFaultIsNamedWithARemedy(t *testing.T) {
	for _, c := range []struct {
		spoil func(*Host)
		want  string // the beginnings of all findings that are not OK, with semicolons between
	}{
		{func(*Host) {}, ""},
		{func(h *Host) { h.hasThin = false }, "failure commands there is no scoria-lsf"},
		{func(h *Host) { h.closedPrograms = "/root" }, "warning commands other users cannot enter /root"},
		{func(h *Host) {
			h.closedPrograms = "/home/a"
			h.closedState = "/home/a"
			h.uid = 5
			h.daemons[0].UID = 5
		}, ""},
		{func(h *Host) { h.bsub = "" }, "warning commands there is no bsub"},
		{func(h *Host) { h.bsubOurs = false }, "warning commands the first bsub"},
		{func(h *Host) { h.closedState = "/state" }, "failure socket other users"},
		{func(h *Host) { h.daemons[0].PID = 0 }, "warning socket a master listens in /state, but"},
		{func(h *Host) {
			h.daemons = nil
			h.cluster = api.Cluster{}
		}, "failure socket no daemon;skipped master;skipped hosts;skipped clock"},
		{func(h *Host) { h.masterErr = errSilent }, "failure master the master is not ready;skipped hosts"},
		{func(h *Host) {
			h.masterErr = errSilent
			h.daemons[0].IsMaster = false
		}, "failure master the agent does not reach;skipped hosts"},
		{
			func(h *Host) { h.masterErr = api.Errorf(api.Unavailable, "recovering") },
			"failure master the master is not ready;skipped hosts",
		},
		{
			func(h *Host) { h.masterErr = api.Errorf(api.Forbidden, "who?") },
			"failure master you are refused: who?;skipped hosts",
		},
		{
			func(h *Host) { h.masterErr = api.Errorf(api.TooManyRequests, "full") },
			"failure master you are refused: full;skipped hosts",
		},
		{
			func(h *Host) { h.masterErr, h.nameErr = api.Errorf(api.Unavailable, "who?"), errSilent },
			"skipped master it cannot be asked;skipped hosts",
		},
		{func(h *Host) { h.notFolder = "/state" }, "failure socket /state is not a folder;skipped disk"},
		{func(h *Host) { h.hosts.own[0].Connected = false }, "warning hosts this host, h1, is unavailable"},
		{func(h *Host) { h.hosts.own = append(h.hosts.own, api.Host{Name: "former"}) }, ""},
		{
			func(h *Host) { h.hosts.own[0].Fault = &api.Fault{Reason: "no spool"} },
			"warning hosts this host, h1, has closed itself: no spool",
		},
		{func(h *Host) { h.membershipsErr = fs.ErrPermission }, "skipped hosts only"},
		{func(h *Host) {
			h.hosts = hostStats{}
			h.hostsErr = errSilent
		}, "skipped hosts the master has not told"},
		{func(h *Host) { h.hosts = hostStats{} }, "warning hosts the cluster has no host"},
		{func(h *Host) { h.hosts.Overview = api.Overview{HostsClosed: 1} }, "warning hosts none is open"},
		{func(h *Host) { h.hosts.Overview = api.Overview{HostsClosed: 1, HostsNotLaunched: 1} }, ""},
		{func(h *Host) {
			h.hosts.Overview = api.Overview{HostsUnavailable: 1}
			h.hosts.launching = 1
		}, ""},
		{func(h *Host) { h.cluster.Version = "0.0.1" }, "warning master the master runs version 0.0.1"},
		{
			func(h *Host) {
				h.members = []api.Member{
					{Address: "a", Role: api.Unreachable}, {Address: "b", Trouble: "full"}, {Address: "c"},
				}
			},
			"warning master the master at a;failure master the master at b: full",
		},
		{func(h *Host) { h.skew = time.Second }, ""},
		{func(h *Host) { h.skew = -time.Minute }, "warning clock it is 1m0s behind"},
		{func(h *Host) { h.skew = 3 * time.Second }, "warning clock it is 3s ahead"},
		{func(h *Host) { h.containment.Memory = false }, "warning cgroups they contain jobs, but"},
		{func(h *Host) { h.containment.Processes = false }, "warning cgroups there is none"},
		{func(h *Host) { h.containmentErr = fs.ErrPermission }, "skipped cgroups only"},
		{func(h *Host) { h.hasAgent = false }, "skipped cgroups no jobs;skipped kernel;skipped systemd"},
		{func(h *Host) { h.system.kernel = "4.9.337" }, "warning kernel with Linux 4.9.337"},
		{func(h *Host) { h.system.kernel = "5.4.0" }, ""},
		{func(h *Host) { h.system = system{kernel: "3.10.0"} }, "failure kernel Linux 3.10.0 does not tell"},
		{func(h *Host) { h.system.systemd = 219 }, "warning systemd version 219 is too old"},
		{func(h *Host) { h.system.systemd = 0 }, ""},
		{func(h *Host) { h.disk.kind = unix.NFS_SUPER_MAGIC }, "warning disk /state is on NFS"},
		{func(h *Host) {
			h.disk.kind = unix.TMPFS_MAGIC
			h.disk.free = 500 << 20
		}, "warning disk /state is on tmpfs;warning disk /state has 500 MB"},
		{func(h *Host) { h.disk.free = 100 << 20 }, "failure disk /state has 100 MB"},
		{func(h *Host) { h.fileLimit = 1024 }, "warning files a daemon may open 1024"},
		{
			func(h *Host) { h.hosts.HostsOpen = 2000 },
			"warning files a daemon may open 4096, and should have at least 6000",
		},
		{func(h *Host) { h.userErrs = []error{errors.New("user bo: not known")} }, "failure users user bo"},
		{func(h *Host) { h.uid, h.daemons[0].UID = 5, 6 }, "warning users the daemon runs only the jobs of user id 6"},
	} {
		h := healthy()
		c.spoil(h)
		var got []string
		for _, f := range h.Diagnose() {
			if needsRemedy := f.Level == Warning || f.Level == Failure; needsRemedy != (f.Remedy != "") {
				t.Errorf("a remedy is missing, or needless: %+v", f)
			} else if f.Level != OK {
				got = append(got, string(f.Level)+" "+f.Check+" "+f.Found)
			}
		}
		if !slices.EqualFunc(got, strings.FieldsFunc(c.want, func(r rune) bool {
			return r == ';'
		}), strings.HasPrefix) {
			t.Errorf("found %q, not %q", got, c.want)
		}
	}
}

func TestOnlyAPlainUserIsToldThatAScopeNeedsASession(t *testing.T) {
	for uid, want := range map[int]bool{0: false, 5: true} {
		h := healthy()
		h.containment = supervisor.Containment{}
		h.daemons[0].UID = uid
		if remedy := h.judgeCgroups()[0].Remedy; strings.Contains(remedy, "systemctl --user") != want {
			t.Errorf("user %d is told: %s", uid, remedy)
		}
	}
}

func TestTheVersionsAreThoseOfThisHost(t *testing.T) {
	bin := t.TempDir()
	script := "#!/bin/sh\necho 'systemd 219 (219-78.el7)'; echo +PAM +AUDIT\n"
	if err := os.WriteFile(filepath.Join(bin, "systemd-run"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		t.Fatal(err)
	}
	want := system{kernel: strings.TrimSpace(string(release)), tellsFreeMemory: true, systemd: 219}
	if got := examineSystem(t.Context()); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
