package master

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/master/pipeline"
	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/scheduler"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

// configuration reads the configuration folder, and knows what is in force.
type configuration struct {
	master   *master
	store    *storage.Store
	pipeline *pipeline.Pipeline
	current  atomic.Pointer[model.Config]
	changed  *mailbox.Box[struct{}]

	mu        sync.Mutex // one reading at a time, so the last read is the last applied
	accepted  *conf.Source
	from      string
	directory *hook.Directory
	// warnings are those that the accepted files gave when they were first parsed here.
	warnings []conf.Problem
	// due says that the accepted files may give another result if they are parsed again.
	due    bool
	hasDue *mailbox.Box[struct{}]
}

// acceptedNote is the store's note of the files in force. So they outlast the folder, and reach the other masters.
const acceptedNote = "configuration"

type accepted struct {
	Source      *conf.Source      `json:"source"`
	ClientFiles map[string][]byte `json:"client_files"`
	// From is the address of the master whose folder they were read from.
	From string `json:"from"`
}

func newConfiguration(m *master, store *storage.Store, p *pipeline.Pipeline, stored *model.Config) *configuration {
	c := &configuration{
		master: m, store: store, pipeline: p, changed: mailbox.New[struct{}](), hasDue: mailbox.New[struct{}](),
	}
	c.current.Store(stored)
	return c
}

// Current returns the configuration in force.
func (c *configuration) Current() *model.Config { return c.current.Load() }

func (c *configuration) acceptedFiles() map[string][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accepted.Files()
}

// loadAtStart fails only if the files are invalid and none ever were valid. One of several masters
// does not read its folder: which of them happens to take over must not decide what is in force.
func (c *configuration) loadAtStart(ctx context.Context) error {
	m := c.master
	last := accepted{}
	note, err := c.store.Note(acceptedNote)
	if note != nil {
		err = json.Unmarshal(note, &last)
		c.accept(last, new(hook.Directory), true) // the last master may have noted them and got no further
	}
	if err != nil || m.member.Peer() != "" {
		return err
	}
	firstStart := len(c.Current().Queues) == 0
	if m.Conf == "" && firstStart {
		if err := conf.WriteDefaults(m.confFolder()); err != nil {
			return fmt.Errorf("writing the first configuration: %w", err)
		}
	}
	report, err := c.LoadConfig(ctx, true)
	if err != nil {
		return err
	}
	if !report.Valid && (firstStart || note == nil) {
		return fmt.Errorf("the configuration in %s has errors:\n%s", m.confFolder(),
			strings.Join(report.Problems, "\n"))
	}
	for _, problem := range report.Problems {
		m.Log.Warn(problem)
	}
	if !report.Valid {
		m.Log.Error("the configuration has errors, so the last good one stays in force", "conf", m.confFolder())
	}
	return m.Dir.Publish(c.Current().ClientFiles)
}

// LoadConfig checks the files of the master that was asked and, if told to and they are valid, puts them in force.
func (c *configuration) LoadConfig(ctx context.Context, apply bool) (api.ConfigReport, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	files, err := c.master.readFiles(ctx, callerInfoOf(ctx).Through)
	if err != nil {
		return api.ConfigReport{Problems: []string{err.Error()}}, nil
	}
	directory := new(hook.Directory)
	result := files.Source.Parse(time.Now(), directory)
	result.KeepUnits(c.Current())
	report := api.ConfigReport{Valid: result.Config != nil}
	for _, problem := range result.Problems {
		report.Problems = append(report.Problems, problem.String())
	}
	for _, problem := range conf.Repeated(result.Problems, c.warnings) {
		report.Repeated = append(report.Repeated, problem.String())
	}
	if !apply || !report.Valid {
		return report, nil
	}
	c.accept(files, directory, result.Timed)
	c.warnings = result.Problems
	if err := c.enact(ctx, result.Config); err != nil {
		return report, err
	}
	return report, c.insist(ctx, func(c *scheduler.Cluster) { c.Pools().Retry() })
}

func (c *configuration) accept(files accepted, directory *hook.Directory, due bool) {
	c.accepted = files.Source
	c.from = files.From
	c.directory = directory
	c.due = due
	if due {
		c.hasDue.Put()
	}
}

func (c *configuration) enact(ctx context.Context, config *model.Config) error {
	note, err := json.Marshal(accepted{c.accepted, config.ClientFiles, c.from})
	if last, _ := c.store.Note(acceptedNote); err == nil && !bytes.Equal(note, last) {
		err = c.store.SetNote(acceptedNote, note)
	}
	if err != nil {
		return incomplete(err)
	}
	if err := c.insist(ctx, func(core *scheduler.Cluster) { core.Configure(config) }); err != nil {
		return err
	}
	c.current.Store(config)
	c.changed.Put()
	return c.master.Dir.Publish(config.ClientFiles)
}

// insist goes through even if the caller hangs up, or Current would part from the core.
func (c *configuration) insist(ctx context.Context, change func(*scheduler.Cluster)) error {
	if err := c.pipeline.Insist(context.WithoutCancel(ctx), change); err != nil {
		return incomplete(err)
	}
	return nil
}

func incomplete(cause error) error {
	return api.Errorf(api.Unavailable, "Reconfiguration not completed: %v", cause)
}

// followTimeSwitches takes the branch of each "#if time(...)" anew at every full
// minute, while the files have one.
func (c *configuration) followTimeSwitches(ctx context.Context) error {
	for {
		var minute <-chan time.Time
		if c.parseIfDue(ctx) {
			minute = time.After(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
		}
		select {
		case <-minute:
		case <-c.hasDue.Ready():
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *configuration) parseIfDue(ctx context.Context) (again bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.due {
		return false
	}
	result := c.accepted.Parse(time.Now(), c.directory)
	if c.warnings == nil {
		c.warnings = result.Problems
	}
	c.due = result.Timed
	if result.Config == nil {
		c.master.Log.Error(
			"the accepted files have errors at this time or on this host, so the configuration stays as it was",
			"problems", result.Problems)
	} else if err := c.enact(ctx, result.Config); err != nil && ctx.Err() == nil {
		c.master.Log.Error("following a time switch", "error", err)
	}
	return c.due
}
