package lsf

import (
	"errors"
	"strconv"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/jobview"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/lsf/internal/tabular"
)

// format is how a listing is printed. Its fields are chosen by -o, or else by a variable.
type format[T any] struct {
	variable string
	fields   tabular.Fields[T]
	// counted is what JSON calls the number of records.
	counted string
	// unit is for the sizes that the choice gives none.
	unit tabular.Unit

	given    string
	noHeader bool
}

func (f *format[T]) options() option.Table {
	const help = "these fields, or all; delimiter='c' among them sets the separator"
	return option.Table{
		option.Text("o", `"FIELD[:WIDTH] ..."`, help, &f.given),
		option.Flag("noheader", "no line of titles", &f.noHeader),
	}
}

// alwaysWide is the -w of a listing that never cuts a name.
func alwaysWide() option.Option {
	return option.Flag("w", "cut nothing short, as is always done", new(bool))
}

// alwaysUncondensed is -X.
func alwaysUncondensed() option.Option {
	return option.Flag("X", "name each host and not its group, as is always done", new(bool))
}

// displayUnit is the unit of the sizes in bjobs -o and bhosts -o.
func (c *invocation) displayUnit() tabular.Unit {
	unit, err := tabular.ParseUnit(c.variable("LSB_UNIT_FOR_JOBS_DISPLAY"))
	if err != nil {
		c.notef("LSB_UNIT_FOR_JOBS_DISPLAY has no effect: %v.", err)
	}
	return unit
}

// columns returns nil for the command's own layout. The variable yields to an option that asks for another.
func (f *format[T]) columns(c *invocation, otherLayout bool) (*tabular.Columns[T], error) {
	text := f.given
	if text == "" && !otherLayout {
		text = c.variable(f.variable)
	}
	if text == "" {
		return nil, nil
	}
	columns, faults := f.fields.Parse(text, f.unit)
	if f.given != "" && faults != nil {
		return nil, faults[0]
	}
	// A site's format may have a slip, which must not leave everybody without the command.
	for _, fault := range faults {
		c.notef("%s: %v.", f.variable, fault)
	}
	if columns != nil {
		columns.NoHeader = f.noHeader
	}
	return columns, nil
}

// print prints the records in the columns that have been chosen or, with none, in the command's own.
func (f *format[T]) print(c *invocation, records []T, chosen, own *tabular.Columns[T]) error {
	switch {
	case chosen == nil && c.asJSON:
		return printJSON(c, records, nil)
	case chosen == nil:
		own.NoHeader = f.noHeader
		own.PrintAll(c.out, records)
	case c.asJSON:
		document := tabular.JSON[T]{Columns: chosen, Command: c.name, Counted: f.counted}
		for _, record := range records {
			document.Print(c.out, record, false)
		}
		document.Finish(c.out)
	default:
		chosen.PrintAll(c.out, records)
	}
	return nil
}

var errLongFormat = errors.New("-o cannot be used with the long format")

// printLong has describe print each record, unless JSON is wanted.
func (f *format[T]) printLong(c *invocation, records []T, describe func(record T, first bool)) error {
	if f.given != "" {
		return errLongFormat
	} else if c.asJSON {
		return printJSON(c, records, nil)
	}
	for i, record := range records {
		describe(record, i == 0)
	}
	return nil
}

// countField returns a field that is a number.
func countField[T any](names string, count func(T) int) tabular.Field[T] {
	return tabular.Text(names, 6, func(record T) string { return strconv.Itoa(count(record)) })
}

// startedFields count the slots that are in use or reserved.
func startedFields[T any](of func(T) api.Slots) tabular.Fields[T] {
	return tabular.Fields[T]{
		countField("run", func(record T) int { return of(record).Running }),
		countField("ssusp", func(record T) int { return of(record).Paused }),
		countField("ususp", func(record T) int { return of(record).Suspended }),
		countField("rsv", func(record T) int { return of(record).Reserved }),
	}
}

// slotLimit is "" for one that is not set.
func slotLimit(limits map[string]float64, key string) string {
	if slots, set := limits[key]; set {
		return jobview.Amount("slots", slots)
	}
	return ""
}

func unlessZero(n int32) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(int(n))
}
