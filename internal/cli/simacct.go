package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/conf"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/sim/acctlog"
	"github.com/scoria-sched/scoria/internal/sys/hook"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// logPaths is the value of --acct. A flag of several strings would split each at its commas.
type logPaths []string

func (p *logPaths) String() string { return "" }

// Get lets the option follow an operand.
func (p *logPaths) Get() any { return *p }

func (p *logPaths) Set(path string) error {
	*p = append(*p, path)
	return nil
}

// moreLogs is the Before of sim. It takes the operands for further files of --acct, as a shell's pattern gives them.
func moreLogs(c *cli.Context) error {
	found, err := operands(c, "[FILE...]")
	if err != nil || len(found) == 0 {
		return err
	} else if !c.IsSet("acct") {
		return usageError(c, fmt.Errorf("unexpected argument %q", found[0]), false)
	}
	paths := c.Generic("acct").(*logPaths)
	*paths = append(*paths, found...)
	return nil
}

func loadLog(c *cli.Context) (*sim.Workload, error) {
	log, err := acct.Open(*c.Generic("acct").(*logPaths))
	if err != nil {
		return nil, fmt.Errorf("--acct: %w", err)
	}
	isOutput := func(file string) bool {
		return file != acct.StandardInput &&
			(isSameFile(file, c.String("json")) || isSameFile(file, c.String("report")))
	}
	if slices.ContainsFunc(log.Files, isOutput) {
		return nil, usageError(c, errors.New("the output would overwrite the log"), false)
	}
	config, err := readConfig(c.String("conf"))
	if err != nil {
		return nil, err
	}
	source := log.Files[0]
	if later := len(log.Files) - 1; later > 0 {
		source = fmt.Sprintf("%s and %d later file(s)", source, later)
	}

	reader := acctlog.NewReader(source, config)
	progress := newLogProgress("Reading", log.Size)
	defer progress.end()
	for line := range log.Lines(progress) {
		if err := c.Err(); err != nil {
			return nil, err
		} else if err := reader.Add(line); err != nil {
			progress.leaveOut(line, err.Error())
		}
	}
	if c.IsSet("slots") {
		return reader.Workload(new(int32(c.Int("slots"))))
	}
	return reader.Workload(nil)
}

// readConfig leaves the warnings to the replay.
func readConfig(folder string) (*model.Config, error) {
	source, err := conf.Open(folder)
	if err != nil {
		return nil, fmt.Errorf("--conf: %w", err)
	}
	parsed := source.Parse(time.Now(), new(hook.Directory))
	if parsed.Config != nil {
		return parsed.Config, nil
	}
	problems := make([]string, len(parsed.Problems))
	for i, problem := range parsed.Problems {
		problems[i] = problem.String()
	}
	return nil, fmt.Errorf("the configuration in %s has errors:\n%s", folder, strings.Join(problems, "\n"))
}
