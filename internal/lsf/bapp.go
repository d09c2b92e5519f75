package lsf

import (
	"cmp"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

func bapp(c *invocation) error {
	var long bool
	f := format[api.Application]{fields: applicationFields()}
	names, err := c.parseListing(option.Table{option.Flag("l", "all about each profile", &long), alwaysWide()})
	if err != nil {
		return err
	}
	applications, err := c.client.Applications(c, names...)
	switch {
	case err != nil:
		return err
	case len(applications) == 0 && !c.asJSON:
		c.warnf("No application profiles found")
		return nil
	case long:
		return f.printLong(c, applications, c.printApplication)
	}
	return f.print(c, applications, nil, f.fields.Layout("APP_NAME:20 NJOBS:-8 PEND:-8 RUN:-8 SUSP:-8"))
}

func applicationFields() tabular.Fields[api.Application] {
	type application = api.Application
	return append(startedFields(func(a application) api.Slots { return a.Slots }),
		tabular.Text("app_name", 20, func(a application) string { return a.Name }),
		countField("njobs", func(a application) int { return a.Slots.Total() }),
		countField("pend", func(a application) int { return a.Slots.Pending }),
		countField("susp", func(a application) int { return a.Slots.Suspended + a.Slots.Paused }),
	)
}

func (c *invocation) printApplication(a api.Application, first bool) {
	c.printRule(first)
	description := cmp.Or(text.Printable(a.Description), "No description provided.")
	if a.Default {
		description += "  This is the default application profile."
	}
	c.printf("\nAPPLICATION NAME: %s\n -- %s\n\nSTATISTICS:", a.Name, description)
	applicationFields().Layout("NJOBS:-8 PEND:-8 RUN:-8 SSUSP:-8 USUSP:-8").Print(c.out, a, true)
	c.printf("\nPARAMETERS:")
	c.printLimits(a.DefaultLimits, a.MaxLimits)
	if a.Estimate > 0 {
		c.printSetting("RUNTIME", minutes(a.Estimate), "min")
	}
	c.printSetting("RES_REQ", string(a.Requirement))
	c.printSetting("PRE_EXEC", a.PreExec)
	c.printSetting("POST_EXEC", a.PostExec)
	c.printSetting("JOB_STARTER", a.Starter)
	c.printSetting("JOB_CONTROLS", a.Controls)
	if a.Rerunnable {
		c.printSetting("RERUNNABLE", "yes")
	}
}
