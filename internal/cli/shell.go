package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf"
	"github.com/scoria-sched/scoria/internal/sys/links"
	"github.com/scoria-sched/scoria/internal/text"
)

func linkCommand() *cli.Command {
	return &cli.Command{
		Name: "link", Usage: "make bsub, bjobs and LSF's other commands in FOLDER, as links", ArgsUsage: "FOLDER",
		Action: withOperands(link),
	}
}

func link(_ *cli.Context, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(args[0])
	if err == nil {
		err = links.Make(dir, filepath.Dir(self), lsf.Commands())
	}
	if err != nil {
		return err
	}
	fmt.Printf("Linked %d commands in %s.\n", len(lsf.Commands()), dir)
	if !slices.Contains(filepath.SplitList(os.Getenv("PATH")), dir) {
		fmt.Printf("To put them on PATH: eval \"$(%s env)\"\n", text.ShellQuote(filepath.Join(dir, "scoria")))
	}
	return nil
}

func envCommand() *cli.Command {
	return &cli.Command{
		Name: "env", Usage: `print what a shell needs to use the cluster: eval "$(scoria env)"`,
		Flags: []cli.Flag{dirFlag()}, Before: noOperands,
		Action: func(c *cli.Context) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			dir, err := daemonDir(c)
			if err != nil {
				return err
			}
			commands, found := links.Find(filepath.Dir(self))
			if !found {
				fmt.Fprintln(os.Stderr, `scoria: there is no bsub yet; make it with "scoria link FOLDER"`)
			}
			_, err = fmt.Printf("export PATH=%s:\"$PATH\"\nexport %s=%s\nexport LSF_ENVDIR=%s\n",
				text.ShellQuote(commands), api.DirVariable, text.ShellQuote(string(dir)), text.ShellQuote(dir.Env()))
			return err
		},
	}
}
