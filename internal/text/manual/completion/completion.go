// Package completion writes scripts for shells. It is apart from manual, which
// bsub links, because of what templates add to a program's start.
package completion

import (
	"embed"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/template"

	"github.com/scoria-sched/scoria/internal/text/manual"
)

//go:embed completion.tmpl
var templates embed.FS

// Write writes what completes the programs in bash or zsh.
func Write(w io.Writer, shell string, programs []manual.Command) error {
	if shell != "bash" && shell != "zsh" {
		return fmt.Errorf("there is no completion for %q; name bash or zsh", shell)
	}
	var data struct {
		Programs string
		Commands []grammar
	}
	for _, program := range programs {
		data.Programs += " " + program.Name
		for c := range program.All() {
			data.Commands = append(data.Commands, grammarOf(c))
		}
	}
	return template.Must(template.ParseFS(templates, "*")).ExecuteTemplate(w, shell, data)
}

// kind is what a word may be, as the scripts name it.
type kind string

const (
	host     kind = "host"
	queue    kind = "queue"
	shell    kind = "shell"
	anything kind = "other"
)

// kinds are by the placeholders of usage lines and options.
var kinds = map[string]kind{"HOST": host, "QUEUE": queue, "SHELL": shell}

var (
	firstWord = regexp.MustCompile(`[\w-]+`)
	// operand is a group in brackets or a word, with any dots that follow it.
	operand = regexp.MustCompile(`(\[([^\[\]]|\[[^\]]*\])*\]|\([^)]*\)|\S+)( \.\.\.)?`)
)

func kindOf(placeholder string) kind {
	if k, known := kinds[firstWord.FindString(placeholder)]; known {
		return k
	}
	return anything
}

// grammar is what the scripts know of a command. Its lists have spaces between.
type grammar struct {
	Command, Subcommands, Options string
	// Switches are the options without a value, and Values has OPTION=KIND for those that take a host or a queue.
	Switches, Values string
	// Operands has the kind of each in turn. All that follow are of the kind Rest.
	Operands string
	Rest     kind
}

func grammarOf(c manual.Command) grammar {
	var subcommands, options, switches, values, operands []string
	for _, below := range c.Subcommands {
		subcommands = append(subcommands, strings.TrimPrefix(below.Name, c.Name+" "))
	}
	for _, o := range c.Options {
		options = append(options, o.Name)
		if o.Value == "" {
			switches = append(switches, o.Name)
		} else if k := kindOf(o.Value); k == host || k == queue { // the SHELL of bsub -L is a path
			values = append(values, o.Name+"="+string(k))
		}
	}
	rest := anything
	if len(c.Usage) > 0 {
		for _, text := range operand.FindAllString(strings.TrimPrefix(c.Usage[0], c.Name), -1) {
			if strings.Contains(text, "...") && !strings.Contains(text, `..."`) { // dots in quotes are within one word
				rest = kindOf(text)
				break
			}
			if text != "[options]" {
				operands = append(operands, string(kindOf(text)))
			}
		}
	}
	join := func(words []string) string { return strings.Join(words, " ") }
	return grammar{
		Command: c.Name, Subcommands: join(subcommands), Options: join(options),
		Switches: join(switches), Values: join(values), Operands: join(operands), Rest: rest,
	}
}
