package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

// parseMessage reads what bpost and bread have in common: which job, and which of its messages.
func (c *invocation) parseMessage(m *api.Message, more option.Table) error {
	var name string
	setSlot := func(value string) (err error) {
		if m.Slot, err = strconv.Atoi(value); err != nil {
			return fmt.Errorf("%s: The message index must be a whole number", value)
		}
		return nil
	}
	operands, err := c.parse(append(more,
		option.Option{Name: "i", Value: "INDEX", Help: "which of the job's messages, from 0", Set: setSlot},
		option.Text("J", "NAME", "your newest unfinished job of that name", &name),
	))
	switch {
	case err != nil:
		return err
	case len(operands) == 1:
		return m.Job.UnmarshalText([]byte(operands[0]))
	case len(operands) > 1 || name == "":
		return fmt.Errorf("One job ID must be specified.\nUsage: %s", c.usage)
	}
	m.Job.ID, err = c.newestNamed(name)
	return err
}

func (c *invocation) newestNamed(name string) (newest api.JobID, _ error) {
	err := c.client.Jobs(c, api.JobQuery{JobFilter: api.JobFilter{Name: api.Text(name)}}, func(e api.Entry) error {
		if e.Job != nil {
			newest = max(newest, e.Job.ID)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if newest == 0 {
		return 0, errors.New("No matching job found")
	}
	return newest, nil
}

func bpost(c *invocation) error {
	var m api.Message
	description := ""
	err := c.parseMessage(&m, option.Table{option.Text("d", "TEXT", "the message", &description)})
	if err != nil {
		return err
	}
	m.Text = api.Text(cmp.Or(description, "no description"))
	result, err := c.client.Post(c, m)
	if err != nil {
		return err
	}
	return c.reportJobs([]api.JobResult{result}, func(api.JobRef) {})
}

func bread(c *invocation) error {
	var wanted api.Message
	wide := option.Flag("w", "cut nothing, as is always done", new(bool))
	if err := c.parseMessage(&wanted, option.Table{wide}); err != nil {
		return err
	}
	found, err := c.client.Message(c, wanted.Job, wanted.Slot)
	if err != nil {
		return err
	} else if len(found) == 0 {
		return fmt.Errorf("Job <%s>: No such message", wanted.Job)
	}
	const layout = "%-10s %-6s %-10s %-15s %s"
	m := found[0]
	c.printf(layout, "JOBID", "MSG_ID", "FROM", "POST_TIME", "DESCRIPTION")
	c.printf(layout, m.Job, strconv.Itoa(m.Slot), m.From, m.At.Local().Format("Jan _2 15:04"), text.Printable(m.Text))
	return nil
}
