package lsf

import (
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
)

// userRow is a user or a group, with what only a look at the jobs tells.
type userRow struct {
	api.User
	jobs jobCounts
}

type jobCounts struct{ waiting, gpus int }

func busers(c *invocation) error {
	var wide bool
	f := format[userRow]{variable: "LSB_BUSERS_FORMAT", counted: "USERS", fields: userFields()}
	names, err := c.parseListing(append(f.options(), option.Flag("w", "cut nothing short, as is always done", &wide)))
	if err != nil {
		return err
	}
	chosen, err := f.columns(c, wide)
	if err != nil {
		return err
	}
	users, err := c.client.Users(c, names...)
	if err != nil {
		return err
	}
	rows := make([]userRow, len(users))
	for i, user := range users {
		rows[i].User = user
	}
	if chosen.Has("pjobs", "ngpus", "ngpus_excl") {
		if err := c.countJobs(rows, names); err != nil {
			return err
		}
	}
	const layout = "USER/GROUP:17 JL/P:-6 MAX:-6 NJOBS:-6 PEND:-6 RUN:-6 SSUSP:-6 USUSP:-6 RSV:-6"
	return f.print(c, rows, chosen, f.fields.Layout(layout))
}

func userFields() tabular.Fields[userRow] {
	field, absent := tabular.Text[userRow], tabular.Absent[userRow]
	// Each GPU is one job's alone.
	gpus := func(u userRow) int { return u.jobs.gpus }
	none := func(userRow) int { return 0 }
	return slices.Concat(tabular.Fields[userRow]{
		field("user user/group", 17, func(u userRow) string { return u.Name }),
		field("jl/p", 6, func(u userRow) string { return slotLimit(u.SlotLimits, "JL/P") }),
		field("max", 6, func(u userRow) string { return slotLimit(u.SlotLimits, "MAX_JOBS") }),
		countField("nstart", func(u userRow) int { return u.Slots.Total() - u.Slots.Pending + u.Slots.Reserved }),
		countField("pend", func(u userRow) int { return u.Slots.Pending }),
	}, startedFields(func(u userRow) api.Slots { return u.Slots }), tabular.Fields[userRow]{
		countField("njobs", func(u userRow) int { return u.Slots.Total() }),
		countField("pjobs", func(u userRow) int { return u.jobs.waiting }),
		absent("mpend", 6),
		absent("mpjobs", 6),
		absent("priority", 8),
		countField("ngpus ngpus_alloc", gpus),
		countField("ngpus_shared ngpus_shared_alloc", none),
		countField("ngpus_excl ngpus_excl_alloc", gpus),
		countField("ngpus_shared_jexcl ngpus_shared_jexcl_alloc", none),
	})
}

// countJobs lists the jobs of the users and groups that were named, of whom the rows are.
func (c *invocation) countJobs(rows []userRow, names []string) error {
	byUser := map[string]jobCounts{}
	err := c.client.Jobs(c, api.JobQuery{JobFilter: api.JobFilter{Users: names}}, func(e api.Entry) error {
		counts := byUser[e.Job.User]
		if e.Job.Run.Host == "" {
			counts.waiting += max(1, len(e.Job.Indices))
		}
		counts.gpus += int(e.Job.Run.Reserved["ngpus"])
		byUser[e.Job.User] = counts
		return nil
	})
	if err != nil {
		return err
	}
	groups, err := c.client.Groups(c)
	byGroup := map[string]jobCounts{}
	for _, group := range groups {
		byGroup[group.Name] = sumOver(group, byUser)
	}
	for i, row := range rows {
		rows[i].jobs = byUser[row.Name]
		if row.IsGroup {
			rows[i].jobs = byGroup[row.Name]
		}
	}
	return err
}

func sumOver(group api.Group, byUser map[string]jobCounts) (sum jobCounts) {
	for user, counts := range byUser {
		if _, listed := slices.BinarySearch(group.Users, user); listed != group.AllBut {
			sum.waiting += counts.waiting
			sum.gpus += counts.gpus
		}
	}
	return sum
}

func bugroup(c *invocation) error {
	var recursive, long bool
	names, err := c.parseListing(option.Table{
		option.Flag("r", "list the users of groups within groups", &recursive),
		option.Flag("l", "also the shares within each group", &long),
		alwaysWide(),
	})
	if err != nil {
		return err
	}
	groups, err := c.client.Groups(c, names...)
	if err != nil || c.asJSON {
		return printJSON(c, groups, err)
	}
	if len(groups) == 0 {
		c.warnf("No user group is defined")
	} else if !long {
		c.printf("GROUP_NAME    USERS")
	}
	for _, g := range groups {
		members := strings.Join(g.Members, " ")
		switch {
		case g.AllBut && len(g.Users) == 0 && (recursive || members == "all"):
			members = "all users"
		case recursive && g.AllBut:
			members = "all ~" + strings.Join(g.Users, " ~")
		case recursive:
			members = strings.Join(g.Users, " ")
		}
		if long {
			c.printf("GROUP_NAME:    %s\nUSERS:         %s\nSHARES:        %s\n", g.Name, members,
				formatShares(g.Shares))
		} else {
			c.printf("%-12s %s", g.Name, members)
		}
	}
	return nil
}
