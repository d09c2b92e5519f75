package lsf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func lsinfo(c *invocation) error {
	var resources, types, models bool
	names, err := c.parseListing(option.Table{
		option.Flag("r", "only resources", &resources), option.Flag("t", "only host types", &types),
		option.Flag("m", "only host models", &models),
		alwaysWide(),
	})
	if err != nil {
		return err
	}
	declarations, err := c.client.Declarations(c, names...)
	if err != nil || c.asJSON {
		return printJSON(c, declarations, err)
	}
	all := !resources && !types && !models && len(names) == 0
	if all || resources || len(names) > 0 {
		c.printDeclarations(declarations)
	}
	hosts, err := c.client.Hosts(c)
	distinct := func(title, format string, of func(api.Host) string) {
		var values []string
		for _, h := range hosts {
			values = append(values, text.Printable(of(h)))
		}
		if all {
			title = "\n" + title
		}
		c.printf("%s", title)
		for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
			c.printf(format, value)
		}
	}
	if all || types {
		distinct("TYPE_NAME", "%s", func(h api.Host) string { return h.Type })
	}
	if all || models {
		distinct("MODEL_NAME      CPU_FACTOR", "%-15s       1.00", func(h api.Host) string { return h.Model })
	}
	return err
}

func (c *invocation) printDeclarations(declarations []api.Declaration) {
	c.printf("RESOURCE_NAME   TYPE   ORDER  DESCRIPTION")
	for _, d := range declarations {
		order := "N/A"
		if d.Increasing {
			order = "Inc"
		} else if d.Kind == "numeric" {
			order = "Dec"
		}
		c.printf("%-13s %7s %5s   %s", d.Name, strings.ToUpper(d.Kind[:1])+d.Kind[1:], order,
			cmp.Or(text.Printable(d.Description), "-"))
	}
}

func lsclusters(c *invocation) error {
	names, err := c.parseListing(option.Table{alwaysWide()})
	if err != nil {
		return err
	}
	cluster, err := c.client.Cluster(c)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name != cluster.Name {
			return fmt.Errorf("%s: Bad cluster name; the only one is %s", name, cluster.Name)
		}
	}
	if c.asJSON {
		return printJSON(c, []api.Cluster{cluster}, nil)
	}
	hosts, err := c.client.Hosts(c)
	if err != nil {
		return err
	}
	const format = "%-14s %-8s %-25s %-8s %6v %8v"
	c.printf(format, "CLUSTER_NAME", "STATUS", "MASTER_HOST", "ADMIN", "HOSTS", "SERVERS")
	c.printf(format, cluster.Name, "ok", cluster.Master, cmp.Or(append(cluster.Admins, "root")...), len(hosts),
		len(slices.DeleteFunc(slices.Clone(hosts), func(h api.Host) bool { return h.MaxSlots == 0 })))
	return nil
}

func bmgroup(c *invocation) error {
	var recursive bool
	names, err := c.parseListing(option.Table{
		option.Flag("r", "list the hosts that have joined, of groups within groups too", &recursive),
		alwaysWide(),
	})
	if err != nil {
		return err
	}
	groups, err := c.client.HostGroups(c, names...)
	if err != nil || c.asJSON {
		return printJSON(c, groups, err)
	} else if len(groups) == 0 {
		c.warnf("No host group is defined")
		return nil
	}
	c.printf("GROUP_NAME    HOSTS")
	for _, g := range groups {
		if recursive {
			g.Members = g.Hosts
		}
		c.printf("%-12s %s", g.Name, cmp.Or(strings.Join(g.Members, " "), "-"))
	}
	return nil
}

func lsid(c *invocation) error {
	if _, err := c.parseListing(nil); err != nil {
		return err
	}
	// Scripts ask it whether the cluster is up, and want to know soon.
	ctx, cancel := context.WithTimeout(c, 10*time.Second)
	defer cancel()
	cluster, err := c.client.Cluster(ctx)
	if ctx.Err() != nil {
		return errors.New("The master does not answer; it may be recovering, or frozen")
	}
	if err != nil || c.asJSON {
		return printJSON(c, []api.Cluster{cluster}, err)
	}
	c.printf("%s\n\nMy cluster name is %s\nMy master name is %s", banner, cluster.Name, cluster.Master)
	return nil
}
