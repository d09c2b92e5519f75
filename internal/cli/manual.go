package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf"
	"github.com/scoria-sched/scoria/internal/text/manual"
	"github.com/scoria-sched/scoria/internal/text/manual/completion"
)

func manCommand() *cli.Command {
	return &cli.Command{
		Name: "man", Usage: "write a man page for each command into FOLDER, such as ~/.local/share/man/man1",
		ArgsUsage: "FOLDER",
		Action: withOperands(func(_ *cli.Context, args []string) error {
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			for _, program := range append(Programs(), ec2Program) {
				if err := os.WriteFile(filepath.Join(args[0], program.Name+".1"),
					[]byte(manual.Page(program, api.Version)), 0o644); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: `print what completes the commands in bash or zsh: eval "$(scoria completion bash)"`,
		ArgsUsage: "SHELL",
		Action: withOperands(func(_ *cli.Context, args []string) error {
			return completion.Write(os.Stdout, args[0], Programs())
		}),
	}
}

// Programs describes scoria, and then each of LSF's commands.
func Programs() []manual.Command {
	app := newApp()
	scoria := describe(app.Name, &cli.Command{
		Usage: app.Usage, ArgsUsage: "COMMAND [options] [ARGUMENT ...]", Subcommands: app.Commands,
	})
	scoria.Options = []manual.Option{
		{Name: "--version", Help: "print the version and the store's format"}, {
			Name: "--help", Help: "print help; each command has it too",
		},
	}
	scoria.Examples = []string{"scoria up &", `eval "$(scoria env)"`, "bsub -K echo hello", "scoria doctor"}
	return append([]manual.Command{scoria}, lsf.Describe()...)
}

// ec2Program is described here because its own package would bring the AWS SDK with it.
var ec2Program = manual.Command{
	Name: "scoria-ec2", Summary: "launch pools' hosts on Amazon EC2, and run their agents",
	Usage: []string{"scoria-ec2 launch|list|terminate", "scoria-ec2 agent [-- FLAG...]"},
	Subcommands: []manual.Command{
		{
			Name: "scoria-ec2 launch", Usage: []string{"scoria-ec2 launch|list|terminate"},
			Summary: "answer a master's request, given as JSON on stdin",
		},
		{
			Name: "scoria-ec2 agent", Usage: []string{"scoria-ec2 agent [-- FLAG...]"},
			Summary: `on an instance that was so launched, run "scoria agent" ` +
				`with the master, name and token in its tags, and with those flags`,
		},
	},
	Examples: []string{"scoria-ec2 agent -- --systemd-scope --dir /scratch/scoria"},
}

// placeholder is how a flag's usage names its value.
var placeholder = regexp.MustCompile("`(.*?)`")

func describe(name string, c *cli.Command) manual.Command {
	described := manual.Command{Name: name, Summary: c.Usage}
	usage := name
	for _, flag := range c.VisibleFlags() {
		f := flag.(cli.DocGenerationFlag)
		o := manual.Option{Name: "--" + f.Names()[0], Help: strings.ReplaceAll(f.GetUsage(), "`", "")}
		if value := placeholder.FindStringSubmatch(f.GetUsage()); value != nil {
			o.Value = value[1]
		}
		if byDefault := f.GetDefaultText(); f.TakesValue() && byDefault != "" {
			o.Help += " (default: " + byDefault + ")"
		}
		described.Options = append(described.Options, o)
		usage = name + " [options]"
	}
	described.Usage = []string{strings.TrimSpace(usage + " " + c.ArgsUsage)}
	for _, below := range c.VisibleCommands() {
		described.Subcommands = append(described.Subcommands, describe(name+" "+below.Name, below))
	}
	return described
}
