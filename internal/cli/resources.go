package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

func resourceCommand() *cli.Command {
	change := func(action api.ChangeAction, operands, usage string, flags ...cli.Flag) *cli.Command {
		return &cli.Command{
			Name: string(action), Usage: usage, ArgsUsage: operands, Flags: append(flags, dirFlag()),
			Action: withOperands(func(c *cli.Context, args []string) error { return changeResource(c, action, args) }),
		}
	}
	return &cli.Command{Name: "resource",
		Usage: `keep counted things such as licences, which jobs reserve with -R "rusage[NAME=1]"`,
		Subcommands: []*cli.Command{
			change(api.Create, "NAME TOTAL", "make a resource that all hosts and queues share",
				&cli.BoolFlag{Name: "non-replenishable", Usage: "what a job takes does not come back"},
				&cli.StringFlag{
					Name:  "reset-at",
					Usage: "make all of it available again each day at `HH:MM`, in the master's time zone",
				},
				&cli.StringFlag{Name: "poll", Usage: "a `COMMAND` that prints how many are free at the licence server"},
				&cli.DurationFlag{Name: "poll-every", Usage: "the `TIME` between polls", DefaultText: "10s"},
			),
			change(api.Set, "NAME TOTAL", "give it a new total; no running job is disturbed"),
			change(api.Add, "NAME AMOUNT", "add to its total, or with a negative amount take from it"),
			change(api.Delete, "NAME", "delete one that no unfinished job asks for"),
			{
				Name: "list", Usage: "show all, with the pools of the ResourceMap", ArgsUsage: "[NAME...]",
				Flags: []cli.Flag{dirFlag(), jsonFlag()}, Action: withOperands(listResources),
			},
			{
				Name: "jobs", Usage: "show who holds it and who waits, in every queue", ArgsUsage: "NAME",
				Flags: []cli.Flag{dirFlag(), jsonFlag()}, Action: withOperands(listHolders),
			},
		}}
}

func changeResource(c *cli.Context, action api.ChangeAction, args []string) error {
	change := api.ResourceChange{Action: action, Name: args[0], ResourceOptions: api.ResourceOptions{
		NonReplenishable: c.Bool("non-replenishable"), ResetAt: c.String("reset-at"), Poll: api.Text(c.String("poll")),
		PollEvery: c.Duration("poll-every"),
	}}
	if len(args) > 1 {
		var err error
		change.Amount, err = strconv.ParseFloat(args[1], 64)
		if err != nil || math.IsNaN(change.Amount) || math.IsInf(change.Amount, 0) {
			return usageError(c, fmt.Errorf("%q is not a number", args[1]), false)
		}
	}
	switch r, err := localDaemon(c).ChangeResource(c.Context, change); {
	case err != nil:
		return err
	case r == nil:
		fmt.Printf("Deleted %s.\n", change.Name)
	default:
		fmt.Printf("%s: total %s, in use %s, available %s.\n", r.Name, number(r.Total), number(r.InUse),
			number(r.Available))
	}
	return nil
}

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func listResources(c *cli.Context, names []string) error {
	resources, err := localDaemon(c).Resources(c.Context, names...)
	if err != nil {
		return err
	}
	return list(c, resources, "NAME TOTAL IN_USE AVAILABLE WAITING NOTES", func(r api.Resource) []string {
		return []string{
			r.Name, number(r.Total), number(r.InUse), number(r.Available), strconv.Itoa(r.Waiting),
			strings.Join(notesOn(r), "; "),
		}
	})
}

func notesOn(r api.Resource) (notes []string) {
	if r.Configured {
		notes = append(notes, "configured for "+r.Hosts)
	}
	if r.NonReplenishable {
		notes = append(notes, "non-replenishable")
	}
	if r.ResetAt != "" {
		notes = append(notes, "reset at "+r.ResetAt)
	}
	if r.PollEvery != 0 {
		notes = append(notes, "polled every "+r.PollEvery.String())
	}
	if r.Failure != "" {
		notes = append(notes, string(r.Failure))
	}
	return notes
}

// holder is a job, or elements of an array, that hold a resource or wait for it.
type holder struct {
	Job   api.JobRef `json:"job"`
	User  string     `json:"user"`
	Queue string     `json:"queue"`
	State api.State  `json:"state"`
	Holds float64    `json:"holds"`
	Host  string     `json:"host,omitempty"`
}

func listHolders(c *cli.Context, args []string) error {
	holders := []holder{}
	err := localDaemon(c).Jobs(c.Context, api.JobQuery{
		JobFilter: api.JobFilter{User: api.AllUsers}, Resource: args[0],
	}, func(e api.Entry) error {
		j := e.Job
		h := holder{
			Job: api.JobRef{ID: j.ID}, User: j.User, Queue: j.Queue, State: j.State, Holds: j.Run.Reserved[args[0]],
			Host: j.Run.Host,
		}
		// A long array comes in several entries.
		if last := len(holders) - 1; last >= 0 && h.Host == "" && holders[last].Job.ID == j.ID &&
			holders[last].State == j.State {
			h = holders[last]
			holders = holders[:last]
		}
		for _, index := range j.Indices {
			h.Job.Elements = h.Job.Elements.Append(index)
		}
		holders = append(holders, h)
		return nil
	})
	if err != nil {
		return err
	}
	return list(c, holders, "JOB USER QUEUE STAT HOLDS HOST", func(h holder) []string {
		return []string{h.Job.String(), h.User, h.Queue, string(h.State), number(h.Holds), h.Host}
	})
}

// list prints a table, or JSON if that was asked for.
func list[T any](c *cli.Context, items []T, titles string, row func(T) []string) error {
	if c.Bool("json") {
		return writeJSON(os.Stdout, append([]T{}, items...)) // never null
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(titles, " ", "\t"))
	for _, item := range items {
		cells := row(item)
		for i := range cells {
			cells[i] = cmp.Or(text.Printable(cells[i]), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func writeJSON(w io.Writer, value any) error {
	document, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", text.EscapeJSON(document))
	}
	return err
}

func labelCommand() *cli.Command {
	change := func(name string, action api.ChangeAction, operands, usage string, flags ...cli.Flag) *cli.Command {
		return &cli.Command{
			Name: name, Usage: usage, ArgsUsage: operands, Flags: append(flags, dirFlag()),
			Action: withOperands(func(c *cli.Context, args []string) error { return changeLabel(c, action, args) }),
		}
	}
	return &cli.Command{Name: "label", Usage: "mark hosts, for jobs to ask for with -R NAME",
		Subcommands: []*cli.Command{
			change("add", api.Create, "NAME", "make a label", &cli.BoolFlag{
				Name: "exclusive", Usage: "its hosts take only the jobs that ask for it",
			}),
			change("set", api.Set, "NAME HOST...", "give it to hosts, ranges or host groups"),
			change("unset", api.Unset, "NAME HOST...", "take it from them; their running jobs go on"),
			change("remove", api.Delete, "NAME", "remove one that no unfinished job asks for"),
			{
				Name: "list", Usage: "show all, and their hosts", Flags: []cli.Flag{dirFlag(), jsonFlag()},
				Before: noOperands, Action: listLabels,
			},
		}}
}

func changeLabel(c *cli.Context, action api.ChangeAction, args []string) error {
	change := api.LabelChange{Action: action, Name: args[0], Exclusive: c.Bool("exclusive"), Hosts: args[1:]}
	switch label, err := localDaemon(c).ChangeLabel(c.Context, change); {
	case err != nil:
		return err
	case label == nil:
		fmt.Printf("Removed %s.\n", change.Name)
	default:
		fmt.Printf("%s is on %d host(s).\n", label.Name, len(label.Hosts))
	}
	return nil
}

func listLabels(c *cli.Context) error {
	labels, err := localDaemon(c).Labels(c.Context)
	if err != nil {
		return err
	}
	return list(c, labels, "NAME EXCLUSIVE HOSTS", func(l api.Label) []string {
		return []string{l.Name, strconv.FormatBool(l.Exclusive), strings.Join(l.Hosts, " ")}
	})
}
