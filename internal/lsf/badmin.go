package lsf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

type adminCommand struct {
	name, operands, help string
	run                  func(*invocation) error
}

func (cmd adminCommand) usage() string {
	return strings.TrimSpace("badmin " + cmd.name + " [options] " + cmd.operands)
}

var adminCommands = []adminCommand{
	{"ckconfig", "", "check the configuration files", ckconfig},
	{"reconfig", "", "check them and put them in force; no job is disturbed", reconfig},
	{"mbdrestart", "", "as reconfig, which is all that a change to the files needs", mbdrestart},
	{"showconf", "mbd | sbd", "show the settings of lsf.conf that are in effect", showconf("mbd", "sbd")},
	{"qopen", "[QUEUE ... | all]", "let queues take jobs", switchQueues(api.Open, "opened")},
	{"qclose", "[QUEUE ... | all]", "keep queues from taking jobs", switchQueues(api.Close, "closed")},
	{"qact", "[QUEUE ... | all]", "let queues start jobs", switchQueues(api.Activate, "activated")},
	{"qinact", "[QUEUE ... | all]", "keep queues from starting jobs", switchQueues(api.Inactivate, "inactivated")},
	{"hopen", "[HOST ... | all]", "let hosts, ranges or host groups take jobs", switchHosts(api.Open, "Open")},
	{"hclose", "[HOST ... | all]", "keep new jobs off them", switchHosts(api.Close, "Close")},
}

func badmin(c *invocation) error {
	c.usage += "\n"
	for _, cmd := range adminCommands {
		c.usage += fmt.Sprintf("\n  %-10s %-18s %s", cmd.name, cmd.operands, cmd.help)
	}
	if len(c.args) > 0 && c.args[0] == "help" {
		c.args = []string{"-h"}
	}
	uses, rest, err := c.withHelp(nil).Scan(c.args)
	if err = errors.Join(err, option.Apply(uses)); err != nil {
		return err
	}
	if len(rest) == 0 {
		return fmt.Errorf("Usage: %s", c.usage)
	}
	i := slices.IndexFunc(adminCommands, func(cmd adminCommand) bool { return cmd.name == rest[0] })
	if i < 0 {
		return fmt.Errorf("Invalid command <%s>\n\nUsage: %s", rest[0], c.usage)
	}
	cmd := adminCommands[i]
	c.args = rest[1:]
	c.subcommand = cmd.name
	c.usage = cmd.usage()
	return cmd.run(c)
}

func ckconfig(c *invocation) error {
	verbose := option.Flag("v", "show every message, as is always done", new(bool))
	report, err := c.loadConfig(c.client.CheckConfig, verbose)
	if err != nil {
		return err
	}
	report.Repeated = nil
	return c.printConfigReport(report, "")
}

func reconfig(c *invocation) error { return c.reconfigure() }

// mbdrestart restarts nothing. LSF needs that for the changes that its reconfig cannot make, and here there are none.
func mbdrestart(c *invocation) error {
	ignoreComment := func(string) error {
		c.notef("-C is accepted, but the comment is not kept.")
		return nil
	}
	return c.reconfigure(
		option.Flag("p", "keep serving meanwhile, as is always done", new(bool)),
		option.Flag("s", "the same as without it", new(bool)),
		option.Option{Name: "C", Value: "COMMENT", Idle: true, Set: ignoreComment},
	)
}

func (c *invocation) reconfigure(more ...option.Option) error {
	var all bool
	verbose := option.Flag("v", "show the old warnings too", &all)
	report, err := c.loadConfig(c.client.Reconfigure, append(more, verbose)...)
	if err != nil {
		return err
	}
	if all {
		report.Repeated = nil
	}
	if err := c.printConfigReport(report, " The running configuration stays in force."); err != nil {
		return err
	}
	c.printf("Reconfiguration initiated")
	return nil
}

type configLoader func(context.Context) (api.ConfigReport, error)

func (c *invocation) loadConfig(load configLoader, own ...option.Option) (api.ConfigReport, error) {
	extra, err := c.parse(append(own, option.Flag("f", "ask no questions, as is always done", new(bool))))
	if err != nil {
		return api.ConfigReport{}, err
	}
	if len(extra) > 0 {
		const advice = `This command takes no names; to check another folder, use "scoria check"`
		return api.ConfigReport{}, fmt.Errorf("%s: %s", extra[0], advice)
	}
	return load(c)
}

// printConfigReport only counts the repeated warnings, among which a new one would be missed.
func (c *invocation) printConfigReport(report api.ConfigReport, consequence string) error {
	repeated := map[string]bool{}
	for _, problem := range report.Repeated {
		repeated[problem] = true
	}
	lines := slices.DeleteFunc(slices.Clone(report.Problems), func(problem string) bool { return repeated[problem] })
	if old := len(report.Repeated); old > 0 {
		lines = append(lines, fmt.Sprintf(`%d warning(s) are as before; "badmin ckconfig" shows them.`, old))
	}
	c.warnf("\nChecking configuration files ...\n")
	if len(lines) > 0 {
		c.warnf("%s\n", strings.Join(lines, "\n"))
	}
	switch {
	case !report.Valid:
		return errors.New("There are fatal errors." + consequence)
	case len(report.Problems) > 0:
		c.printf("No fatal errors found.\n")
	default:
		c.printf("No errors found.\n")
	}
	return nil
}

func switchQueues(action api.SwitchAction, participle string) func(*invocation) error {
	return func(c *invocation) error {
		request := api.Switch{Action: action}
		comment := option.Text("C", "COMMENT", "say why; bqueues -l shows it until the next change", &request.Comment)
		names, err := c.parse(option.Table{comment})
		if err != nil {
			return err
		}
		request.Names = splitOperands(names)
		results, err := c.client.SwitchQueues(c, request)
		return c.reportSwitches(results, err, func(name string) { c.printf("Queue <%s> is %s", name, participle) })
	}
}

func switchHosts(action api.SwitchAction, verb string) func(*invocation) error {
	return func(c *invocation) error {
		request := api.Switch{Action: action}
		comment := option.Text("C", "COMMENT", "say why; bhosts -l shows it while a host is closed", &request.Comment)
		names, err := c.parse(option.Table{comment})
		if err != nil {
			return err
		}
		request.Names = splitOperands(names)
		results, err := c.client.SwitchHosts(c, request)
		return c.reportSwitches(results, err, func(name string) { c.warnf("%s <%s> ...... done", verb, name) })
	}
}

func (c *invocation) reportSwitches(results []api.SwitchResult, err error, done func(name string)) error {
	for _, result := range results {
		if result.Error != nil {
			c.warnf("%s", result.Error.Message)
			err = status(failure)
		} else {
			done(result.Name)
		}
	}
	return err
}
