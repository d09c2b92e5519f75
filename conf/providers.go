package conf

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text/spelling"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// ec2Keys are the settings of scoria-ec2.
const ec2Keys = "REGION LAUNCH_TEMPLATE LAUNCH_TEMPLATE_VERSION SUBNETS TAGS ENDPOINT"

// providerProgram takes a relative path to be from the configuration's folder.
func (p *parser) providerProgram(s syntax.Setting) string {
	text := p.shellText(s)
	if builtin := strings.ToLower(text); builtin == model.LocalProvider || builtin == model.EC2Provider {
		return builtin
	} else if !strings.Contains(text, "/") {
		p.Errorf(s.Pos, "PROVIDER is %q; give local, ec2, or a program's path such as ./%s", s.Value, text)
		return ""
	} else if !filepath.IsAbs(text) {
		text = filepath.Join(p.source.dir, text)
	}
	path, _ := filepath.Abs(text) // it fails only without a working directory, and then so does what follows
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		p.Warnf(s.Pos, "%s is not a program on this host, so the pool cannot launch anything", s.Value)
	}
	return path
}

// completeProvider gives it the keys that are not a pool's own.
func (p *parser) completeProvider(s *poolSection, poolKeys handlers, rest []syntax.Setting) {
	provider := &s.Provider
	pass := func(setting syntax.Setting) {
		if provider.Settings == nil {
			provider.Settings = map[string]string{}
		}
		value := p.shellText(setting)
		if utf8.ValidString(setting.Key) {
			provider.Settings[setting.Key] = value
		}
	}
	known := maps.Clone(poolKeys)
	usual := 30 * time.Second
	switch provider.Program {
	case model.LocalProvider:
		usual = time.Second
	case model.EC2Provider:
		for key := range strings.FieldsSeq(ec2Keys) {
			known[key] = pass
		}
		if !has(rest, "LAUNCH_TEMPLATE") {
			p.Errorf(s.pos, "a pool on ec2 needs a LAUNCH_TEMPLATE; add its name or id")
		}
	default:
		for _, setting := range rest {
			if meant := spelling.Nearest(setting.Key, maps.Keys(poolKeys)); meant != "" {
				p.Warnf(setting.Pos, "%s is passed to the provider as a key of its own; did you mean %s?", setting.Key,
					meant)
			}
			known[setting.Key] = pass
		}
	}
	p.apply(keys{honoured: known}, rest)
	provider.PollEvery = cmp.Or(provider.PollEvery, usual)
}
