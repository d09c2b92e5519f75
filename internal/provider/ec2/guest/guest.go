// Package guest runs on an instance that Scoria has launched. It learns from the
// instance's tags which host to be, runs the agent, and passes on a spot notice.
package guest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

const tokenFile = "ec2-token"

var passedOn = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

type guest struct {
	metadata metadata
	log      *slog.Logger
	// program is the path of scoria.
	program string
	// poll is the time between looks at the metadata.
	poll time.Duration
	// How long to wait for the tags that come with the instance, and for those that come later.
	clusterWait, hostWait time.Duration
}

// Run runs "scoria agent", with these flags after its own, and returns its exit status.
func Run(flags []string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	program, err := findScoria(filepath.Dir(self))
	if err != nil {
		return 0, err
	}
	return guest{
		metadata: newMetadata(), log: slog.New(slog.NewTextHandler(os.Stderr, nil)), program: program,
		poll: 2 * time.Second, clusterWait: 30 * time.Second, hostWait: 10 * time.Minute,
	}.run(flags)
}

func findScoria(beside string) (string, error) {
	for _, name := range []string{filepath.Join(beside, "scoria"), "scoria"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("scoria is neither in %s nor on the PATH; install it beside scoria-ec2", beside)
}

func (g guest) run(flags []string) (int, error) {
	tags, err := g.awaitHost(context.Background())
	if err != nil {
		return 0, err
	}
	dir := stateDir(flags)
	tokenPath := filepath.Join(dir, tokenFile)
	if err := writeSecret(tokenPath, tags.Token()); err != nil {
		return 0, fmt.Errorf("cannot keep the token in the state folder: %w", err)
	}

	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	watcher.Go(func() { g.relayNotice(ctx, dir) })

	own := []string{
		"agent", "--dir", dir, "--master", tags[tag.Master], "--token-file", tokenPath, "--name", tags[tag.Host],
	}
	return supervise(exec.Command(g.program, append(own, flags...)...))
}

// stateDir returns the folder that the agent will use: the last --dir counts.
func stateDir(flags []string) string {
	dir := api.DefaultDir()
	for i, flag := range flags {
		switch name, value, joined := strings.Cut(flag, "="); {
		case name != "--dir" && name != "-dir":
		case joined:
			dir = value
		case i+1 < len(flags):
			dir = flags[i+1]
		}
	}
	return dir
}

// writeSecret replaces a file with one that only its owner can read.
func writeSecret(path, secret string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(secret+"\n"), 0o600)
}

// supervise runs a command as if this process were it, and returns its status as a shell would.
func supervise(command *exec.Cmd) (int, error) {
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	// An agent left behind would hear of no notice, and keep its successor from starting.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	// That signal follows the death of the thread, not of the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	signals := make(chan os.Signal, len(passedOn))
	signal.Notify(signals, passedOn...)
	defer signal.Stop(signals)
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case received := <-signals:
			_ = command.Process.Signal(received) // fails only if it has just ended
		case err := <-ended:
			exit, failed := errors.AsType[*exec.ExitError](err)
			if !failed {
				return 0, err
			}
			if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return exit.ExitCode(), nil
		}
	}
}
