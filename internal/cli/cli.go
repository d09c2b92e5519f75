// Package cli is the scoria command. It owns the flags and the output of the daemons and of the
// administrators' subcommands, and leaves their work to other packages.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/agent/supervisor"
	"github.com/scoria-sched/scoria/internal/sys/presence"
	"github.com/scoria-sched/scoria/internal/sys/statedir"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/storage"
)

// errReported ends the command with a failure that it has already explained.
var errReported = errors.New("failed")

// Main runs the command and returns its exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := newApp().RunContext(ctx, args); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "scoria:", text.PrintableLines(err.Error()))
		}
		if errors.Is(err, supervisor.ErrNoRoom) {
			return supervisor.NoRoomStatus
		}
		return 1
	}
	return 0
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "scoria",
		Usage:   "a batch scheduler that takes the place of LSF",
		Version: fmt.Sprintf("%s (store format %d)", api.Version, storage.Format),
		Commands: []*cli.Command{
			upCommand(), masterCommand(), agentCommand(), supervisorCommand(), appenderCommand(),
			tokenCommand(), membersCommand(), hostCommand(), poolCommand(), resourceCommand(), labelCommand(),
			dashboardCommand(), reportCommand(), simCommand(), backupCommand(), restoreCommand(), checkCommand(),
			importCommand(), exportCommand(), doctorCommand(),
			envCommand(), linkCommand(), completionCommand(), manCommand(), benchCommand(),
		},
		Action:         requireSubcommand,
		OnUsageError:   usageError,
		ExitErrHandler: func(*cli.Context, error) {}, // the exit status is ours to give
	}
	handleUsageErrors(app.Commands)
	return app
}

func handleUsageErrors(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = usageError
		if command.Action == nil {
			command.Action = requireSubcommand
		}
		handleUsageErrors(command.Subcommands)
	}
}

func usageError(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%w; see \"%s --help\"", err, c.Command.HelpName)
}

func requireSubcommand(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(c, fmt.Errorf("there is no command %q", c.Args().First()), false)
	}
	return cli.ShowSubcommandHelp(c)
}

// operands returns as many arguments as there are names, or more if the last has dots, or fewer if it is in
// brackets. It sets the flags that follow them, which the library would take for arguments.
func operands(c *cli.Context, names ...string) ([]string, error) {
	var found []string
	for rest := c.Args().Slice(); len(rest) > 0; rest = rest[1:] {
		_, notNumber := strconv.ParseFloat(rest[0], 64)
		if !strings.HasPrefix(rest[0], "-") || rest[0] == "-" || notNumber == nil {
			found = append(found, rest[0])
			continue
		}
		flag, value, joined := strings.Cut(strings.TrimLeft(rest[0], "-"), "=")
		if _, isSwitch := c.Value(flag).(bool); isSwitch && !joined {
			value = "true"
		} else if !joined && len(rest) < 2 {
			return nil, usageError(c, fmt.Errorf("%s needs a value", rest[0]), false)
		} else if !joined {
			rest = rest[1:]
			value = rest[0]
		}
		if err := c.Set(flag, value); err != nil {
			return nil, usageError(c, err, false)
		}
	}
	if variadic := len(names) > 0 && strings.Contains(names[len(names)-1], "..."); len(found) > len(names) &&
		!variadic {
		return nil, usageError(c, fmt.Errorf("unexpected argument %q", found[len(names)]), false)
	} else if len(found) < len(names) && names[len(found)][0] != '[' {
		return nil, usageError(c, fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(found)], "...")), false)
	}
	for i, name := range names[:min(len(names), len(found))] {
		// An unset variable in a script must not come to mean the current folder.
		if found[i] == "" && (name == "FOLDER" || name == "FILE") {
			return nil, usageError(c, fmt.Errorf("the name of the %s is empty", name), false)
		}
	}
	return found, nil
}

// withOperands gives an action the operands that its command's ArgsUsage names.
func withOperands(action func(c *cli.Context, args []string) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		args, err := operands(c, strings.Fields(c.Command.ArgsUsage)...)
		if err != nil {
			return err
		}
		return action(c, args)
	}
}

// noOperands is the Before of a command that takes only flags.
func noOperands(c *cli.Context) error {
	_, err := operands(c)
	return err
}

func newLog() *slog.Logger { return slog.New(slog.NewTextHandler(os.Stderr, nil)) }

// searchDirs returns where to look for a running daemon.
func searchDirs(c *cli.Context) []string {
	if dir := c.String("dir"); dir != "" {
		return []string{dir}
	}
	return api.SearchDirs()
}

func localDaemon(c *cli.Context) *api.Client { return api.Local(searchDirs(c)...) }

// daemonDir returns the folder of the daemon that commands reach or, with none, that in which one would start.
func daemonDir(c *cli.Context) (statedir.Dir, error) {
	dirs := searchDirs(c)
	for len(dirs) > 1 && len(presence.Daemons(c.Context, dirs[0])) == 0 {
		dirs = dirs[1:]
	}
	dir, err := filepath.Abs(dirs[0])
	return statedir.Dir(dir), err
}
