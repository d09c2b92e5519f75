package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/ledger/acct"
	"github.com/scoria-sched/scoria/internal/text"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", Usage: "write history to the output, for tools that read LSF's lsb.acct", Before: noOperands,
		UsageText: "scoria export --lsb-acct [--since T] [--until T]", Action: export,
		Flags: []cli.Flag{
			dirFlag(),
			&cli.BoolFlag{Name: "lsb-acct", Usage: "write JOB_FINISH records", DisableDefaultText: true},
			&cli.StringFlag{
				Name:        "since",
				Usage:       "take what ended from `TIME` on: 2030-01-31, \"2030-01-31 09:00\", or 30d for so long ago",
				DefaultText: "all of history",
			},
			&cli.StringFlag{Name: "until", Usage: "take what ended before `TIME`", DefaultText: "now"},
		},
	}
}

func export(c *cli.Context) error {
	if !c.Bool("lsb-acct") {
		return usageError(c, errors.New("name the format: --lsb-acct"), false)
	}
	now := time.Now()
	since, err := parsePast(c.String("since"), now)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	until, err := parsePast(c.String("until"), now)
	if err != nil {
		return fmt.Errorf("--until: %w", err)
	}
	return localDaemon(c).Export(c.Context, since, until, os.Stdout)
}

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", ArgsUsage: "FILE...", Flags: []cli.Flag{dirFlag()}, Action: withOperands(importLog),
		Usage: "bring the jobs of an lsb.acct into history and fairshare; FILE may be gzipped, a folder of them, or -",
	}
}

// importer sends a log in batches, and adds up the answers.
type importer struct {
	client   *api.Client
	progress *logProgress
	// lines are yet to be sent, and have so many bytes.
	lines []acct.Line
	bytes int

	imported, known, tooOld, other, unreadable, doubtful, renumbered, merged int
	// These are the first of their kinds.
	oldest             time.Time
	doubt              string
	renumbering, merge api.Renumbering
}

func importLog(c *cli.Context, paths []string) error {
	log, err := acct.Open(paths)
	if err != nil {
		return err
	}
	m := &importer{client: localDaemon(c), progress: newLogProgress("Importing", log.Size)}
	err = m.sendAll(c.Context, log)
	m.progress.end()
	if err != nil && m.imported == 0 {
		return err
	}
	m.sumUp()
	if err != nil {
		return fmt.Errorf("the import was cut short, and can be run again: %w", err)
	} else if m.unreadable > 0 {
		return errReported
	}
	return nil
}

func (m *importer) sendAll(ctx context.Context, log *acct.Log) error {
	for line := range log.Lines(m.progress) {
		if line.Err != nil || len(m.lines) == api.MaxImportLines || m.bytes+len(line.Text) > api.MaxImportBytes {
			if err := m.send(ctx); err != nil {
				return err
			}
		}
		if line.Err != nil {
			m.leaveOut(line, line.Err.Error())
			continue
		}
		m.lines = append(m.lines, line)
		m.bytes += len(line.Text)
	}
	return m.send(ctx)
}

func (m *importer) send(ctx context.Context) error {
	in := api.Import{Lines: make([]api.Text, len(m.lines))}
	for i, line := range m.lines {
		in.Lines[i] = api.Text(line.Text)
	}
	result, err := m.client.Import(ctx, in)
	if err != nil {
		return err
	}
	m.takeIn(result)
	m.lines = m.lines[:0]
	m.bytes = 0
	return nil
}

func (m *importer) takeIn(result api.ImportResult) {
	for _, fault := range result.Unreadable {
		m.leaveOut(m.lines[fault.Position-1], fault.Message)
	}
	if result.TooOld > 0 && (m.tooOld == 0 || result.Oldest.Before(m.oldest)) {
		m.oldest = result.Oldest
	}
	if m.doubtful == 0 && len(result.Doubtful) > 0 {
		first := result.Doubtful[0]
		m.doubt = m.lines[first.Position-1].Place() + ": " + first.Message
	}
	if m.renumbered == 0 && len(result.Renumbered) > 0 {
		m.renumbering = result.Renumbered[0]
	}
	if m.merged == 0 && len(result.Merged) > 0 {
		m.merge = result.Merged[0]
	}
	m.merged += len(result.Merged)
	m.imported += result.Imported
	m.known += result.Known
	m.tooOld += result.TooOld
	m.other += result.Other
	m.doubtful += len(result.Doubtful)
	m.renumbered += len(result.Renumbered)
}

func (m *importer) leaveOut(line acct.Line, why string) {
	m.unreadable++
	m.progress.leaveOut(line, why)
}

func (m *importer) sumUp() {
	fmt.Printf("Records: %d imported, %d already there, %d too old, %d unreadable, %d of other types.\n",
		m.imported, m.known, m.tooOld, m.unreadable, m.other)
	if m.tooOld > 0 {
		const day = 24 * time.Hour
		fmt.Printf("Those that are too old ended up to %d days ago, which is longer than history is kept. "+
			"To have them, raise HISTORY_PERIOD in lsb.params, run \"badmin reconfig\", and import again.\n",
			time.Since(m.oldest)/day+1)
	}
	if m.renumbered > 0 {
		fmt.Printf("%d job(s) had an id that is taken here, and got a multiple of 10^12 added: job %d is now %d.\n",
			m.renumbered, m.renumbering.From, m.renumbering.To)
	}
	if m.merged > 0 {
		fmt.Printf("%d job(s) turned out to be other runs of a job that was requeued: job %d has gone into %d.\n",
			m.merged, m.merge.From, m.merge.To)
	}
	if m.doubtful > 0 {
		fmt.Printf("%d record(s) do not tell what was reserved, and count only slots and CPU time. See %s.\n",
			m.doubtful, text.Printable(m.doubt))
	}
}
