package peer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/cgroup"
)

// brief is what Run tells Inside.
type brief struct {
	Options Options
	Dir     string
}

// Run compares the two, by running "Program bench peer inside", which must call Inside.
//
// That gets a network, a host name, process ids and mounts of its own. However it ends,
// the kernel then kills all that it started, and Run removes its folder and control groups.
func Run(ctx context.Context, opts Options) (result Result, err error) {
	if err := opts.Check(); err != nil {
		return result, err
	}
	dir, err := os.MkdirTemp("", "scoria-peer-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if dir, err = filepath.Abs(dir); err != nil {
		return result, err
	}
	request, err := json.Marshal(brief{opts, dir})
	if err != nil {
		return result, err
	}

	// A namespace's first process inherits its orphans, and a shell that waits reaps them.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `"$0" bench peer inside; exit`, opts.Program)
	var answer bytes.Buffer
	cmd.Stdin = bytes.NewReader(request)
	cmd.Stdout = &answer
	cmd.Stderr = opts.Progress
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		Unshareflags: unix.CLONE_NEWNS, // here Go also makes the mounts private
		Setsid:       true, Pdeathsig: syscall.SIGKILL,
	}
	if group := makeCgroup(filepath.Base(dir)); group != nil {
		defer func() { err = errors.Join(err, group.Close(), cgroup.Group{Unified: group.Name()}.Remove()) }()
		cmd.SysProcAttr.UseCgroupFD = true
		cmd.SysProcAttr.CgroupFD = int(group.Fd())
	}
	if err := cmd.Start(); err != nil {
		return result, fmt.Errorf("cannot make namespaces, which takes CAP_SYS_ADMIN: %w", err)
	}
	if err := cmd.Wait(); ctx.Err() != nil {
		return result, context.Cause(ctx)
	} else if err != nil {
		return result, fmt.Errorf("the comparison ended with %w", err)
	}
	var got outcome
	if err := json.Unmarshal(answer.Bytes(), &got); err != nil {
		return result, err
	} else if got.Failure != "" {
		return result, errors.New(got.Failure)
	}
	return got.Result, nil
}

// outcome is what Inside tells Run.
type outcome struct {
	Result  Result
	Failure string
}

// Inside is the whole life of the process that Run starts, given its three streams.
func Inside(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	} else if os.Getppid() != 1 || slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0
	}) {
		return errors.New(`this is for "scoria bench peer slurm" to run, in new namespaces`)
	}
	var b brief
	if err := json.NewDecoder(stdin).Decode(&b); err != nil {
		return err
	}
	b.Options.Progress = stderr
	var out outcome
	if err = furnish(); err == nil {
		out.Result, err = comparison{b.Options, b.Dir}.run(ctx)
	}
	if err != nil {
		out.Failure = err.Error()
	}
	return json.NewEncoder(stdout).Encode(out)
}

// furnish makes new namespaces fit to run daemons in.
func furnish() error {
	// This is the one name that resolves on any machine with no network.
	if err := unix.Sethostname([]byte("localhost")); err != nil {
		return fmt.Errorf("naming the host: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing up loopback: %w", err)
	}
	return nil
}

func raiseLoopback() (err error) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unix.Close(socket)) }()
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, lo); err != nil {
		return err
	}
	// Slurm resolves with AI_ADDRCONFIG, which finds nothing while 127.0.0.1 is the only address.
	alias, err := unix.NewIfreq("lo:1")
	if err != nil {
		return err
	}
	if err := alias.SetInet4Addr([]byte{127, 0, 0, 2}); err != nil {
		return err
	}
	return unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias)
}

// makeCgroup opens a new group of version 2 below ours, so that those of jobs that were cut short can be found.
// It returns nil if it cannot, and then no supervisor can make any either.
func makeCgroup(name string) *os.File {
	group := cgroup.Writable().Group(name, cgroup.Needs{})
	if group.Unified == "" || group.Create(0) != nil {
		return nil
	}
	file, err := os.Open(group.Unified)
	if err != nil {
		_ = group.Remove() // nothing more can be done
	}
	return file
}
