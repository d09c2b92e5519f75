package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
		Before: noOperands, Action: printEnv,
		Flags: []cli.Flag{
			dirFlag(),
			&cli.StringFlag{Name: "shell", Usage: "print for this `SHELL`, such as sh or tcsh", DefaultText: "$SHELL"},
		},
	}
}

var (
	cShells      = []string{"csh", "tcsh", "bsd-csh"}
	bourneShells = []string{"sh", "bash", "dash", "ksh", "zsh"}
)

// setenvForSh defines setenv in a Bourne shell, and does nothing in csh. $SHELL names the user's login shell, which
// need not be the one that runs their script.
const setenvForSh = `test "$?shell" = 1 || eval 'setenv() { export "$1=$2"; }';`

func printEnv(c *cli.Context) error {
	shell := filepath.Base(cmp.Or(c.String("shell"), os.Getenv("SHELL")))
	isC := slices.Contains(cShells, shell)
	if c.IsSet("shell") && !isC && !slices.Contains(bourneShells, shell) {
		return fmt.Errorf("--shell is %q; name one of %s", c.String("shell"),
			strings.Join(slices.Concat(bourneShells, cShells), ", "))
	}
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
	if !isC {
		_, err = fmt.Printf("export PATH=%s:\"$PATH\"\nexport %s=%s\nexport LSF_ENVDIR=%s\n",
			text.ShellQuote(commands), api.DirVariable, text.ShellQuote(string(dir)), text.ShellQuote(dir.Env()))
		return err
	}
	if strings.Contains(commands+string(dir), "\n") {
		return errors.New("csh cannot be given a folder with a line end in its name")
	}
	if !c.IsSet("shell") {
		fmt.Println(setenvForSh)
	}
	// Each line has its semicolon, since eval joins them.
	_, err = fmt.Printf("setenv PATH %s:\"$PATH\";\nsetenv %s %s;\nsetenv LSF_ENVDIR %s;\n",
		cshQuote(commands), api.DirVariable, cshQuote(string(dir)), cshQuote(dir.Env()))
	return err
}

// cshQuote also keeps ! from calling up history, which single quotes do not. A Bourne shell reads the result alike.
func cshQuote(word string) string { return strings.ReplaceAll(text.ShellQuote(word), "!", `'\!'`) }
