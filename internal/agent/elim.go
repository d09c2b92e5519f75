package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/internal/sys/mailbox"
	"github.com/scoria-sched/scoria/internal/sys/nss"
	"github.com/scoria-sched/scoria/internal/sys/retry"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// elimAbort is the exit status of an elim that has nothing to report on this host.
const elimAbort = 97

// elims runs the site's programs that report dynamic resources, and keeps what they last said.
type elims struct {
	log     *slog.Logger
	users   nss.Resolver
	setups  *mailbox.Box[elimSetup]
	changed *mailbox.Box[struct{}]

	mu       sync.Mutex
	readings map[model.ResourceName]model.Reading
	failures map[string]string // by program
	// sources has what each program has reported since it last failed. One that has yet to report or end has no entry.
	sources map[string][]model.ResourceName
	// unreported are the resources that were asked for, and that no program reports.
	unreported []model.ResourceName
}

type elimSetup struct {
	dir, resources string
	onMaster       bool
}

func newElims(log *slog.Logger) *elims {
	return &elims{
		log: log, setups: mailbox.New[elimSetup](), changed: mailbox.New[struct{}](),
		readings: map[model.ResourceName]model.Reading{}, failures: map[string]string{},
		sources: map[string][]model.ResourceName{},
	}
}

func (e *elims) configure(host model.HostName, settings *model.Settings) {
	names := make([]string, len(settings.Dynamic))
	for i, name := range settings.Dynamic {
		names[i] = string(name)
	}
	short, _, _ := strings.Cut(string(host), ".")
	e.setups.Put(elimSetup{
		settings.ServerDir, strings.Join(names, " "), host == settings.Master || short == string(settings.Master),
	})
}

// run starts all programs again whenever what they are told, or the list of them, has changed.
func (e *elims) run(ctx context.Context) error {
	var current elimSetup
	var programs []string
	stop := func() {}
	for {
		select {
		case <-e.setups.Ready():
		case <-ctx.Done():
			stop()
			return nil
		}
		for _, setup := range e.setups.Take() {
			if found := setup.programs(); setup != current || !slices.Equal(found, programs) {
				stop()
				current = setup
				programs = found
				stop = e.start(ctx, setup, found)
			}
		}
	}
}

// elimName leaves out what an editor or a careful administrator leaves beside a program.
var elimName, spareCopy = regexp.MustCompile(`^elim(\..+)?$`), regexp.MustCompile(`(~|\.(bak|old|orig|swp))$`)

func (s elimSetup) programs() (paths []string) {
	if s.dir == "" || s.resources == "" {
		return nil
	}
	entries, _ := os.ReadDir(s.dir) // not every host has the folder
	for _, entry := range entries {
		if elimName.MatchString(entry.Name()) && !spareCopy.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(s.dir, entry.Name()))
		}
	}
	return paths
}

func (e *elims) start(ctx context.Context, setup elimSetup, programs []string) (stop func()) {
	e.update(func() {
		maps.DeleteFunc(e.readings, func(name model.ResourceName, _ model.Reading) bool {
			return !slices.Contains(setup.wanted(), name)
		})
	})
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, path := range programs {
		running.Go(func() { e.keep(ctx, setup, path) })
	}
	running.Go(func() { e.watchForGaps(ctx, setup.wanted(), len(programs)) })
	return func() {
		cancel()
		running.Wait()
		e.update(func() {
			clear(e.failures)
			clear(e.sources)
			e.unreported = nil
		})
	}
}

// watchForGaps finds the resources that no program reports, so that the master can ask another host.
// It waits for a slow program's first words, and then a little, since one report may take several lines.
func (e *elims) watchForGaps(ctx context.Context, wanted []model.ResourceName, programs int) {
	const every, slowest = 2 * time.Second, 5 * time.Minute
	var earlier []model.ResourceName
	for began := time.Now(); len(wanted) > 0 && retry.Sleep(ctx, every); {
		e.mu.Lock()
		var gaps []model.ResourceName
		if len(e.sources) == programs || time.Since(began) > slowest {
			reported := slices.Concat(slices.Collect(maps.Values(e.sources))...)
			gaps = slices.DeleteFunc(slices.Clone(wanted), func(name model.ResourceName) bool {
				return slices.Contains(reported, name)
			})
		}
		if slices.Equal(gaps, earlier) && !slices.Equal(gaps, e.unreported) {
			e.unreported = gaps
			e.changed.Put()
		}
		e.mu.Unlock()
		earlier = gaps
	}
}

func (s elimSetup) wanted() (names []model.ResourceName) {
	for name := range strings.FieldsSeq(s.resources) {
		names = append(names, model.ResourceName(name))
	}
	return names
}

// relevance tells a program that has nothing for this host, but does not look at LSF_RESOURCES to find that out.
// On every host that has a resource of its own, it would poll a licence server in vain.
type relevance struct {
	since   time.Time
	reports int
	wanted  bool
}

func (r *relevance) isHopeless() bool {
	return !r.wanted && r.reports >= 3 && time.Since(r.since) > time.Minute
}

// keep starts a program again each time that it ends, after a pause that grows while it fails.
func (e *elims) keep(ctx context.Context, setup elimSetup, path string) {
	const shortest, longest = time.Second, time.Minute
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	use := relevance{since: time.Now()}
	hear := func(line string) {
		e.hear(path, line, setup.wanted(), &use)
		if use.isHopeless() && ctx.Err() == nil {
			e.log.Info("stopping an elim that reports none of this host's resources", "program", path, "resources",
				setup.resources)
			stop()
		}
	}
	pauses := retry.Doubling(shortest, longest)
	for {
		began := time.Now()
		err := e.runOnce(ctx, setup, path, hear)
		e.update(func() {
			if err != nil || e.sources[path] == nil {
				e.sources[path] = nil
			}
		})
		if exit, ok := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || ok && exit.ExitCode() == elimAbort {
			return
		} else if err != nil {
			e.fail(path, err)
		}
		if time.Since(began) > longest {
			pauses.Reset()
		}
		if !retry.Sleep(ctx, pauses.NextBackOff()) {
			return
		}
	}
}

func (e *elims) runOnce(ctx context.Context, setup elimSetup, path string, hear func(line string)) error {
	program, err := hook.AsOwner(path, &e.users)
	if err != nil {
		return err
	}
	master := "N"
	if setup.onMaster {
		master = "Y"
	}
	program.Env = []string{
		"LSF_RESOURCES=" + setup.resources, "LSF_SERVERDIR=" + setup.dir, "LSF_MASTER=" + master,
		fmt.Sprint("ELIM_ABORT_VALUE=", elimAbort),
	}
	output, feed := io.Pipe()
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() {
		lines := bufio.NewScanner(output)
		for lines.Scan() {
			hear(lines.Text())
		}
		_ = output.CloseWithError(lines.Err()) // it cannot fail
	})
	defer feed.Close()
	return program.Run(ctx, feed)
}

// hear takes in a line of the form "2 name value name value".
func (e *elims) hear(path, line string, wanted []model.ResourceName, use *relevance) {
	const longestValue = 256
	words := strings.Fields(line)
	if len(words) == 0 {
		return
	}
	count, err := strconv.Atoi(words[0])
	if err != nil || len(words) != 1+2*count || slices.ContainsFunc(words, func(word string) bool {
		return len(word) > longestValue
	}) {
		e.fail(path, fmt.Errorf("it printed %.80q, which is not a count and then that many names and values", line))
		return
	}
	e.update(func() {
		delete(e.failures, path)
		if count > 0 {
			use.reports++
		}
		names := e.sources[path]
		for pair := range slices.Chunk(words[1:], 2) {
			if name := model.ResourceName(pair[0]); slices.Contains(wanted, name) {
				use.wanted = true
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				e.readings[name] = model.Reading{
					Resource: name, Value: strings.ToValidUTF8(pair[1], "?"), At: model.TimeOf(time.Now()),
				}
			}
		}
		e.sources[path] = names
	})
}

func (e *elims) fail(path string, cause error) {
	e.update(func() {
		if failure := fmt.Sprintf("%s failed: %v", filepath.Base(path), cause); e.failures[path] != failure {
			e.failures[path] = failure
			e.log.Warn("an elim failed", "program", path, "cause", cause)
		}
	})
}

func (e *elims) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	e.changed.Put()
}

// addTo returns a load with what the programs have said.
func (e *elims) addTo(load model.Load) model.Load {
	e.mu.Lock()
	defer e.mu.Unlock()
	load.External = nil
	load.Failure = strings.Join(slices.Sorted(maps.Values(e.failures)), "; ")
	load.Unreported = e.unreported
	for _, name := range slices.Sorted(maps.Keys(e.readings)) {
		load.External = append(load.External, e.readings[name])
	}
	return load
}
