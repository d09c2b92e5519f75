package lsf

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
)

// format is a listing's choice of fields: by -o, or else by a variable.
type format[T any] struct {
	variable string
	fields   jobview.Fields[T]
	// counted is what JSON calls the number of records.
	counted string

	given    string
	noHeader bool
}

func (f *format[T]) options() option.Table {
	return option.Table{
		option.Text("o", `"FIELD[:WIDTH] ..."`, "these fields; delimiter='c' among them sets the separator", &f.given),
		option.Flag("noheader", "no line of titles", &f.noHeader),
	}
}

// alwaysWide is the -w of a listing that never cuts a name.
func alwaysWide() option.Option {
	return option.Flag("w", "cut nothing short, as is always done", new(bool))
}

// columns returns nil for the command's own layout. The variable yields to an option that asks for another.
func (f *format[T]) columns(c *invocation, otherLayout bool) (*jobview.Columns[T], error) {
	text := f.given
	if text == "" && !otherLayout {
		text = c.variable(f.variable)
	}
	if text == "" {
		return nil, nil
	}
	columns, faults := f.fields.Parse(text)
	if f.given != "" && faults != nil {
		return nil, faults[0]
	}
	// A site's format may have fields that we lack, which must not leave everybody without the command.
	for _, fault := range faults {
		c.notef("%s: %v.", f.variable, fault)
	}
	if columns != nil {
		columns.NoHeader = f.noHeader
	}
	return columns, nil
}

// print reports whether it has dealt with the records, which it does for a choice of fields and for JSON.
func (f *format[T]) print(c *invocation, records []T, wide, long bool) (printed bool, err error) {
	if f.given != "" && long {
		return true, errors.New("-o cannot be used with the long format")
	}
	columns, err := f.columns(c, wide || long)
	switch {
	case err != nil:
		return true, err
	case columns == nil && c.asJSON:
		return true, printJSON(c, records, nil)
	case columns == nil:
		return false, nil
	case c.asJSON:
		document := jobview.JSON[T]{Columns: columns, Command: c.name, Counted: f.counted}
		for _, record := range records {
			document.Print(c.out, record, false)
		}
		document.Finish(c.out)
	default:
		for i, record := range records {
			columns.Print(c.out, record, i == 0)
		}
	}
	return true, nil
}

// The functions below give what -o can show of queues, hosts and users. Each field gives ""
// where there is nothing to say.

func queueFormat() *format[api.Queue] {
	type queue = api.Queue
	slotLimit := func(key string) func(queue) string {
		return func(q queue) string { return slotLimit(q.SlotLimits, key) }
	}
	values := map[string]func(queue) string{
		"queue_name":  func(q queue) string { return q.Name },
		"description": func(q queue) string { return q.Description },
		"priority":    func(q queue) string { return fmt.Sprint(q.Priority) },
		"status":      func(q queue) string { return queueStatus(q, true) },
		"nice":        func(q queue) string { return fmt.Sprint(q.Nice) },
		"res_req":     func(q queue) string { return string(q.Requirement) },
		"hosts":       func(q queue) string { return q.Hosts },
		"susp":        func(q queue) string { return strconv.Itoa(q.Slots.Suspended + q.Slots.Paused) },
		"pjobs":       func(q queue) string { return strconv.Itoa(q.Waiting) },

		"max": slotLimit("QJOB_LIMIT"), "jl_u": slotLimit("UJOB_LIMIT"),
		"jl_p": slotLimit("PJOB_LIMIT"), "jl_h": slotLimit("HJOB_LIMIT"),
	}
	maps.Copy(values, slotFields(func(q queue) api.Slots { return q.Slots }))
	aliases := map[string]string{
		"qname": "queue_name", "desc": "description", "prio": "priority", "stat": "status",
		"jlu": "jl_u", "jlp": "jl_p", "jlh": "jl_h",
	}
	for name, show := range map[string]func(api.Limits) string{
		"runlimit": func(l api.Limits) string { return minutes(l.Run) },
		"cpulimit": func(l api.Limits) string { return minutes(l.CPU) },
		"memlimit": func(l api.Limits) string { return size(l.Memory) },
	} {
		values["max_"+name] = func(q queue) string { return show(q.MaxLimits) }
		values["default_"+name] = func(q queue) string { return show(q.DefaultLimits) }
		aliases[name] = "max_" + name
	}
	widths := map[string]int{"queue_name": 15, "status": 15}
	fields := jobview.Fields[queue]{Values: values, Aliases: aliases, Widths: widths}
	return &format[queue]{variable: "LSB_BQUEUES_FORMAT", counted: "QUEUES", fields: fields}
}

func minutes(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", d.Minutes())
}

func slotFields[T any](of func(T) api.Slots) map[string]func(T) string {
	return map[string]func(T) string{
		"njobs": func(x T) string { return strconv.Itoa(of(x).Total()) },
		"pend":  func(x T) string { return strconv.Itoa(of(x).Pending) },
		"run":   func(x T) string { return strconv.Itoa(of(x).Running) },
		"ssusp": func(x T) string { return strconv.Itoa(of(x).Paused) },
		"ususp": func(x T) string { return strconv.Itoa(of(x).Suspended) },
		"rsv":   func(x T) string { return strconv.Itoa(of(x).Reserved) },
	}
}

func userFormat() *format[api.User] {
	values := slotFields(func(u api.User) api.Slots { return u.Slots })
	values["user"] = func(u api.User) string { return u.Name }
	values["jl/p"] = func(u api.User) string { return slotLimit(u.SlotLimits, "JL/P") }
	values["max"] = func(u api.User) string { return slotLimit(u.SlotLimits, "MAX_JOBS") }
	fields := jobview.Fields[api.User]{Values: values, Widths: map[string]int{"user": 17}}
	return &format[api.User]{variable: "LSB_BUSERS_FORMAT", counted: "USERS", fields: fields}
}

type hostFields = map[string]func(api.Host) string

func hostFormat(variable string, values hostFields) *format[api.Host] {
	values["host_name"] = func(h api.Host) string { return h.Name }
	aliases := map[string]string{
		"hname": "host_name", "stat": "status", "jlu": "jl_u",
		"dispwin": "dispatch_window", "ng": "ngpus", "res": "resources",
	}
	widths := map[string]int{"host_name": 18, "status": 15}
	fields := jobview.Fields[api.Host]{Values: values, Aliases: aliases, Widths: widths}
	return &format[api.Host]{variable: variable, counted: "HOSTS", fields: fields}
}

func bhostsFormat() *format[api.Host] {
	values := slotFields(func(h api.Host) api.Slots { return h.Slots })
	maps.Copy(values, hostFields{
		"status":          hostStatus,
		"cpuf":            func(api.Host) string { return "1.00" },
		"max":             func(h api.Host) string { return strconv.Itoa(h.MaxSlots) },
		"njobs":           func(h api.Host) string { return strconv.Itoa(h.Slots.Total() + h.Slots.Reserved) },
		"ngpus":           func(h api.Host) string { return fmt.Sprint(h.GPUs) },
		"dispatch_window": func(h api.Host) string { return h.DispatchWindow },
		"jl_u": func(h api.Host) string {
			if h.UserSlots == nil {
				return ""
			}
			return jobview.Amount("slots", *h.UserSlots)
		},
		"comments": func(h api.Host) string {
			if h.Closure == nil {
				return ""
			}
			return string(h.Closure.Comment)
		},
	})
	return hostFormat("LSB_BHOSTS_FORMAT", values)
}

// baseTitle spells a title as lshosts and lsload do.
func baseTitle(name string) string {
	if name == "host_name" || name == "resources" {
		return strings.ToUpper(name)
	}
	return name
}

func lshostsFormat() *format[api.Host] {
	f := hostFormat("LSF_LSHOSTS_FORMAT", hostFields{
		"type":      func(h api.Host) string { return h.Type },
		"model":     func(h api.Host) string { return h.Model },
		"cpuf":      func(api.Host) string { return "1.0" },
		"ncpus":     func(h api.Host) string { return fmt.Sprint(h.CPUs) },
		"maxmem":    func(h api.Host) string { return size(h.Memory) },
		"maxswp":    func(h api.Host) string { return size(h.Swap) },
		"server":    serverStatus,
		"resources": func(h api.Host) string { return "(" + strings.Join(h.Resources, " ") + ")" },
	})
	f.fields.Title = baseTitle
	return f
}

func lsloadFormat() *format[api.Host] {
	values := hostFields{"status": func(h api.Host) string {
		if h.Load == nil {
			return "unavail"
		}
		return "ok"
	}}
	for i, name := range strings.Fields(loadIndices) {
		values[name] = func(h api.Host) string {
			if h.Load == nil {
				return ""
			}
			return loadCells(h.Load)[i]
		}
	}
	f := hostFormat("LSF_LSLOAD_FORMAT", values)
	f.fields.Title = baseTitle
	return f
}
