package submit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// Change is what bmod's options have said.
type Change struct {
	job        Job
	fields     []api.Field
	arrayLimit string
	command    api.Text
}

// SwitchTo returns the change that bswitch makes.
func SwitchTo(queue string) (*Change, error) {
	c := new(Change)
	return c, c.set(setting{"q", queue})
}

// Options returns bmod's table, which is made from bsub's.
func (c *Change) Options() (table option.Table) {
	for _, o := range c.job.Options() {
		r := rowOf(o.Name)
		if r.idle {
			o.Set = func(text string) error { return c.job.reset(nil, setting{o.Name, text}) }
			table = append(table, o, option.Option{Name: o.Name + "n", Set: o.Set, Idle: true})
			continue
		}
		if r.field == "" {
			table = append(table, option.Option{Name: o.Name, Instead: cmp.Or(o.Instead, insteadOfChanging(o.Name))})
			continue
		}
		o.Set = func(text string) error { return c.set(setting{o.Name, text}) }
		o.Help = cmp.Or(r.changeHelp, r.help)
		table = append(table, o)
		if !r.noReset {
			unset := func(string) error { return c.unset(r.field) }
			table = append(table, option.Option{Name: o.Name + "n", Set: unset})
		}
	}
	table = append(table, refuse(refusedChanges...)...)
	return append(table, option.Option{
		Name: "Z", Value: `"COMMAND"`, Help: "run this in place of its command or script",
		Set: func(command string) error {
			c.command = api.Text(command)
			c.include("command")
			return nil
		},
	})
}

func (c *Change) set(s setting) error {
	if s.name == "J" && strings.HasPrefix(s.value, "%") {
		c.arrayLimit = s.value
		c.include("array")
		return nil
	}
	c.include(rowOf(s.name).field)
	return c.job.reset(nil, s)
}

// unset also undoes what the command line has said of the field so far.
func (c *Change) unset(field api.Field) error {
	c.include(field)
	return c.job.reset(slices.DeleteFunc(slices.Clone(c.job.given), func(s setting) bool {
		return rowOf(s.name).field != field
	}))
}

func (c *Change) include(field api.Field) {
	if !slices.Contains(c.fields, field) {
		c.fields = append(c.fields, field)
	}
}

func (c *Change) changes(option string) bool { return slices.Contains(c.fields, rowOf(option).field) }

// Request returns the change, of no job yet.
func (c *Change) Request() api.JobChange {
	change := api.JobChange{Fields: c.fields, To: c.job.JobRequest}
	change.To.Array = cmp.Or(change.To.Array, c.arrayLimit)
	change.To.Command = c.command
	return change
}

// IsIdle reports whether it has options, but none with an effect.
func (c *Change) IsIdle() bool { return len(c.fields) == 0 && len(c.job.given) > 0 }

// Warnings are for the user's eyes.
func (c *Change) Warnings() []string { return c.job.Warnings }

// RunEsubsOnChange returns a change as the esubs leave it for one job. Without -a, those of the job's own run again.
func (s Site) RunEsubsOnChange(c *Change, of *api.Job) (*Change, error) {
	own := jobChange{Change: new(*c), of: of, esubs: of.Esubs}
	own.fields = slices.Clone(c.fields)
	own.job.given = slices.Clone(c.job.given)
	own.job.Warnings = slices.Clone(c.job.Warnings)
	if c.changes("a") {
		own.esubs = c.job.Esubs
	}
	return own.Change, s.runEsubs(own, own.esubs)
}

// jobChange is a change to one job, as esubs see it.
type jobChange struct {
	*Change
	of    *api.Job
	esubs api.Text
}

// parameters has only what is to change, as in LSF.
func (c jobChange) parameters(site Site) map[string]string {
	values := c.job.parameters(site)
	for _, r := range allRows() {
		if name := r.esub.name; name != "" && c.changes(r.name) && values[name] == "" {
			values[name] = resetValue
		}
	}
	if c.arrayLimit != "" && !c.changes("J") {
		values[rowOf("J").esub.name] = c.arrayLimit
	}
	if c.command != "" {
		values[commandLine] = string(c.command)
	}
	if c.esubs != "" {
		values[additional] = string(c.esubs)
	}
	values[modifying] = "Y"
	values[jobID] = fmt.Sprint(c.of.ID)
	return values
}

// modify passes over what only bsub can set, or an esub that is written for bsub alone would refuse every change.
func (c jobChange) modify(a assignment) error {
	name := a.parameter()
	options := optionsNamed(name)
	switch {
	case name == commandLine || len(options) > 0 && rowOf(options[0].name).field == "":
		c.warnf("What esub makes of %s is left out, since only bsub can set that.", a.name)
		return nil
	case len(options) > 0 && options[0].name == "R" && !c.changes("R"):
		return c.amendRequirement(a)
	case name == rowOf("J").esub.name && strings.HasPrefix(a.value, "%"):
		return c.set(setting{"J", a.value})
	case len(options) > 0 && name != additional:
		c.include(rowOf(options[0].name).field)
	}
	return c.job.modify(a)
}

// amendRequirement keeps what the esub does not speak of in the job's -R, which it has not been shown.
func (c jobChange) amendRequirement(a assignment) error {
	if err := c.job.modify(a); err != nil {
		return err
	}
	var had []setting
	for _, requirement := range c.of.Resources {
		had = append(had, setting{"R", string(requirement)})
	}
	c.include(rowOf("R").field)
	c.job.given = append(overridden(had, c.job.given), c.job.given...)
	return c.job.reset(nil)
}

// setVariable does nothing: as in LSF, a job's environment is settled when it is submitted.
func (jobChange) setVariable(assignment) {}

func (c jobChange) warnf(format string, args ...any) { c.job.warnf(format, args...) }
