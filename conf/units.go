package conf

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/internal/text"
	"github.com/scoria-sched/scoria/scheduler/model"
)

const (
	unitKey = "LSF_UNIT_FOR_LIMITS"
	// lsfUnitsKey asks for what LSF does without unitKey, which no value of that says. LSF passes over it.
	lsfUnitsKey = "SCORIA_LSF_UNITS"

	// implausibleMB is the least bare limit that is surely in LSF's KB: it would be 98 GB.
	implausibleMB = 100_000
)

// installationKeys are written by LSF's installer. Scoria has no use for them, so they mark a file as LSF's.
var installationKeys = []string{"LSF_CONFDIR", "LSB_CONFDIR", "LSB_SHAREDIR", "LSF_TOP"}

var unitPrefixes = []string{"K", "M", "G", "T", "P", "E"}

// unitSettings are the keys of lsf.conf that say what a size without a unit means.
type unitSettings struct {
	unit, lsfUnits syntax.Setting
	// mark is the first of the installationKeys, in a file that has neither of those.
	mark       syntax.Setting
	scalesTemp bool
}

// honourUnits adds those keys, given all of lsf.conf.
func (p *parser) honourUnits(u *unitSettings, site []syntax.Setting, honoured handlers) {
	honoured[unitKey] = keep(&u.unit)
	honoured[lsfUnitsKey] = keep(&u.lsfUnits)
	honoured["LSF_ENABLE_TMP_UNIT"] = p.flag(&u.scalesTemp)
	i := slices.IndexFunc(installationKeys, func(key string) bool { return has(site, key) })
	if i >= 0 && !has(site, unitKey) && !has(site, lsfUnitsKey) {
		honoured[installationKeys[i]] = keep(&u.mark)
	}
}

func (p *parser) chooseUnits(u unitSettings) {
	c := &p.config
	c.Unit = model.MB
	if u.unit.Value != "" {
		p.readUnit(u.unit)
	}
	p.unitsAreStated = u.unit.Value != "" || u.lsfUnits.Value != ""
	if p.source.oneUnit {
		return
	}
	if c.Unit != model.MB && !u.scalesTemp {
		c.TempUnit = model.MB
	}

	var asInLSF bool
	switch {
	case u.lsfUnits.Value != "":
		p.flag(&asInLSF)(u.lsfUnits)
	case u.mark.Value != "":
		asInLSF = true
		p.Warnf(u.mark.Pos, "%s marks this file as LSF's, so as there a bare limit is in KB "+
			"and any other size in MB; set %s=Y to confirm that, or %s", u.mark.Key, lsfUnitsKey, unitKey)
	}
	if asInLSF && u.unit.Value != "" {
		p.Errorf(u.lsfUnits.Pos, "%s=Y is for a site without %s; keep one", lsfUnitsKey, unitKey)
	}
	if asInLSF {
		c.LimitUnit = model.KB
	}
}

func (p *parser) readUnit(s syntax.Setting) {
	i := slices.Index(unitPrefixes, strings.TrimSuffix(strings.ToUpper(bare(s)), "B"))
	if i < 0 {
		p.Errorf(s.Pos, "%s is %q; give KB, MB, GB, TB, PB or EB", s.Key, s.Value)
		return
	}
	p.config.Unit = model.KB << (10 * i)
}

// unitName is for a unit that readUnit gives.
func unitName(unit model.Bytes) string {
	_, prefix := text.ScaleSize(float64(unit/model.KB), unitPrefixes...)
	return prefix + "B"
}

// size reads a limit. A bare one may have been copied from LSF without its lsf.conf.
func (p *parser) size(s syntax.Setting, word string) (model.Bytes, error) {
	n, err := strconv.ParseFloat(word, 64)
	if err == nil && n != 0 && !p.unitsAreStated && p.config.LimitUnit == 0 {
		report := p.Warnf
		if n >= implausibleMB && !p.source.oneUnit {
			report = p.Errorf
		}
		report(s.Pos, "%s %s means MB here, and meant KB to LSF; give it a unit, or set %s=Y or %s=MB in lsf.conf",
			s.Key, word, lsfUnitsKey, unitKey)
	}
	return model.ParseSize(word, p.config.UnitOfLimits())
}

// KeepUnits makes it an error if bare limits would change their unit without any line that says so,
// as when lsf.conf gains or loses an installation key. Users' scripts depend on that unit.
func (r *Result) KeepUnits(inForce *model.Config) {
	if r.Config == nil || r.unitsAreStated || len(inForce.Queues) == 0 || r.Config.LimitUnit == inForce.LimitUnit {
		return
	}
	before, after := inForce.UnitOfLimits(), r.Config.UnitOfLimits()
	if before == after {
		return
	}
	message := fmt.Sprintf("no unit is set, and the files would change what bare sizes mean: a limit is in %s now, "+
		"and would be in %s; set %s, or %s=Y for limits in KB and other sizes in MB",
		unitName(before), unitName(after), unitKey, lsfUnitsKey)
	r.Problems = append(r.Problems, Problem{File: "lsf.conf", Text: message})
	r.Config = nil
}

func (p *parser) unitOfThreshold(index model.ResourceName) model.Bytes {
	if p.source.oneUnit {
		return model.MB
	}
	return p.config.UnitOf(index)
}
