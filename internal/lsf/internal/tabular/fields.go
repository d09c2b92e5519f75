// Package tabular prints the records of a listing: in a command's own columns, in those that -o chooses, or as JSON.
// It cuts a value short only where the user has given a width.
package tabular

import (
	"path"
	"slices"
	"strings"
)

// Field is something that can be shown of a record.
type Field[T any] struct {
	Name    string
	Aliases []string
	Title   string
	// Width is for a colon without a number. It pads a value, and never cuts it.
	Width int
	// Value gives "" where there is nothing to say.
	Value func(T) string
	// Bytes is set for a size, which can then be shown in any Unit.
	Bytes func(T) uint64
	// KeepsEnd has a value that is cut lose its beginning.
	KeepsEnd bool
}

// Text returns a field. Its names are its own and then any aliases, with blanks between.
func Text[T any](names string, width int, value func(T) string) Field[T] {
	words := strings.Fields(names)
	return Field[T]{Name: words[0], Aliases: words[1:], Title: strings.ToUpper(words[0]), Width: width, Value: value}
}

// Absent returns a field of LSF's that has no value here.
func Absent[T any](names string, width int) Field[T] {
	return Text(names, width, func(T) string { return "" })
}

// Sized returns the field as a size.
func (f Field[T]) Sized(bytes func(T) uint64) Field[T] {
	f.Bytes = bytes
	return f
}

// KeepingEnd returns the field with KeepsEnd set.
func (f Field[T]) KeepingEnd() Field[T] {
	f.KeepsEnd = true
	return f
}

// Fields are those of one kind of record, in the order of "all".
type Fields[T any] []Field[T]

// Find returns the field of that name or alias, in either case.
func (fs Fields[T]) Find(name string) (_ Field[T], found bool) {
	isName := func(other string) bool { return strings.EqualFold(name, other) }
	for _, f := range fs {
		if isName(f.Name) || slices.ContainsFunc(f.Aliases, isName) {
			return f, true
		}
	}
	return Field[T]{}, false
}

// matching returns those that a word stands for: a name, a pattern with *, or "all".
func (fs Fields[T]) matching(word string) Fields[T] {
	if word == "all" {
		return fs
	}
	if f, found := fs.Find(word); found {
		return Fields[T]{f}
	}
	return slices.DeleteFunc(slices.Clone(fs), func(f Field[T]) bool {
		matches, _ := path.Match(word, strings.ToLower(f.Name)) // a bad pattern matches nothing
		return !matches
	})
}
