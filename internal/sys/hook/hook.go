// Package hook runs a site's own programs on a daemon's behalf.
package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scoria-sched/scoria/internal/sys/nss"
)

// Program is one to run.
type Program struct {
	Args []string
	// Env is added to the daemon's own.
	Env []string
	// Input may be nil.
	Input io.Reader
	// As is nil for the daemon's own user.
	As *nss.Account
}

// Run runs the program until it ends or ctx does, and then kills all of its
// process group. The error has the last line that it wrote to stderr.
func (p Program) Run(ctx context.Context, stdout io.Writer) error {
	var complaint tail
	cmd := exec.CommandContext(ctx, p.Args[0], p.Args[1:]...)
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), p.Env...)
	cmd.Stdout = stdout
	cmd.Stderr = &complaint
	cmd.Stdin = p.Input
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if as := p.As; as != nil {
		// The daemon's variables are not for another user to read.
		cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + as.Home}, p.Env...)
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: as.UID, Gid: as.GID, Groups: as.Groups}
	}
	cmd.WaitDelay = time.Second // for what has left the group, and keeps the pipes open

	// The kernel sends Pdeathsig when the thread that forked ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	// Until it is reaped, its id is nobody else's.
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, cmd.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		continue
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it fails only if nothing is left to signal
	err := cmd.Wait()
	if last := complaint.lastLine(); err != nil && last != "" {
		return fmt.Errorf("%w: %s", err, last)
	}
	return err
}

// Output is Run, and returns the last line of the output.
func (p Program) Output(ctx context.Context) (string, error) {
	var out tail
	err := p.Run(ctx, &out)
	return out.lastLine(), err
}

// Whole is Run, and returns all of the output, which may have up to 16 MB.
func (p Program) Whole(ctx context.Context) ([]byte, error) {
	var out bounded
	err := p.Run(ctx, &out)
	if len(out) > mostOutput {
		return nil, errTooMuch // and not the signal of which it has died
	}
	return out, err
}

const mostOutput = 16 << 20

var errTooMuch = errors.New("it has printed over 16 MB")

type bounded []byte

func (b *bounded) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	if len(*b) > mostOutput {
		return 0, errTooMuch
	}
	return len(p), nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const most = 400
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-most):]
	return len(p), nil
}

func (t *tail) lastLine() string {
	text := bytes.TrimSpace(*t)
	return strings.TrimSpace(strings.ToValidUTF8(string(text[bytes.LastIndexByte(text, '\n')+1:]), "?"))
}

// AsOwner returns a program that runs with no more rights than whoever can change it or its folder.
func AsOwner(path string, users *nss.Resolver) (Program, error) {
	program := Program{Args: []string{path}}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return program, err
	}
	var owner uint32
	for _, name := range [...]string{target, filepath.Dir(target), filepath.Dir(path)} {
		info, err := os.Stat(name)
		if err != nil {
			return program, err
		}
		switch stat := info.Sys().(*syscall.Stat_t); {
		case info.Mode()&0o002 != 0, info.Mode()&0o020 != 0 && stat.Gid != 0 && os.Geteuid() == 0:
			return program, fmt.Errorf("others than its owner can write to %s, so it is not run", name)
		case owner != 0 && stat.Uid != 0 && stat.Uid != owner:
			return program, errors.New("it has another owner than its folder, so it is not run")
		case stat.Uid != 0:
			owner = stat.Uid
		}
	}
	if owner != 0 && os.Geteuid() == 0 {
		name, nameErr := users.Name(owner)
		account, err := users.Account(name)
		program.As = &account
		if nameErr != nil || err != nil {
			return program, fmt.Errorf("its owner is not known: %w", errors.Join(nameErr, err))
		}
	}
	return program, nil
}
