package jobview

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
	"github.com/scoria-sched/scoria/internal/text"
)

// Fields are what a command's -o can show of a record.
type Fields[T any] struct {
	Values  map[string]func(T) string
	Aliases map[string]string
	// Widths are for a colon without a number. They pad a value, and never cut it.
	Widths map[string]int
	// Title, if set, takes the place of upper case.
	Title func(name string) string
}

// Columns is the layout of -o.
type Columns[T any] struct {
	NoHeader  bool
	columns   []column[T]
	delimiter string
}

type column[T any] struct {
	name, title string
	value       func(T) string
	width       int // zero for as wide as the value
	cuts, right bool
}

var (
	delimiterSetting = lazy.Regexp(`(?i)\bdelimiter=(?:'([^']*)'|"([^"]*)")`)
	columnSetting    = lazy.Regexp(`^([^:]+)(:(-?)(\d{0,4}))?`)
)

// Parse reads "field[:[-][width]] ... [delimiter='c']". It makes what it can of a format with
// faults: a field that is not known is empty. The columns are nil if there are none.
func (f Fields[T]) Parse(format string) (c *Columns[T], faults []error) {
	c = &Columns[T]{delimiter: " "}
	if m := delimiterSetting().FindStringSubmatch(format); m != nil {
		c.delimiter = m[1] + m[2]
		format = strings.Replace(format, m[0], " ", 1)
	}
	for word := range strings.FieldsSeq(strings.ToLower(format)) {
		m := columnSetting().FindStringSubmatch(word)
		if m == nil || m[0] != word {
			faults = append(faults, fmt.Errorf("<%s> in the format string is not field[:[-][width]]", word))
		}
		if m == nil {
			continue
		}
		col := f.column(cmp.Or(f.Aliases[m[1]], m[1]))
		col.right = m[3] != ""
		if m[4] != "" {
			col.width, _ = strconv.Atoi(m[4]) // the pattern has checked it
			col.cuts = col.width > 0
		} else if m[2] != "" {
			col.width = max(f.Widths[col.name], len(col.title))
		}
		if col.value == nil {
			col.value = func(T) string { return "" }
			faults = append(faults, fmt.Errorf("<%s> in the format string is not a valid field name", m[1]))
		}
		c.columns = append(c.columns, col)
	}
	if len(c.columns) == 0 {
		return nil, append(faults, errors.New("The format string names no field"))
	}
	return c, faults
}

func (f Fields[T]) column(name string) column[T] {
	col := column[T]{name: name, title: strings.ToUpper(name), value: f.Values[name]}
	if f.Title != nil {
		col.title = f.Title(name)
	}
	return col
}

// Has reports whether a column shows the field.
func (c *Columns[T]) Has(name string) bool {
	return slices.ContainsFunc(c.columns, func(col column[T]) bool { return col.name == name })
}

// Print implements Layout.
func (c *Columns[T]) Print(w io.Writer, record T, first bool) {
	if first && !c.NoHeader {
		c.line(w, func(col column[T]) string { return col.title })
	}
	c.line(w, func(col column[T]) string {
		text := cmp.Or(text.Printable(col.value(record)), "-")
		if col.cuts && col.name == "job_name" {
			return tail(text, col.width)
		}
		return text
	})
}

func (c *Columns[T]) line(w io.Writer, textOf func(column[T]) string) {
	cells := make([]string, len(c.columns))
	for i, col := range c.columns {
		text := textOf(col)
		if col.cuts {
			text = Head(text, col.width)
		}
		switch {
		case col.width == 0:
			cells[i] = text
		case col.right:
			cells[i] = fmt.Sprintf("%*s", col.width, text)
		default:
			cells[i] = fmt.Sprintf("%-*s", col.width, text)
		}
	}
	fmt.Fprintln(w, strings.Join(cells, c.delimiter))
}

// JSON is the layout of -o with -json. It gathers its records, since their count comes first.
type JSON[T any] struct {
	Columns *Columns[T]
	// Counted is the key of the count.
	Command, Counted string

	count   int
	records bytes.Buffer
}

// Print implements Layout.
func (j *JSON[T]) Print(_ io.Writer, record T, _ bool) {
	var pairs []string
	for _, col := range j.Columns.columns {
		pairs = append(pairs, col.title, col.value(record))
	}
	j.add(pairs...)
}

// Missing adds the record of a job that was not found.
func (j *JSON[T]) Missing(ref api.JobRef, message string) {
	j.add("JOBID", ref.String(), "ERROR", message)
}

func (j *JSON[T]) add(keysAndValues ...string) {
	j.count++
	if j.count > 1 {
		j.records.WriteByte(',')
	}
	encoder := json.NewEncoder(&j.records)
	encoder.SetEscapeHTML(false)
	for i, text := range keysAndValues {
		if i == 0 {
			j.records.WriteByte('{')
		} else {
			j.records.WriteByte(",:"[i%2])
		}
		_ = encoder.Encode(text)                // a string always encodes
		j.records.Truncate(j.records.Len() - 1) // its newline
	}
	j.records.WriteByte('}')
}

// Finish prints the whole document.
func (j *JSON[T]) Finish(w io.Writer) {
	fmt.Fprintf(w, `{"COMMAND":%q,%q:%d,"RECORDS":[%s]}`+"\n",
		j.Command, j.Counted, j.count, text.EscapeJSON(j.records.Bytes()))
}
