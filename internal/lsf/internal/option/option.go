// Package option parses command lines as LSF's commands do: names of several
// letters behind one dash, values glued on or not, and flags bundled.
//
// Options are often pasted from a web page. Among them, on a command line or in a file,
// any Unicode space is a space, any Unicode dash that begins one is a dash, and a curly
// quote is refused. The inside of quotes, and a command after the options, stay as they are.
package option

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Option is a row of a command's table.
type Option struct {
	Name string
	// Value names the option's value in help. A flag has none.
	Value string
	Help  string
	// Set is nil for an option of LSF's that we refuse.
	Set func(value string) error
	// Instead says what to do in place of one that is refused.
	Instead string
	// Idle marks one that is accepted with a warning, and has no effect.
	Idle bool
}

// Flag returns an option that sets a boolean.
func Flag(name, help string, into *bool) Option {
	return Option{Name: name, Help: help, Set: TurnOn(into)}
}

// TurnOn is the Set of a Flag.
func TurnOn(into *bool) func(string) error {
	return func(string) error {
		*into = true
		return nil
	}
}

// Text returns an option that stores its value.
func Text[S ~string](name, value, help string, into *S) Option {
	return Option{Name: name, Value: value, Help: help, Set: Store(into)}
}

// Store is the Set of a Text.
func Store[S ~string](into *S) func(string) error {
	return func(text string) error {
		*into = S(text)
		return nil
	}
}

func (o *Option) refusal() error {
	if o.Instead == "" {
		return fmt.Errorf("-%s: Option is not supported by this version", o.Name)
	}
	return fmt.Errorf("-%s: Option is not supported by this version; %s", o.Name, o.Instead)
}

// Use is an option as it was given.
type Use struct {
	Option *Option
	Value  string
}

// Table is a command's options.
type Table []Option

// word is an option, or its value.
type word struct {
	text string
	// quoted says that any curly quotes in it are known to have stood between straight ones.
	quoted bool
	// unreadable says that it is known to have bytes outside quotes which are not UTF-8.
	unreadable bool
}

// source yields the words of options. Each method reports whether there was one.
type source interface {
	// option takes the next word if it is an option, and gives it a plain dash.
	option() (word, bool, error)
	value() (word, bool, error)
}

// Scan reads options up to the first argument that is none, and returns the rest.
func (t Table) Scan(args []string) (uses []Use, rest []string, err error) {
	from := &arguments{table: t, rest: slices.Clone(args)}
	uses, err = t.scan(from)
	if err != nil {
		return nil, nil, err
	}
	rest = from.command()
	return uses, rest, checkCommand(rest)
}

// ScanLine is Scan for a line of a file, in which ' and " group words and # begins a comment.
func (t Table) ScanLine(text string) (uses []Use, rest []string, err error) {
	from := &line{text}
	uses, err = t.scan(from)
	if err != nil {
		return nil, nil, err
	}
	rest, err = from.command()
	return uses, rest, cmp.Or(err, checkCommand(rest))
}

func (t Table) scan(from source) (all []Use, err error) {
	for {
		w, found, err := from.option()
		if !found || w.text == "--" {
			return all, err
		}
		if w.unreadable {
			return nil, Unreadable(w.text)
		}
		uses, lacksValue, err := t.read(w.text)
		if err != nil {
			return nil, err
		}
		last := &uses[len(uses)-1]
		if lacksValue {
			w, found, err = from.value()
			if !found {
				missing := fmt.Errorf("-%s: Option requires an argument (%s)", last.Option.Name, last.Option.Value)
				return nil, cmp.Or(err, missing)
			}
			if w.unreadable {
				return nil, Unreadable(w.text)
			}
			last.Value = w.text
		}
		if err := checkQuotes(last.Value); err != nil && !w.quoted {
			return nil, fmt.Errorf("-%s: %w", last.Option.Name, err)
		}
		all = append(all, uses...)
	}
}

// read returns the options of one word, and whether the last has its value in the next.
func (t Table) read(word string) (uses []Use, lacksValue bool, err error) {
	for text := word[1:]; text != ""; {
		o := t.longestPrefix(text)
		if o == nil || o.Value == "" && len(o.Name) > 1 && o.Name != text && o.Set != nil {
			return nil, false, fmt.Errorf("%s: Unknown option", word)
		}
		if o.Set == nil {
			return nil, false, o.refusal()
		}
		text = text[len(o.Name):]
		if o.Value != "" {
			return append(uses, Use{o, TrimBlanks(text)}), text == "", nil
		}
		uses = append(uses, Use{Option: o})
	}
	if len(uses) == 0 {
		return nil, false, fmt.Errorf("%s: Unknown option", word)
	}
	return uses, false, nil
}

func (t Table) longestPrefix(text string) (longest *Option) {
	for i := range t {
		if o := &t[i]; strings.HasPrefix(text, o.Name) && (longest == nil || len(o.Name) > len(longest.Name)) {
			longest = o
		}
	}
	return longest
}

// Apply sets the options in order.
func Apply(uses []Use) error {
	for _, use := range uses {
		if err := use.Option.Set(use.Value); err != nil {
			return err
		}
	}
	return nil
}

// Parse sets the options wherever they stand, and returns the other words.
func (t Table) Parse(args []string) (operands []string, err error) {
	from := &arguments{table: t, rest: slices.Clone(args)}
	for {
		uses, err := t.scan(from)
		if err == nil {
			err = Apply(uses)
		}
		if err != nil || len(from.rest) == 0 {
			return operands, err
		}
		operand := from.operand()
		if err := checkQuotes(operand.text); err != nil && !operand.quoted {
			return nil, err
		}
		operands = append(operands, operand.text)
	}
}

// WriteHelp lists the options that are honoured, then those that have no effect, and those that are refused.
func (t Table) WriteHelp(w io.Writer) {
	var idle, refused []string
	for _, o := range t {
		switch {
		case o.Set == nil:
			refused = append(refused, "-"+o.Name)
		case o.Idle:
			idle = append(idle, "-"+o.Name)
		case o.Help != "":
			fmt.Fprintf(w, "  %-22s %s\n", "-"+o.Name+" "+o.Value, o.Help)
		}
	}
	writeList(w, "Accepted with a warning, and without effect:", idle)
	writeList(w, "Refused:", refused)
}

func writeList(w io.Writer, title string, names []string) {
	const width = 110
	if len(names) == 0 {
		return
	}
	line := "\n" + title
	for _, name := range names {
		if len(line)+len(name) > width {
			fmt.Fprintln(w, line)
			line = " "
		}
		line += " " + name
	}
	fmt.Fprintln(w, line)
}
