package lsf

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
)

func lsload(c *invocation) error {
	var choice hostChoice
	var wide, long, perCPU, shared bool
	var indices []string
	var most int
	f := format[api.Host]{variable: "LSF_LSLOAD_FORMAT", counted: "HOSTS"}
	atColons := func(text string) []string { return splitList(strings.ReplaceAll(text, ":", " ")) }
	names, err := c.parseListing(slices.Concat(f.options(), choice.options(), option.Table{
		hostCountOption("only so many, the least busy first, as -R lists them too", &most),
		listOption("I", "INDEX[:INDEX...]", "only these load indices", atColons, &indices),
		option.Flag("w", "wider columns", &wide),
		option.Flag("l", "as -w, with the disk's traffic and what elims report", &long),
		option.Flag("E", "run queues for each CPU, as thresholds take them", &perCPU),
		option.Flag("N", "as -E, since every host's CPU factor is 1", &perCPU),
		option.Flag("s", "the values of the site's dynamic resources; name resources, not hosts", &shared),
	}))
	switch {
	case err != nil:
		return err
	case shared && (f.given != "" || choice.Requirement != ""):
		return errNotForResources
	case shared:
		return c.printResourceValues(names, true, f.noHeader)
	case long && f.given != "":
		return errLongFormat
	}
	external, err := c.externalIndices()
	if err != nil {
		return err
	}
	f.fields = loadFields(external)
	chosen, err := f.columns(c, wide || long || indices != nil)
	if err != nil {
		return err
	}
	if long {
		indices = append(strings.Fields(loadIndices), external...)
	}
	own, err := loadLayout(f.fields, indices, wide || long)
	if err != nil {
		return err
	}
	choice.Names = names
	choice.Ranked = most > 0 || choice.Requirement != ""
	hosts, err := c.chooseHosts(choice)
	if err != nil {
		return err
	}
	if most > 0 {
		hosts = hosts[:min(most, len(hosts))]
	}
	for _, h := range hosts {
		if l, e := h.Load, h.SchedulingLoad; perCPU && l != nil && e != nil {
			l.Queue15s, l.Queue1m, l.Queue15m = e.Queue15s, e.Queue1m, e.Queue15m
		}
	}
	return f.print(c, hosts, chosen, own)
}

func hostCountOption(help string, into *int) option.Option {
	return option.Option{Name: "n", Value: "HOSTS", Help: help, Set: func(text string) (err error) {
		*into, err = strconv.Atoi(text)
		if err != nil || *into <= 0 {
			return fmt.Errorf("%s: The number of hosts must be a positive integer", text)
		}
		return nil
	}}
}

// externalIndices names the resources that elims report.
func (c *invocation) externalIndices() (names []string, err error) {
	declarations, err := c.client.Declarations(c)
	for _, d := range declarations {
		if d.Dynamic && !d.Builtin {
			names = append(names, d.Name)
		}
	}
	return names, err
}

// loadLayout has the usual indices unless it is given some.
func loadLayout(fields tabular.Fields[api.Host], indices []string, wide bool) (*tabular.Columns[api.Host], error) {
	builtin := strings.Fields(loadIndices)
	if indices == nil {
		indices = strings.Fields(strings.Replace(loadIndices, " io", "", 1))
	}
	layout := "HOST_NAME:14 status:-7"
	if wide {
		layout = "HOST_NAME:22 status:-7"
	}
	for _, index := range indices {
		if _, found := fields.Find(index); !found {
			return nil, fmt.Errorf("%s: Bad load index name", index)
		}
		width := max(6, len(index))
		if i := slices.Index(builtin, index); i >= 0 {
			width = loadWidths[i]
		}
		layout += fmt.Sprintf(" %s:-%d", index, width)
	}
	columns := fields.Layout(layout)
	columns.Shown = func(h api.Host) int {
		const nameAndStatus = 2
		if h.Load == nil {
			return nameAndStatus
		}
		return nameAndStatus + len(indices)
	}
	return columns, nil
}
