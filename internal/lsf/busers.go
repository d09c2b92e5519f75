package lsf

import (
	"strings"

	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func busers(c *invocation) error {
	var wide bool
	custom := userFormat()
	names, err := c.parseListing(append(custom.options(), option.Flag("w", "cut nothing short", &wide)), "alloc")
	if err != nil {
		return err
	}
	users, err := c.client.Users(c, names...)
	if err != nil {
		return err
	}
	printed, err := custom.print(c, users, wide, false)
	if printed {
		return err
	}
	const format = "%-17s %6s %6s %6v %6v %6v %6v %6v %6v"
	if !custom.noHeader {
		c.printf(format, "USER/GROUP", "JL/P", "MAX", "NJOBS", "PEND", "RUN", "SSUSP", "USUSP", "RSV")
	}
	for _, u := range users {
		s := u.Slots
		c.printf(format, fit(text.Printable(u.Name), 17, wide), slotLimit(u.SlotLimits, "JL/P"),
			slotLimit(u.SlotLimits, "MAX_JOBS"),
			s.Total(), s.Pending, s.Running, s.Paused, s.Suspended, s.Reserved)
	}
	return nil
}

func bugroup(c *invocation) error {
	var recursive, long bool
	names, err := c.parseListing(option.Table{
		option.Flag("r", "list the users of groups within groups", &recursive),
		option.Flag("l", "also the shares within each group", &long),
		alwaysWide(),
	}, "")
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
