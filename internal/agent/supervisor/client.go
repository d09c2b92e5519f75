package supervisor

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	startTimeout     = 30 * time.Second
	maxStartFailures = 3
)

// ErrCannotStart says that a supervisor's command cannot be run, or keeps failing.
var ErrCannotStart = errors.New("the supervisor cannot start")

// ErrNoRoom says that a supervisor cannot make its files until there is room on the disk.
var ErrNoRoom = errors.New("the supervisor has no room on its disk")

// NoRoomStatus is the exit status for a Run that ends with ErrNoRoom, since its log may have no room either.
const NoRoomStatus = 75

// Client is an agent's connection to its supervisor.
type Client struct {
	conn    net.Conn
	encoder *gob.Encoder // writes each value whole, so it may be used concurrently
	decoder *gob.Decoder
	welcome welcome
	greeted bool
}

// Command starts a supervisor.
type Command struct {
	// Words must call Run. Launcher, if there is one, goes before them and must become them.
	Words, Launcher []string
}

// Attach connects to the supervisor of dir, in place of any earlier connection.
// If there is none it runs the command, and returns ErrCannotStart if that keeps failing.
func Attach(ctx context.Context, dir string, site Site, command Command) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	logPath := filepath.Join(dir, "supervisor.log")
	words := slices.Concat(command.Launcher, command.Words)
	failures := 0
	var exited <-chan exit
	pauses := retry.Doubling(time.Millisecond, time.Second)
	for {
		client, err := greet(ctx, dir, hello{
			Protocol: protocol, Release: model.Release, Program: command.Words[0], Site: site,
		})
		if err == nil {
			if err := checkProtocol("supervisor", client.welcome.Release, client.welcome.Protocol); err != nil {
				return client, errors.Join(err, client.Close())
			}
			return client, nil
		}
		if exited == nil {
			exited, err = spawn(logPath, words)
			if statedir.IsFull(err) {
				return nil, fmt.Errorf("%w: %w", ErrNoRoom, err)
			} else if err != nil {
				return nil, fmt.Errorf("%w: %w", ErrCannotStart, err)
			}
		}
		if !retry.Sleep(ctx, pauses.NextBackOff()) {
			return nil, fmt.Errorf("the supervisor does not answer; see %s", logPath)
		}
		select {
		case end := <-exited:
			exited = nil
			if end.err == nil {
				continue // it met one that was just leaving
			}
			if failure, ok := errors.AsType[*exec.ExitError](end.err); ok && failure.ExitCode() == NoRoomStatus {
				return nil, fmt.Errorf("%w, in %s", ErrNoRoom, dir)
			}
			failures++
			if failures == maxStartFailures {
				return nil, fmt.Errorf("%w: %s failed %d times (%w), saying %s", ErrCannotStart, words[0], failures,
					end.err, lastWords(logPath, end.logFrom))
			}
		default:
		}
	}
}

func greet(ctx context.Context, dir string, greeting hello) (*Client, error) {
	conn, err := api.DialSocket(ctx, filepath.Join(dir, socketName))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	c := &Client{conn: conn, encoder: gob.NewEncoder(conn), decoder: gob.NewDecoder(conn)}
	if err = c.encoder.Encode(greeting); err == nil {
		err = c.decoder.Decode(&c.welcome)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return c, nil
}

// Journal names the supervisor's journal.
func (c *Client) Journal() model.JournalID { return c.welcome.Journal }

// Outdated reports whether the supervisor is a program that the agent's has since replaced.
func (c *Client) Outdated() bool { return !c.welcome.UpToDate }

// News returns every run's report the first time, and then waits for changes.
func (c *Client) News() (model.Update, error) {
	if !c.greeted {
		c.greeted = true
		return model.Update{Reports: c.welcome.Reports, Health: &c.welcome.Health}, nil
	}
	// The supervisor gathers news until asked, so that it comes in batches.
	if err := c.conn.SetDeadline(time.Now().Add(silenceLimit)); err != nil {
		return model.Update{}, err
	}
	if err := c.encoder.Encode(instruction{WantNews: true}); err != nil {
		return model.Update{}, err
	}
	var news update
	err := c.decoder.Decode(&news)
	return model.Update{Reports: news.Reports, Health: news.Health}, err
}

// Execute hands over orders and settings.
func (c *Client) Execute(d model.Dispatch) error {
	return c.encoder.Encode(instruction{Dispatch: newDispatch(d.WithoutPatches())})
}

// Forget drops the results of ended runs.
func (c *Client) Forget(runs []model.RunID) error { return c.encoder.Encode(instruction{Forget: runs}) }

// Close leaves the supervisor and its jobs running.
func (c *Client) Close() error { return c.conn.Close() }

// Evacuate kills every run, and returns when the supervisor of dir has left. Its agent must have gone.
func (c *Client) Evacuate(ctx context.Context, dir string) error {
	stop := context.AfterFunc(ctx, func() { _ = c.Close() }) // which ends the waiting
	defer stop()
	if err := errors.Join(c.killAll(), c.Close()); err != nil {
		return err
	}
	for {
		unlock, err := statedir.Lock(dir)
		if err == nil {
			unlock()
		}
		if !errors.Is(err, statedir.ErrLocked) || !retry.Sleep(ctx, 5*time.Millisecond) {
			return err
		}
	}
}

func (c *Client) killAll() error {
	running := map[model.RunID]bool{}
	for {
		news, err := c.News()
		if err != nil {
			return err
		}
		var kills model.Dispatch
		for _, report := range news.Reports {
			if report.Ended() {
				delete(running, report.Run)
			} else if !running[report.Run] {
				running[report.Run] = true
				kills.Orders = append(kills.Orders, model.Order{
					Kind: model.OrderKill, Run: report.Run, Reason: model.Lost,
				})
			}
		}
		if len(running) == 0 {
			return nil
		} else if err := c.Execute(kills); err != nil {
			return err
		}
	}
}
