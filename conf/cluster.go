package conf

import (
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/scheduler/resreq"
)

// readCluster reads lsf.cluster.NAME.
func (p *parser) readCluster() {
	for _, section := range p.sections("lsf.cluster."+p.source.cluster, "ClusterAdmins Host ResourceMap Parameters") {
		switch {
		case section.Is("Host"):
			for _, row := range syntax.Table(section, "HOSTNAME", &p.Problems) {
				p.readTraits(row)
			}
		case section.Is("ResourceMap"):
			p.readResourceMap(section)
		case section.Is("Parameters"):
			p.apply(keys{lsf: lsfSection("lsf.cluster", "Parameters")}, syntax.Settings(section.Lines, &p.Problems))
		default:
			honoured := handlers{"ADMINISTRATORS": p.admins(&p.config.Admins)}
			p.apply(keys{honoured: honoured}, syntax.Settings(section.Lines, &p.Problems))
		}
	}
}

// admins reads a list in which a group stands for its members.
func (p *parser) admins(into *[]model.UserName) func(syntax.Setting) {
	return func(s syntax.Setting) {
		for _, word := range words(s) {
			if group := p.group(s, word); group == nil {
				*into = append(*into, model.UserName(word))
			} else if group.AllBut {
				p.Errorf(s.Pos, "group %q would make everybody an administrator; name them instead", word)
			} else {
				*into = append(*into, group.Users...)
			}
		}
	}
}

func (p *parser) readTraits(row syntax.Row) {
	var names []model.HostName
	var traits model.HostTraits
	server := true
	unlessDetected := func(into *string) func(syntax.Setting) {
		return func(s syntax.Setting) {
			if s.Value != "!" {
				name(p, into)(s)
			}
		}
	}
	p.apply(keys{
		honoured: handlers{
			"HOSTNAME":  func(s syntax.Setting) { names = p.hostNames(s, s.Value) },
			"MODEL":     unlessDetected(&traits.Model),
			"TYPE":      unlessDetected(&traits.Type),
			"SERVER":    p.flag(&server),
			"RESOURCES": func(s syntax.Setting) { p.readValues(&traits, s) },
		},
		lsf: lsfSection("lsf.cluster", "Host"),
	}, row.Cells)
	traits.SubmitOnly = !server
	if p.config.HostTraits == nil {
		p.config.HostTraits = map[model.HostName]model.HostTraits{}
	}
	for _, name := range names {
		if _, taken := p.config.HostTraits[name]; taken {
			p.Errorf(row.Pos, "host %q has a row already; keep one", name)
			return
		}
		p.config.HostTraits[name] = traits
	}
}

// readValues reads words such as "bigmem !core scratch=100". A Boolean resource needs no declaring.
func (p *parser) readValues(traits *model.HostTraits, s syntax.Setting) {
	traits.Values = map[model.ResourceName]string{}
	for _, word := range words(s) {
		word, exclusive := strings.CutPrefix(word, "!")
		text, value, hasValue := strings.Cut(word, "=")
		name := model.ResourceName(text)
		r := p.resource(name)
		if r == nil && !hasValue && resreq.ValidName(name) {
			p.config.Resources = append(p.config.Resources, model.Resource{Name: name, Kind: model.Boolean})
			r = p.resource(name)
		}
		switch {
		case name == model.GPUs:
			if n, err := strconv.Atoi(value); err != nil || n < 0 || n > model.MaxHostGPUs {
				p.Errorf(s.Pos, "%q gives no number of GPUs; write one such as ngpus=4", word)
			}
		case r == nil:
			p.Errorf(s.Pos, "%s is not declared; add it to lsf.shared%s", name, p.resourceHint(name))
		case r.Kind == model.Boolean && !hasValue:
			value = "1"
		case r.Kind == model.Boolean || !hasValue:
			p.Errorf(s.Pos, "%s is a %s resource; write a Boolean one by itself, and any other as name=value", name,
				r.Kind)
		default:
			p.checkValue(s.Pos, r, value)
		}
		traits.Values[name] = value
		if exclusive {
			traits.Exclusive = append(traits.Exclusive, name)
		}
	}
}
