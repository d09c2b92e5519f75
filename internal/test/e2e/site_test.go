package e2e_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// uids are the users that testdata/bin/getent knows, as a site's LDAP would.
// Whoever runs the tests is "me".
var uids = map[string]uint32{"ana": 61001, "bo": 61002}

// site is a folder, and the daemons that a test runs in it.
type site struct {
	dir     string
	env     []string
	fatalf  func(format string, args ...any)
	daemons map[string]*daemon
	// usual is the user of lines and daemons that name none.
	usual string
	// program, if set, is run in place of scoria.
	program string
}

type daemon struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func siteEnv(dir string) []string {
	return []string{
		"WORK=" + dir, "HOME=" + dir, "SCORIA_DIR=" + filepath.Join(dir, "state"),
		"PATH=" + binary("") + ":/usr/bin:/bin",
		fmt.Sprint("MY_UID=", os.Geteuid()), fmt.Sprint("MY_GID=", os.Getegid()), "GORACE=atexit_sleep_ms=0",
		"LC_ALL=C",
	}
}

func newSite(t *testing.T) *site {
	dir := must(os.MkdirTemp(root, "site-"))
	s := &site{dir: dir, env: siteEnv(dir), fatalf: t.Fatalf, daemons: map[string]*daemon{}}
	t.Cleanup(func() {
		if err := s.close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// command returns a shell line to be run as a user, or with none as "me".
func (s *site) command(ctx context.Context, user, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir = s.dir
	cmd.Env = s.env
	cmd.WaitDelay = time.Second
	if uid, other := uids[cmp.Or(user, s.usual)]; other {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	}
	return cmd
}

type result struct {
	stdout, stderr string
	status         int
}

func (s *site) run(user, line string) result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := s.command(ctx, user, line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// output returns what a line prints, which must succeed.
func (s *site) output(line string) string {
	r := s.run("", line)
	if r.status != 0 {
		s.fatalf("%s: %+v\n%s", line, r, s.logs())
	}
	return r.stdout
}

// await runs a line until it succeeds.
func (s *site) await(user, line string) {
	var last result
	if !eventually(func() bool { last = s.run(user, line); return last.status == 0 }) {
		s.fatalf("%s never succeeded: %+v\n%s", line, last, s.logs())
	}
}

func (s *site) logPath(name string) string { return filepath.Join(s.dir, name+".log") }

// launch runs scoria with those arguments, logs to NAME.log, and writes its process id to NAME.daemon.
func (s *site) launch(name, user, args string) *daemon {
	log := must(os.OpenFile(s.logPath(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644))
	defer log.Close()
	d := &daemon{
		cmd:    s.command(context.Background(), user, "exec "+cmp.Or(s.program, "scoria")+" "+args),
		exited: make(chan struct{}),
	}
	d.cmd.Stderr = log
	must(0, d.cmd.Start())
	must(0, os.WriteFile(filepath.Join(s.dir, name+".daemon"), fmt.Append(nil, d.cmd.Process.Pid), 0o644))
	go func() {
		defer close(d.exited)
		_ = d.cmd.Wait() // stop reads the status
	}()
	s.daemons[name] = d
	return d
}

// start is launch, and returns when the daemon is ready.
func (s *site) start(name, user, args string) {
	readies := func() int {
		log, _ := os.ReadFile(s.logPath(name)) // there is none at first
		return bytes.Count(log, []byte(` ready"`))
	}
	before := readies()
	d := s.launch(name, user, args)
	if !eventually(func() bool { return d.hasExited() || readies() > before }) || d.hasExited() {
		s.fatalf("%s did not start\n%s", name, s.logs())
	}
}

func (d *daemon) hasExited() bool {
	select {
	case <-d.exited:
		return true
	default:
		return false
	}
}

// stop returns an error unless the daemon ends cleanly on SIGTERM.
func (s *site) stop(name string) error {
	d := s.daemons[name]
	_ = d.cmd.Process.Signal(syscall.SIGCONT) // these fail only if it has exited
	_ = d.cmd.Process.Signal(syscall.SIGTERM)
	eventually(d.hasExited)
	s.crash(name)
	if !d.cmd.ProcessState.Success() {
		return fmt.Errorf("%s ended with %v\n%s", name, d.cmd.ProcessState, s.logs())
	}
	return nil
}

func (s *site) crash(name string) {
	d := s.daemons[name]
	_ = d.cmd.Process.Kill() // it fails only if it has exited
	<-d.exited
	delete(s.daemons, name)
}

func (s *site) glob(pattern string) []string {
	return must(filepath.Glob(filepath.Join(s.dir, pattern)))
}

func (s *site) logs() string {
	var all strings.Builder
	for _, path := range slices.Concat(s.glob("*.log"), s.glob("*/agent/*/*/supervisor.log")) {
		fmt.Fprintf(&all, "--- %s\n%s", path, must(os.ReadFile(path)))
	}
	return all.String()
}

// close ends all jobs and daemons, and waits for the supervisors to follow.
func (s *site) close() error {
	err := os.WriteFile(filepath.Join(s.dir, "closing"), nil, 0o644)
	s.run("", "bkill -r -u all 0")
	if pools := filepath.Join(s.dir, "conf", "lsb.pools"); os.Remove(pools) == nil &&
		s.run("", "badmin reconfig").status == 0 {
		if !eventually(func() bool { return s.run("", "scoria pool list --json").stdout == "[]\n" }) {
			err = errors.Join(err, errors.New("pools are left"))
		}
	}
	if left := s.run("", "machines").stdout; left != "" {
		err = errors.Join(err, fmt.Errorf("machines are left:\n%s", left))
	}
	for _, name := range slices.Sorted(maps.Keys(s.daemons)) {
		err = errors.Join(err, s.stop(name))
	}
	for _, path := range s.glob("*/agent/*/*/lock") {
		lock := must(os.Open(path))
		if !eventually(func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil }) {
			err = errors.Join(err, fmt.Errorf("the supervisor of %s is still there", path))
		}
		err = errors.Join(err, lock.Close())
	}
	for _, path := range s.glob("*/agent/*/*/journal") {
		var id string
		// Without one the check finds too much.
		_, _ = fmt.Sscanf(string(must(os.ReadFile(path))), "scoria journal 1 %8s", &id)
		if left := s.run("", "find /sys/fs/cgroup -type d -name 'scoria-"+id+"*' 2>/dev/null").stdout; left != "" {
			err = errors.Join(err, fmt.Errorf("cgroups are left:\n%s", left))
		}
	}
	if logs := s.logs(); strings.Contains(logs, "DATA RACE") || strings.Contains(logs, "panic: ") {
		err = errors.Join(err, errors.New(logs))
	}
	return err
}
