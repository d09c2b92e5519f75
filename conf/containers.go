package conf

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

var (
	containerForm = regexp.MustCompile(`(?s)^([\w-]+)\s*\[(.*)\]$`)
	// A value may hold parentheses, so it ends only where the next begins.
	containerKey = regexp.MustCompile(`(?:^\s*|\)\s*)(image|options|starter)\s*\(`)
	// optionsProgram prints some of the options.
	optionsProgram = regexp.MustCompile(`(^|\s)@(/\S+)`)
)

// readContainer reads "apptainer[image(PATH) options(TEXT)]".
func (p *parser) readContainer(h *model.Hooks, s syntax.Setting) {
	m := containerForm.FindStringSubmatch(p.shellText(s))
	if m != nil && m[1] != "apptainer" && m[1] != "singularity" {
		p.refuseWrapper(h, s, m[1]+" "+s.Key)
		return
	}
	var values map[string]string
	if m != nil {
		values = containerValues(strings.TrimSpace(m[2]))
	}
	if image := values["image"]; image == "" || strings.ContainsAny(image, "\"`\\") {
		p.Errorf(s.Pos, "CONTAINER is %q; write apptainer[image(PATH) options(OPTIONS)]", s.Value)
		return
	}
	if _, has := values["starter"]; has {
		p.Warnf(s.Pos, "a container is started by its job's user, so starter() has no effect")
	}
	h.Container = &model.Container{
		Program: m[1], Image: values["image"],
		Options: optionsProgram.ReplaceAllString(values["options"], "$1$$($2)"),
	}
}

// containerValues returns nil unless the text is all keys with values in parentheses.
func containerValues(text string) map[string]string {
	keys := containerKey.FindAllStringSubmatchIndex(text, -1)
	if len(keys) == 0 || keys[0][0] != 0 || !strings.HasSuffix(text, ")") {
		return nil
	}
	values := map[string]string{}
	for i, at := range keys {
		end := len(text) - 1
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		values[text[at[2]:at[3]]] = strings.TrimSpace(text[at[1]:end])
	}
	return values
}

// refuseWrapper is no error, so that the rest of a site's configuration can be used.
func (p *parser) refuseWrapper(h *model.Hooks, s syntax.Setting, what string) {
	h.Unsupported = cmp.Or(h.Unsupported, what)
	p.Warnf(s.Pos, "%s is not supported, so jobs that would get it are refused; "+
		"write CONTAINER = apptainer[image(PATH)], which also takes docker://NAME", what)
}
