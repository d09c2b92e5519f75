package cli

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/replica"
)

func membersCommand() *cli.Command {
	return &cli.Command{
		Name: "members", Usage: "list the masters: which leads, and how many entries of the log each is behind",
		Action: listMembers,
		Flags:  []cli.Flag{dirFlag(), jsonFlag()},
		Subcommands: []*cli.Command{
			{
				Name: "remove", Usage: "take the master at ADDRESS out of the cluster", ArgsUsage: "ADDRESS",
				Flags: []cli.Flag{dirFlag()}, Action: withOperands(removeMember),
			},
			{
				Name:  "recover",
				Usage: "make this master, which must be stopped, the only one: for when the majority is lost for good",
				Flags: restoreFlags(), Before: noOperands, Action: recoverMember,
			},
		},
	}
}

func listMembers(c *cli.Context) error {
	if c.Args().Present() {
		return requireSubcommand(c)
	}
	members, err := localDaemon(c).Members(c.Context)
	if err != nil {
		return err
	}
	return list(c, members, "ADDRESS ROLE LAG HOST PEER VERSION TROUBLE", func(m api.Member) []string {
		lag := strconv.FormatUint(m.Lag, 10)
		if m.Role == api.Unreachable {
			lag = ""
		}
		return []string{m.Address, string(m.Role), lag, m.Host, m.Peer, m.Version, m.Trouble}
	})
}

func removeMember(c *cli.Context, args []string) error {
	removed, err := localDaemon(c).RemoveMember(c.Context, api.MemberRef{Address: args[0]})
	if err == nil {
		fmt.Printf("Removed %s. Its folder still holds the cluster's key: delete it.\n", removed.Address)
	}
	return err
}

func recoverMember(c *cli.Context) error {
	opts, err := restoreOptions(c)
	if err != nil {
		return err
	}
	dir, err := openDir(c)
	if err != nil {
		return err
	}
	done, err := replica.Recover(dir, opts)
	if err != nil {
		return err
	}
	printRestored(done, dir)
	fmt.Println("Start this master without --join, and the others with empty folders.")
	return nil
}
