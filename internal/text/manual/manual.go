// Package manual is how the commands describe themselves, and makes man pages of that.
package manual

import "iter"

// Command describes a program, or one of its subcommands.
type Command struct {
	// Name has all the words that run it, as "scoria token agent".
	Name, Summary string
	// Usage has a line for each form, and may have a sentence.
	Usage       []string
	Options     []Option
	Subcommands []Command
	Examples    []string
}

// Option is spelt with its dashes. A switch has no Value.
type Option struct{ Name, Value, Help string }

// All yields the command, and then each below it.
func (c Command) All() iter.Seq[Command] {
	return func(yield func(Command) bool) { c.walk(yield) }
}

func (c Command) walk(yield func(Command) bool) bool {
	more := yield(c)
	for i := 0; more && i < len(c.Subcommands); i++ {
		more = c.Subcommands[i].walk(yield)
	}
	return more
}
