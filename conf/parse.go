package conf

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/scoria-sched/scoria/conf/internal/reference"
	"github.com/scoria-sched/scoria/conf/internal/syntax"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// Directory knows the site's Unix users and groups. An error means that it
// could not tell, not that there is no such name.
type Directory interface {
	IsUser(name string) (bool, error)
	GroupMembers(name string) (members []string, found bool, err error)
	// Ask runs one of the site's programs, and returns what it prints.
	Ask(program string, args ...string) (string, error)
}

// Result is what Parse found.
type Result struct {
	// Config is nil if any of the Problems is more than a warning.
	Config   *model.Config
	Problems []Problem
	// Timed says that there are time switches: another time may give another result, but none before Until.
	Timed bool
	Until model.Time

	unitsAreStated bool
}

// parser carries one Parse through the files, each of which builds on those before.
type parser struct {
	syntax.Problems
	source    *Source
	reader    syntax.Reader
	directory Directory
	config    model.Config

	factors                          model.Factors
	preemptable                      syntax.Setting
	defaultQueue, defaultApplication syntax.Setting
	unitsAreStated                   bool
	mostRequeues                     int32
	// groupLines has the line of each group in lsb.users, read yet or not.
	groupLines     map[model.GroupName]int
	saysRerunnable map[model.QueueName]bool
}

// Parse returns the configuration in force at the given time.
func (s *Source) Parse(now time.Time, directory Directory) Result {
	p := &parser{source: s, directory: directory, groupLines: map[model.GroupName]int{}}
	p.reader = syntax.Reader{Include: s.read, Now: now, Problems: &p.Problems}
	p.config.Cluster = s.cluster

	site := p.readSiteConf()
	p.readParams()
	p.readShared()
	p.resolvePreemptable()
	p.readGroups()
	p.readCluster()
	p.readQueues()
	p.chooseDefaultQueues()
	p.readApplications()
	p.readHosts()
	p.readPools()
	p.readResourcePolicy()
	p.noteUnreadFiles()
	p.config.ClientFiles = p.clientFiles(site)

	result := Result{
		Config: &p.config, Problems: p.Problems, Timed: p.reader.Timed, Until: p.reader.Until,
		unitsAreStated: p.unitsAreStated,
	}
	if slices.ContainsFunc(p.Problems, func(problem Problem) bool { return !problem.Warning }) {
		result.Config = nil
	}
	slices.SortStableFunc(result.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	result.Problems = slices.Compact(result.Problems)
	return result
}

func (p *parser) lines(name string) []syntax.Line {
	path, data, err := p.source.locate(name)
	if err != nil {
		p.Errorf(syntax.Pos{File: path}, "cannot be read: %v; make it readable by the master", err)
	}
	return p.reader.Lines(path, data)
}

// sections returns a file's sections whose names are among the words of wanted.
// It warns of those that LSF has beside them, and rejects any other.
func (p *parser) sections(file, wanted string) []syntax.Section {
	kind := file
	if strings.HasPrefix(file, "lsf.cluster.") {
		kind = "lsf.cluster"
	}
	var found []syntax.Section
	for _, section := range syntax.Sections(p.lines(file), &p.Problems) {
		lsf, isLSFs := reference.Find(kind, section.Name)
		switch {
		case slices.ContainsFunc(strings.Fields(wanted), section.Is):
			found = append(found, section)
		case !isLSFs:
			p.Errorf(section.Pos, "%s has no %s section; write %s", file, section.Name, sectionNames(kind, wanted))
		case section.IsEmpty():
		case lsf.Restricts:
			p.Warnf(section.Pos, "this version does not act on %s sections; what this one sets is NOT enforced",
				section.Name)
		default:
			p.Warnf(section.Pos, "this version does not act on %s sections; this one has no effect", section.Name)
		}
	}
	return found
}

func sectionNames(file, wanted string) string {
	names := strings.Fields(wanted)
	for _, section := range reference.Sections() {
		if section.File == file && !slices.Contains(names, section.Name) {
			names = append(names, section.Name)
		}
	}
	return strings.Join(names, " or ")
}

// readResourcePolicy reads lsb.resources, and the service classes that it names.
func (p *parser) readResourcePolicy() {
	wanted := "Limit"
	// Release 0.1.0 passed over guarantees, and the files that it has stored keep their meaning.
	if !p.source.oneUnit {
		wanted += " GuaranteedResourcePool Price"
		p.readServiceClasses()
	}
	for _, section := range p.sections("lsb.resources", wanted) {
		switch {
		case section.Is("Limit"):
			p.readLimits(section)
		case len(section.Lines) == 0:
		case section.Is("Price"):
			p.readPrice(section)
		default:
			p.readGuaranteePool(section)
		}
	}
}

// noteUnreadFiles is for those of LSF's other files that restrict jobs.
func (p *parser) noteUnreadFiles() {
	for _, file := range []string{"lsb.globalpolicies", "lsf.licensescheduler"} {
		if lines := p.lines(file); len(lines) > 0 {
			whole := syntax.Pos{File: lines[0].File}
			p.Warnf(whole, "this version does not act on this file; what it sets is NOT enforced")
		}
	}
}

// Problem is a fault in the configuration, or a warning.
type Problem = syntax.Problem

// Repeated returns those of the warnings that were among the earlier ones, though an edit may have moved them.
// Where a file has more of one text than before, any of them that is not on an old line may be the new one.
func Repeated(problems, earlier []Problem) (repeated []Problem) {
	anywhere := func(p Problem) Problem {
		p.Line = 0
		return p
	}
	wasThere := map[Problem]bool{}
	added := map[Problem]int{}
	for _, p := range earlier {
		wasThere[p] = true
		added[anywhere(p)]--
	}
	for _, p := range problems {
		added[anywhere(p)]++
	}
	for _, p := range problems {
		if p.Warning && (wasThere[p] || added[anywhere(p)] <= 0) {
			repeated = append(repeated, p)
		}
	}
	return repeated
}
