package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func groupLimitOption(change *api.JobGroupChange) option.Option {
	return option.Option{
		Name: "L", Value: "JOBS", Help: "so many jobs and elements in and below it may have started at a time",
		Set: func(value string) error {
			limit, err := strconv.ParseUint(value, 10, 31)
			if err != nil {
				return fmt.Errorf("%s: The limit must be a whole number", value)
			}
			change.Limit = new(int(limit))
			return nil
		},
	}
}

func bgadd(c *invocation) error {
	change := api.JobGroupChange{Action: api.Create}
	operands, err := c.parse(option.Table{groupLimitOption(&change)})
	if err != nil {
		return err
	}
	return c.changeGroup(change, operands, "Job group <%s> was added.")
}

func bgmod(c *invocation) error {
	change := api.JobGroupChange{Action: api.Set}
	var lifted bool
	operands, err := c.parse(option.Table{groupLimitOption(&change), option.Flag("Ln", "no limit", &lifted)})
	if err != nil {
		return err
	} else if lifted == (change.Limit != nil) {
		return fmt.Errorf("One of -L and -Ln must be specified.\nUsage: %s", c.usage)
	}
	return c.changeGroup(change, operands, "Job group %s is modified.")
}

func bgdel(c *invocation) error {
	change := api.JobGroupChange{Action: api.Delete}
	operands, err := c.parse(option.Table{
		option.Flag("c", "only the groups at and below it that have no jobs", &change.OnlyEmpty),
		option.Text("u", "USER", "with 0, the empty groups of this user, or of all", &change.Owner),
	})
	if err != nil {
		return err
	}
	if slices.Equal(operands, []string{"0"}) || len(operands) == 0 && change.Owner != "" {
		operands = []string{"/"}
		change.OnlyEmpty = true
	} else {
		change.Owner = "" // as in LSF, a name overrides it
	}
	return c.changeGroup(change, operands, "Job group %s is deleted.")
}

func (c *invocation) changeGroup(change api.JobGroupChange, operands []string, done string) error {
	if len(operands) != 1 {
		return fmt.Errorf("One job group must be specified.\nUsage: %s", c.usage)
	}
	change.Path = api.Text(operands[0])
	paths, err := c.client.ChangeJobGroup(c, change)
	if err == nil && len(paths) == 0 {
		return errors.New("No empty job group found")
	}
	for _, path := range paths {
		c.printf(done, text.Printable(string(path)))
	}
	return err
}

func bjgroup(c *invocation) error {
	var bySlots, byHierarchy bool
	names, err := c.parseListing(option.Table{
		option.Flag("N", "count slots, not jobs", &bySlots),
		option.Flag("s", "each group right after the one that holds it; a final slash leaves out those below",
			&byHierarchy),
	})
	if err != nil {
		return err
	}
	groups, err := c.client.JobGroups(c, names...)
	if len(names) == 1 && len(names[0]) > 1 && strings.HasSuffix(names[0], "/") {
		groups = groups[:min(1, len(groups))]
	}
	if err != nil || c.asJSON {
		return printJSON(c, groups, err)
	} else if len(groups) == 0 {
		c.warnf("No job group found")
		return nil
	}
	if !byHierarchy {
		depth := func(g api.JobGroup) int { return strings.Count(string(g.Path), "/") }
		slices.SortStableFunc(groups, func(a, b api.JobGroup) int { return cmp.Compare(depth(a), depth(b)) })
	}
	const row = "%-18s %6v %6v %6v %6v %6v %6v  %-5s %8s  %s"
	total := "NJOBS"
	if bySlots {
		total = "NSLOTS"
	}
	c.printf(row, "GROUP_NAME", total, "PEND", "RUN", "SSUSP", "USUSP", "FINISH", "SLA", "JLIMIT", "OWNER")
	for _, g := range groups {
		n := g.Jobs
		if bySlots {
			n = g.Slots
		}
		waiting := n[api.Pending] + n[api.Held]
		running := n[api.Running] + n[api.Unknown]
		finished := n[api.Done] + n[api.Exited]
		c.printf(row, text.Printable(string(g.Path)), waiting+running+n[api.Paused]+n[api.Suspended]+finished, waiting,
			running, n[api.Paused], n[api.Suspended], finished, "()", groupLimit(g), text.Printable(g.Owner))
	}
	return nil
}

func groupLimit(g api.JobGroup) string {
	started := g.Jobs[api.Running] + g.Jobs[api.Unknown] + g.Jobs[api.Paused] + g.Jobs[api.Suspended]
	if g.Limit == nil {
		return fmt.Sprint(started, "/-")
	}
	return fmt.Sprint(started, "/", *g.Limit)
}
