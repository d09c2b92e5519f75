package lsf

import (
	"cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

func bsla(c *invocation) error {
	names, err := c.parseListing(option.Table{
		option.Flag("N", "count jobs by their slots, which changes nothing for a guarantee", new(bool)),
	})
	if err != nil {
		return err
	}
	classes, err := c.client.ServiceClasses(c, names...)
	if err != nil || c.asJSON {
		return printJSON(c, classes, err)
	} else if len(classes) == 0 {
		c.warnf("No service class is configured.")
	}
	for i, class := range classes {
		if i > 0 {
			c.printf("")
		}
		c.printServiceClass(class)
	}
	return nil
}

func (c *invocation) printServiceClass(class api.ServiceClass) {
	setting := func(name, value string) { c.printf("%-20s %s", name+":", text.Printable(value)) }
	setting("SERVICE CLASS NAME", class.Name)
	if class.Description != "" {
		c.printf(" -- %s", text.Printable(class.Description))
	}
	setting("ACCESS CONTROL", cmp.Or(string(class.AccessControl), "-"))
	attaches := "N"
	if class.AutoAttach {
		attaches = "Y"
	}
	setting("AUTO ATTACH", attaches)
	if class.OtherGoals != "" {
		setting("GOAL", class.OtherGoals+" (not acted on)")
		return
	}
	setting("GOAL", "GUARANTEE")
	const row = "%-24s %-10s %10v %10v %10v"
	c.printf("\n"+row, "", "", "GUARANTEE", "GUARANTEE", "TOTAL")
	c.printf(row, "POOL NAME", "TYPE", "CONFIG", "USED", "USED")
	for _, g := range class.Guarantees {
		c.printf(row, g.Pool, g.Type, g.Guaranteed, g.Guaranteed-g.Unused, g.Used)
	}
}
