package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/sys/retry"
)

func hostCommand() *cli.Command {
	return &cli.Command{Name: "host", Usage: "take hosts out of service", Subcommands: []*cli.Command{{
		Name: "drain", Usage: `close hosts, ranges or host groups to new jobs, until "badmin hopen"`,
		ArgsUsage: "HOST...", Action: withOperands(drain),
		Flags: []cli.Flag{
			dirFlag(),
			&cli.BoolFlag{Name: "wait", Usage: "return only when their jobs have ended"},
			&cli.StringFlag{Name: "comment", Aliases: []string{"C"}, Usage: "the `REASON` that bhosts -l shows"},
		},
	}, {
		Name: "reclaim", Usage: "give notice that a pool's host goes: close it, warn its jobs and order a replacement",
		ArgsUsage: "HOST", Action: withOperands(reclaim),
		Flags: []cli.Flag{
			dirFlag(), &cli.DurationFlag{
				Name: "in", Value: 2 * time.Minute,
				Usage: "terminate it after this `TIME`, or when its jobs have ended",
			},
		},
	}, {
		Name: "remove", Usage: "forget hosts that are gone for good; one that has a token may still join again",
		ArgsUsage: "HOST...", Flags: []cli.Flag{dirFlag()}, Action: withOperands(removeHosts),
	}}}
}

func removeHosts(c *cli.Context, names []string) error {
	results, err := localDaemon(c).SwitchHosts(c.Context, api.Switch{Action: api.Forget, Names: names})
	for _, result := range results {
		if result.Error != nil {
			err = errors.Join(err, result.Error)
		} else {
			fmt.Printf("Removed %s.\n", result.Name)
		}
	}
	return err
}

func drain(c *cli.Context, names []string) error {
	client := localDaemon(c)
	// Looking first means that a slip in one name closes no host.
	hosts, err := client.Hosts(c.Context, names...)
	if err != nil {
		return err
	}
	// Without a new reason, a host that is closed already keeps its record.
	comment := api.Text(cmp.Or(c.String("comment"), c.String("C")))
	request := api.Switch{Action: api.Close, Comment: comment}
	for _, h := range hosts {
		if h.Closure == nil || comment != "" {
			request.Names = append(request.Names, h.Name)
		}
	}
	if len(request.Names) > 0 {
		if _, err := client.SwitchHosts(c.Context, request); err != nil {
			return err
		}
	}
	fmt.Printf("%d host(s) closed.\n", len(hosts))
	if !c.Bool("wait") {
		return nil
	}
	if err := awaitEmpty(c.Context, client, names); err != nil {
		return err
	}
	fmt.Println("No job is left on them.")
	return nil
}

// awaitEmpty waits through any absence of the master.
func awaitEmpty(ctx context.Context, client *api.Client, names []string) error {
	var said string
	pauses := retry.Doubling(10*time.Millisecond, time.Second)
	for {
		hosts, err := client.Hosts(ctx, names...)
		if err != nil && !slices.Contains([]api.Code{api.Unavailable, api.NoDaemon}, api.CodeOf(err)) {
			return err
		}
		var slots, silent int
		for _, h := range hosts {
			if h.Closure == nil {
				return fmt.Errorf("%s has been opened again", h.Name)
			}
			slots += h.Slots.Total()
			if !h.Connected {
				silent += h.Slots.Total()
			}
		}
		if err == nil && slots == 0 {
			return nil
		}
		news := fmt.Sprintf("Waiting for the jobs in %d slot(s).", slots)
		if err != nil {
			news = "Waiting for the master."
		} else if silent > 0 {
			news += fmt.Sprintf(` %d are on unavailable hosts; "bkill -r" frees those.`, silent)
		}
		if news != said {
			said = news
			fmt.Fprintln(os.Stderr, news)
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return errors.New("interrupted; the hosts stay closed")
		}
	}
}

func poolCommand() *cli.Command {
	return &cli.Command{Name: "pool", Usage: "see the pools of lsb.pools", Subcommands: []*cli.Command{{
		Name: "list", Usage: "show each one's capacity as hosts/slots, its cost and its last error",
		Flags: []cli.Flag{dirFlag(), jsonFlag()}, Before: noOperands, Action: listPools,
	}}}
}

func listPools(c *cli.Context) error {
	pools, err := localDaemon(c).Pools(c.Context)
	if err != nil {
		return err
	}
	return list(c, pools, "NAME QUEUE DESIRED LAUNCHING IN_SERVICE DRAINING COST/H LAST_ERROR",
		func(p api.Pool) []string {
			row := []string{p.Name, p.Queue}
			for _, capacity := range []api.Capacity{p.Desired, p.Launching, p.InService, p.Draining} {
				row = append(row, fmt.Sprintf("%d/%d", capacity.Hosts, capacity.Slots))
			}
			failure := "-"
			if p.LastError != "" {
				failure = p.LastErrorAt.Local().Format(time.Stamp) + ": " + string(p.LastError)
			}
			if p.GaveUp {
				failure += "; it has given up"
			}
			return append(row, fmt.Sprintf("%.2f", p.CostPerHour), failure)
		})
}

func reclaim(c *cli.Context, args []string) error {
	if c.Duration("in") < 0 {
		return fmt.Errorf("--in is %v; give 0s for now, or a time from now", c.Duration("in"))
	}
	host, err := localDaemon(c).Reclaim(c.Context, api.Reclaim{Host: args[0], In: c.Duration("in")})
	switch {
	case err != nil:
		return err
	case host.State == api.Terminating:
		fmt.Printf("%s is being terminated.\n", args[0])
	default:
		fmt.Printf("%s is closed, and goes by %s.\n", args[0], host.ReclaimAt.Local().Format(time.Stamp))
	}
	return nil
}
