package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/internal/master/backup"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func backupCommand() *cli.Command {
	return &cli.Command{
		Name: "backup", Usage: "save a running master's jobs, history, configuration and key to FILE",
		ArgsUsage: "FILE",
		Flags:     []cli.Flag{dirFlag()}, Action: withOperands(takeBackup),
	}
}

// takeBackup replaces an earlier file only with one that it has read back whole.
func takeBackup(c *cli.Context, args []string) error {
	path := args[0]
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	source, err := localDaemon(c).Backup(c.Context)
	if err != nil {
		return err
	}
	defer source.Close()
	draft, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	size, err := io.Copy(draft, source)
	if err == nil {
		err = backup.Verify(io.NewSectionReader(draft, 0, size))
	}
	if err == nil {
		err = draft.CloseAtomicallyReplace()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("no backup was made: %w", err), draft.Cleanup())
	}
	fmt.Printf("Saved to %s. It holds the cluster's key: keep it secret.\n", path)
	return statedir.SyncDir(filepath.Dir(path))
}

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name: "restore", Usage: "make a master's state folder from a backup", ArgsUsage: "FILE",
		Action: withOperands(restore),
		Flags:  restoreFlags(),
	}
}

func restoreFlags() []cli.Flag {
	return []cli.Flag{
		dirFlag(),
		&cli.BoolFlag{Name: "inactive", Usage: `start no job until "badmin qact all"`},
		&cli.Uint64Flag{
			Name: "last-id", Usage: "the highest job `ID` that was given out, if you know it",
			DefaultText: "one that it cannot have reached",
		},
	}
}

func restoreOptions(c *cli.Context) (backup.Options, error) {
	const maxID = 1 << 62
	if c.Uint64("last-id") > maxID {
		return backup.Options{}, fmt.Errorf("--last-id is over %d", maxID)
	}
	return backup.Options{LastJob: model.JobID(c.Uint64("last-id")), Inactive: c.Bool("inactive")}, nil
}

func restore(c *cli.Context, args []string) error {
	opts, err := restoreOptions(c)
	if err != nil {
		return err
	}
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	dir, err := openDir(c)
	if err != nil {
		return err
	}
	done, err := backup.Restore(file, dir, opts)
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", args[0], err)
	}
	printRestored(done, dir)
	return nil
}

func printRestored(done backup.Restored, dir statedir.Dir) {
	fmt.Printf("Restored the cluster as of %s in %s. Job ids go on from %d.\n"+
		"Jobs that were waiting then will run, even if they have since; those submitted since will be killed.\n",
		done.TakenAt.Local().Format(time.ANSIC), dir, done.NextJob)
}
