// Package lsf is LSF's commands: its options in, and its text, streams and exit
// statuses out. They know the cluster only through the API.
//
// Errors here are whole sentences in LSF's words, since other programs read them.
package lsf

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/option"
	"github.com/scoria-sched/scoria/internal/text"
)

// banner names an LSF version, since clients choose their dialect by it.
const banner = "Scoria " + api.Version + " compatible with IBM Spectrum LSF 10.1.0.14, Dec 25 2026"

// failure is the exit status of every error.
const failure = 255

// invocation is one run of a command.
type invocation struct {
	context.Context
	command
	name string
	// subcommand is badmin's.
	subcommand string
	// quiet leaves out what bsub says of a job's progress.
	quiet  bool
	asJSON bool
	args   []string
	client *api.Client
	out    *bufio.Writer
	stderr io.Writer
	// options are those last parsed.
	options option.Table
	// site is lsf.conf, once it has been read, and notes are warnings for the end.
	site  map[string]string
	notes []string
}

// status is an exit status that needs no further words.
type status int

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command that the program is called by, or else the one that its
// first argument names, and returns the exit status.
func Main(args []string) int {
	if _, known := commands[filepath.Base(args[0])]; !known && len(args) > 1 {
		args = args[1:]
	}
	name := filepath.Base(args[0])
	cmd, known := commands[name]
	if !known {
		cmd, known = helpers[name]
	}
	if !known {
		fmt.Fprintf(os.Stderr,
			"Usage: scoria-lsf COMMAND [ARGUMENT ...], or through a link of the command's name.\nCommands: %s\n",
			strings.Join(Commands(), " "))
		return failure
	}
	c := &invocation{
		Context: context.Background(), command: cmd, name: name, args: args[1:],
		client: api.Local(), out: bufio.NewWriterSize(os.Stdout, 64<<10), stderr: os.Stderr,
	}
	err := cmd.run(c)
	defer c.printNotes()
	if flushErr := c.out.Flush(); flushErr != nil {
		err = fmt.Errorf("Cannot write the output: %w", flushErr)
	}
	if exit, ok := errors.AsType[status](err); ok {
		return int(exit)
	} else if err != nil {
		c.warnf("%v", err)
		return failure
	}
	return 0
}

// printf writes a line. It cannot tell a line end within a value from the layout's, so users' text needs
// text.Printable all the same.
func (c *invocation) printf(format string, args ...any) {
	fmt.Fprintln(c.out, text.PrintableLines(fmt.Sprintf(format, args...)))
}

// warnf writes a line to stderr, after all that went to stdout before it.
func (c *invocation) warnf(format string, args ...any) {
	_ = c.out.Flush() // the writer keeps the error for Main
	fmt.Fprintln(c.stderr, text.PrintableLines(fmt.Sprintf(format, args...)))
}

// withHelp adds the options that every command has, and refuses by name those of LSF's that this one lacks.
func (c *invocation) withHelp(table option.Table) option.Table {
	table = withRefusals(strings.TrimSpace(c.name+" "+c.subcommand), table)
	help := func(string) error {
		c.warnf("Usage: %s\n", c.usage)
		table.WriteHelp(c.stderr)
		c.warnf("\nExamples:\n  %s", strings.ReplaceAll(c.examples, "\n", "\n  "))
		return status(0)
	}
	version := func(string) error {
		c.warnf("%s", banner)
		return status(0)
	}
	table = append(table,
		option.Option{Name: "h", Help: "print this help", Set: help}, option.Option{Name: "help", Set: help},
		option.Option{Name: "-help", Set: help},
		option.Option{Name: "V", Help: "print the version", Set: version},
		option.Option{Name: "-version", Set: version})
	c.options = table
	return table
}

// parse sets the options, and returns the other arguments that are not empty.
func (c *invocation) parse(table option.Table) ([]string, error) {
	operands, err := c.withHelp(table).Parse(c.args)
	return slices.DeleteFunc(operands, func(word string) bool { return word == "" }), err
}

// parseListing is parse for a command that has -json too. Its arguments are names, several of which may share one.
func (c *invocation) parseListing(table option.Table) ([]string, error) {
	operands, err := c.parse(append(table, option.Flag("json", "print JSON, with the API's records", &c.asJSON)))
	return splitOperands(operands), err
}

// printJSON has the outline of bjobs -json. It passes on any error in getting the records.
func printJSON[T any](c *invocation, records []T, err error) error {
	if err != nil {
		return err
	}
	document, err := json.Marshal(struct {
		Command string `json:"COMMAND"`
		Records []T    `json:"RECORDS"`
	}{c.name, append([]T{}, records...)})
	if err == nil {
		c.printf("%s", text.EscapeJSON(document))
	}
	return err
}
