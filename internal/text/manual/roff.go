package manual

import (
	"fmt"
	"strings"
)

// Page returns the man page of a program, for section 1.
func Page(program Command, version string) string {
	var page roff
	page.macro("TH", strings.ToUpper(program.Name), "1", "", "Scoria "+version, "Scoria Manual")
	page.macro("nh") // a name must not be broken
	page.macro("SH", "NAME")
	page.text(program.Name + " - " + program.Summary)
	page.macro("SH", "SYNOPSIS")
	page.verbatim(program.Usage)
	if len(program.Options) > 0 {
		page.macro("SH", "OPTIONS")
		page.options(program.Options)
	}
	if len(program.Subcommands) > 0 {
		page.macro("SH", "COMMANDS")
	}
	for c := range program.All() {
		if c.Name != program.Name {
			page.macro("SS", c.Usage[0])
			page.text(c.Summary)
			page.options(c.Options)
		}
	}
	if len(program.Examples) > 0 {
		page.macro("SH", "EXAMPLES")
		page.verbatim(program.Examples)
	}
	page.macro("SH", "SEE ALSO")
	page.text("scoria(1), bsub(1), bjobs(1), and the manual in share/doc/scoria.")
	return page.String()
}

type roff struct{ strings.Builder }

// escapes keep each character as it would be typed.
var escapes = strings.NewReplacer(`\`, `\e`, `-`, `\-`, `'`, `\(aq`, `"`, `\(dq`, "`", `\(ga`, `~`, `\(ti`, `^`, `\(ha`,
	"\n", " ")

func (r *roff) macro(name string, args ...string) {
	r.WriteString("." + name)
	for _, arg := range args {
		r.WriteString(` "` + escapes.Replace(arg) + `"`)
	}
	r.WriteByte('\n')
}

func (r *roff) text(line string) {
	if strings.HasPrefix(line, ".") {
		r.WriteString(`\&`)
	}
	fmt.Fprintln(r, escapes.Replace(line))
}

func (r *roff) verbatim(lines []string) {
	r.macro("nf")
	for _, line := range lines {
		r.text(line)
	}
	r.macro("fi")
}

func (r *roff) options(options []Option) {
	for _, o := range options {
		r.macro("TP")
		if o.Value == "" {
			r.macro("B", o.Name)
		} else {
			r.macro("BI", o.Name+" ", o.Value)
		}
		r.text(o.Help)
	}
}
