package lsf

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
	"github.com/scoria-sched/scoria/internal/text"
)

// hostChoice is what the options of bhosts, lshosts and lsload say of the hosts to show.
type hostChoice struct {
	api.HostQuery
	unlaunched bool
}

func (h *hostChoice) options() option.Table {
	return option.Table{
		option.Flag("a", "also the hosts that pools have not launched", &h.unlaunched),
		option.Text("R", `"REQUIREMENT"`, "only the hosts that this selects now", &h.Requirement),
	}
}

// chooseHosts leaves out a pool's hosts that have not been launched, unless they are asked for.
func (c *invocation) chooseHosts(choice hostChoice) ([]api.Host, error) {
	hosts, err := c.client.SelectHosts(c, choice.HostQuery)
	hosts = slices.DeleteFunc(hosts, func(h api.Host) bool {
		return len(choice.Names) == 0 && !choice.unlaunched && h.Pool != nil && h.Pool.State == api.NotLaunched
	})
	if err == nil && len(hosts) == 0 && choice.Requirement != "" && !c.asJSON {
		err = errors.New("No matching host found")
	}
	return hosts, err
}

func lshosts(c *invocation) error {
	var choice hostChoice
	var wide, long, shared, gpus bool
	f := format[api.Host]{variable: "LSF_LSHOSTS_FORMAT", counted: "HOSTS", fields: staticFields()}
	names, err := c.parseListing(slices.Concat(f.options(), choice.options(), option.Table{
		option.Flag("w", "wider columns", &wide),
		option.Flag("l", "all about each host", &long),
		option.Flag("s", "the values of the site's static resources; name resources, not hosts", &shared),
		option.Flag("sl", "", &shared),
		gpuOption(&gpus),
	}))
	switch {
	case err != nil:
		return err
	case shared && (f.given != "" || choice.Requirement != ""):
		return errNotForResources
	case gpus:
		choice.Names = names
		return c.printGPUs(choice, &f, "HOST_NAME:18 gpu_id:-6 gpu_model:-24 gpu_mtotal:-10")
	case shared:
		return c.printResourceValues(names, false, f.noHeader)
	}
	choice.Names = names
	chosen, err := f.columns(c, wide || long)
	if err != nil {
		return err
	}
	hosts, err := c.chooseHosts(choice)
	if err != nil {
		return err
	} else if long {
		return f.printLong(c, hosts, c.printStatic)
	}
	layout := "HOST_NAME:11 type:-7 model:-8"
	if wide {
		layout = "HOST_NAME:25 type:-10 model:-11"
	}
	layout += " cpuf:-5 ncpus:-5 maxmem:-6 maxswp:-6 server:-6 RESOURCES"
	return f.print(c, hosts, chosen, f.fields.Layout(layout))
}

func (c *invocation) printStatic(h api.Host, _ bool) {
	const layout = "type:10 model:-11 cpuf:-5 ncpus:-5 ndisks:-6 maxmem:-6 maxswp:-6 maxtmp:-6 rexpri:-6 server:-6 " +
		"nprocs:-6 ncores:-6 nthreads:-8"
	c.printf("\nHOST_NAME:  %s", h.Name)
	staticFields().Layout(layout).Print(c.out, h, true)
	c.printf("\nRESOURCES: %s\nRUN_WINDOWS:  (always open)", text.Printable(resourceList(h)))
}

var errNotForResources = errors.New("-o and -R cannot be used with -s")

// printResourceValues is the -s of lsload, for dynamic resources, and that of lshosts for the others.
func (c *invocation) printResourceValues(names []string, dynamic, noHeader bool) error {
	declarations, err := c.client.Declarations(c, names...)
	if err != nil {
		return err
	}
	shared, err := c.client.SharedValues(c)
	if err != nil {
		return err
	}
	hosts, err := c.client.Hosts(c)
	if err != nil {
		return err
	}
	var values []api.SharedValue
	for _, d := range declarations {
		if !d.Builtin && d.Dynamic == dynamic {
			values = append(values, valuesOf(d.Name, shared, hosts)...)
		}
	}
	if c.asJSON {
		return printJSON(c, values, nil)
	} else if len(values) == 0 {
		c.warnf("No such resource has a value")
		return nil
	}
	columns := tabular.Fields[api.SharedValue]{
		tabular.Text("resource", 0, func(v api.SharedValue) string { return v.Resource }),
		tabular.Text("value", 0, func(v api.SharedValue) string { return string(v.Value) }),
		tabular.Text("location", 0, func(v api.SharedValue) string { return v.Hosts }),
	}.Layout("RESOURCE:25 VALUE:-15 LOCATION")
	columns.NoHeader = noHeader
	columns.PrintAll(c.out, values)
	return nil
}

// valuesOf returns a resource's shared values, and then those that are a host's own.
func valuesOf(name string, shared []api.SharedValue, hosts []api.Host) []api.SharedValue {
	values := slices.DeleteFunc(slices.Clone(shared), func(v api.SharedValue) bool { return v.Resource != name })
	isShared := len(values) > 0
	for _, h := range hosts {
		own := api.SharedValue{Resource: name, Hosts: h.Name}
		for _, word := range h.Resources {
			if value, found := strings.CutPrefix(word, name+"="); found {
				own.Value = api.Text(value)
			}
		}
		if h.Load != nil && !isShared { // or it would be reporting for others too
			own.Value = cmp.Or(h.Load.External[name], own.Value)
		}
		if own.Value != "" {
			values = append(values, own)
		}
	}
	return values
}
