package conf

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// withHooks adds the keys for what hosts do around each job of a queue or an application.
func (p *parser) withHooks(h *model.Hooks, honoured handlers) handlers {
	honoured["PRE_EXEC"] = p.shellLine(&h.PreExec)
	honoured["POST_EXEC"] = p.shellLine(&h.PostExec)
	honoured["JOB_STARTER"] = p.shellLine(&h.Starter)
	honoured["HOST_PRE_EXEC"] = p.shellLine(&h.HostPreExec)
	honoured["HOST_POST_EXEC"] = p.shellLine(&h.HostPostExec)
	honoured["CONTAINER"] = func(s syntax.Setting) { p.readContainer(h, s) }
	honoured["EXEC_DRIVER"] = func(s syntax.Setting) { p.refuseWrapper(h, s, s.Key) }
	honoured["SUCCESS_EXIT_VALUES"] = p.exitCodes(&h.SuccessCodes)
	honoured["NICE"] = integer(p, &h.Nice, -40, 40)
	honoured["JOB_CONTROLS"] = func(s syntax.Setting) { p.readControls(h, s) }
	return honoured
}

func (p *parser) shellLine(into *string) func(syntax.Setting) {
	return func(s syntax.Setting) { *into = p.shellText(s) }
}

// shellText keeps every character, since the shell will read them. Quotes around all of it are the file's.
func (p *parser) shellText(s syntax.Setting) string {
	text := strings.TrimSpace(s.Value)
	if inner, quoted := strings.CutPrefix(text, `"`); quoted && inner != "" &&
		strings.Index(inner, `"`) == len(inner)-1 {
		text = inner[:len(inner)-1]
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		p.Errorf(s.Pos, "%s is not UTF-8 text; put the command in a script", s.Key)
	}
	return text
}

var controlStart = regexp.MustCompile(`(?i)(?:^|\]\s*)(SUSPEND|RESUME|TERMINATE)\s*\[`)

// readControls lets a command hold brackets: one ends only where the next begins.
func (p *parser) readControls(h *model.Hooks, s syntax.Setting) {
	text := p.shellText(s)
	starts := controlStart.FindAllStringSubmatchIndex(text, -1)
	if len(starts) == 0 || starts[0][0] != 0 || !strings.HasSuffix(text, "]") {
		p.Errorf(s.Pos,
			"JOB_CONTROLS is %q; write SUSPEND[action] RESUME[action] TERMINATE[action], each a signal or a command",
			s.Value)
		return
	}
	actions := map[string]*model.Action{"SUSPEND": &h.Suspend, "RESUME": &h.Resume, "TERMINATE": &h.Terminate}
	for i, at := range starts {
		end := len(text) - 1
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		*actions[strings.ToUpper(text[at[2]:at[3]])] = p.action(s, strings.TrimSpace(text[at[1]:end]))
	}
}

func (p *parser) action(s syntax.Setting, text string) model.Action {
	switch signal, known := model.ParseSignal(text); {
	case known:
		return model.Action{Signal: signal}
	case text == "CHKPNT":
		p.Warnf(s.Pos, "this version makes no checkpoints, so CHKPNT has no effect")
		return model.Action{}
	case strings.HasPrefix(text, "SIG") && !strings.ContainsAny(text, " /="):
		p.Errorf(s.Pos, "%s is not a signal; give one such as SIGTSTP, or a command", text)
	}
	return model.Action{Command: text}
}

// readApplications reads lsb.applications.
func (p *parser) readApplications() {
	for _, section := range p.sections("lsb.applications", "Application") {
		var a model.Application
		control := func(into *model.Action) func(syntax.Setting) {
			return func(s syntax.Setting) { *into = p.action(s, strings.TrimSpace(s.Value)) }
		}
		honoured := p.withProtection(&a.Protection, handlers{
			"NAME":            name(p, &a.Name),
			"DESCRIPTION":     func(s syntax.Setting) { a.Description = strings.ToValidUTF8(s.Value, "\ufffd") },
			"RES_REQ":         p.requirement(&a.Requirement),
			"JOB_CWD":         p.shellLine(&a.Hooks.WorkDir),
			"RERUNNABLE":      p.flag(&a.Rerunnable),
			"ENV_VARS":        func(s syntax.Setting) { a.Hooks.Env = p.variables(s) },
			"SUSPEND_CONTROL": control(&a.Hooks.Suspend), "RESUME_CONTROL": control(&a.Hooks.Resume),
			"TERMINATE_CONTROL": control(&a.Hooks.Terminate),
			"RUNTIME":           p.estimate(&a.Estimate), "ESTIMATED_RUNTIME": p.estimate(&a.Estimate),
		})
		var requeue model.RequeuePolicy
		p.addRequeueKeys(&requeue, honoured)
		p.apply(keys{
			honoured: p.withHooks(&a.Hooks, p.withLimits(&a.DefaultLimits, &a.MaxLimits, honoured)),
			lsf:      lsfSection("lsb.applications", "Application"),
		}, syntax.Settings(section.Lines, &p.Problems))
		if requeue.Written != "" || requeue.Most != 0 {
			a.Requeue = &requeue
		}
		switch {
		case a.Name == "":
			p.Errorf(section.Pos, "this application has no name; add NAME")
		case p.config.Application(a.Name) != nil:
			p.Errorf(section.Pos, "application %q is defined already; remove one or rename it", a.Name)
		default:
			p.config.Applications = append(p.config.Applications, a)
		}
	}
	chosen := model.ApplicationName(bare(p.defaultApplication))
	if chosen != "" && p.config.Application(chosen) == nil {
		p.Errorf(p.defaultApplication.Pos,
			"DEFAULT_APPLICATION names unknown application %q; define it in lsb.applications", chosen)
	}
	p.config.DefaultApplication = chosen
}

var variable = regexp.MustCompile(`^\s*([A-Za-z_]\w*)=(?:'([^']*)'|([^,']*))\s*(?:,|$)`)

func (p *parser) variables(s syntax.Setting) (env []string) {
	for text := p.shellText(s); text != ""; {
		m := variable.FindStringSubmatch(text)
		if m == nil {
			p.Errorf(s.Pos, `ENV_VARS cannot be read from %q on; write "NAME='value',NAME='value'"`, text)
			break
		}
		env = append(env, m[1]+"="+m[2]+strings.TrimSpace(m[3]))
		text = text[len(m[0]):]
	}
	return slices.Clip(env)
}
