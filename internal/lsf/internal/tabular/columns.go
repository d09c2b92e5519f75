package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
	"github.com/scoria-sched/scoria/internal/text"
)

// Columns are a choice of fields, and their layout.
type Columns[T any] struct {
	NoHeader bool
	// Shown, if set, says how many of the first columns a record has.
	Shown func(T) int

	columns   []column[T]
	delimiter string
}

type column[T any] struct {
	Field[T]
	width       int // zero for as wide as the value
	cuts, right bool
	unit        Unit
}

func (col *column[T]) value(record T) string {
	value := col.Value(record)
	if value != "" && col.Bytes != nil && col.unit != "" {
		return col.unit.format(col.Bytes(record))
	}
	return value
}

var (
	delimiterSetting = lazy.Regexp(`(?i)\bdelimiter=(?:'([^']*)'|"([^"]*)")`)
	columnSetting    = lazy.Regexp(`^([^:]+)(:(-?)(\d{0,4})(?::([a-z]*))?)?`)
)

// Parse reads "field[:[-][width][:unit]] ... [delimiter='c']". The unit is for sizes that are given none. It makes what
// it can of a format with faults: a field that is not known is empty. The columns are nil if there are none.
func (fs Fields[T]) Parse(format string, unit Unit) (c *Columns[T], faults []error) {
	c = &Columns[T]{delimiter: " "}
	if m := delimiterSetting().FindStringSubmatch(format); m != nil {
		c.delimiter = m[1] + m[2]
		format = strings.Replace(format, m[0], " ", 1)
	}
	for word := range strings.FieldsSeq(strings.ToLower(format)) {
		m := columnSetting().FindStringSubmatch(word)
		if m == nil || m[0] != word {
			faults = append(faults, fmt.Errorf("<%s> in the format string is not field[:[-][width][:unit]]", word))
		}
		if m == nil {
			continue
		}
		name, padded, right := m[1], m[2] != "", m[3] != ""
		width, _ := strconv.Atoi(m[4]) // it is digits, or empty
		ownUnit, err := ParseUnit(m[5])
		if err != nil {
			faults = append(faults, err)
		}
		fields := fs.matching(name)
		if len(fields) == 0 {
			fields = Fields[T]{Absent[T](name, 0)}
			faults = append(faults, fmt.Errorf("<%s> in the format string is not a valid field name", name))
		}
		for _, f := range fields {
			col := column[T]{Field: f, width: width, cuts: width > 0, right: right, unit: cmp.Or(ownUnit, unit)}
			if padded && m[4] == "" {
				col.width = max(f.Width, len(f.Title))
			}
			c.columns = append(c.columns, col)
		}
	}
	if len(c.columns) == 0 {
		return nil, append(faults, errors.New("The format string names no field"))
	}
	return c, faults
}

// Layout returns a command's own columns, from "TITLE:[-]width ...". Each title must be a name of one of the fields.
// A value that is too long moves the rest of its line to the right.
func (fs Fields[T]) Layout(titles string) *Columns[T] {
	c := &Columns[T]{delimiter: " "}
	for word := range strings.FieldsSeq(titles) {
		title, digits, _ := strings.Cut(word, ":")
		field, found := fs.Find(title)
		if !found {
			panic("tabular: no field is named " + title)
		}
		field.Title = title
		width, _ := strconv.Atoi(digits) // it is zero if there are none
		c.columns = append(c.columns, column[T]{Field: field, width: max(width, -width), right: width < 0})
	}
	return c
}

// Has reports whether a column shows one of the fields. Nil columns show none.
func (c *Columns[T]) Has(names ...string) bool {
	isNamed := func(col column[T]) bool { return slices.Contains(names, col.Name) }
	return c != nil && slices.ContainsFunc(c.columns, isNamed)
}

// Print prints a record, after the titles if it is the first.
func (c *Columns[T]) Print(w io.Writer, record T, first bool) {
	if first {
		c.printHeader(w)
	}
	shown := c.columns
	if c.Shown != nil {
		shown = shown[:min(len(shown), c.Shown(record))]
	}
	c.line(w, shown, func(col *column[T]) string {
		value := cmp.Or(text.Printable(col.value(record)), "-")
		if col.cuts && col.KeepsEnd {
			return Tail(value, col.width)
		}
		return value
	})
}

// PrintAll prints the titles, even of no records, and then each record.
func (c *Columns[T]) PrintAll(w io.Writer, records []T) {
	c.printHeader(w)
	for _, record := range records {
		c.Print(w, record, false)
	}
}

func (c *Columns[T]) printHeader(w io.Writer) {
	if !c.NoHeader {
		c.line(w, c.columns, func(col *column[T]) string { return col.Title })
	}
}

func (c *Columns[T]) line(w io.Writer, columns []column[T], textOf func(*column[T]) string) {
	cells := make([]string, len(columns))
	for i := range columns {
		col := &columns[i]
		cell := textOf(col)
		if col.cuts {
			cell = Head(cell, col.width)
		}
		switch {
		case col.width == 0:
			cells[i] = cell
		case col.right:
			cells[i] = fmt.Sprintf("%*s", col.width, cell)
		default:
			cells[i] = fmt.Sprintf("%-*s", col.width, cell)
		}
	}
	fmt.Fprintln(w, strings.Join(cells, c.delimiter))
}

// Head cuts text to its first width characters.
func Head(text string, width int) string {
	for at := range text {
		width--
		if width < 0 {
			return text[:at]
		}
	}
	return text
}

// Tail cuts text to width characters, keeping its end behind a star.
func Tail(text string, width int) string {
	excess := utf8.RuneCountInString(text) - width
	if excess <= 0 {
		return text
	}
	return "*" + text[len(Head(text, excess+1)):]
}
