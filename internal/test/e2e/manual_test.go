package e2e_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheReadmesFirstJobRunsAsPasted(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(string(must(os.ReadFile("../../../README.md"))), "    make build\n")
	lines, _, _ := strings.Cut(section, "\n\n")
	s := newSite(t)
	must(0, os.Symlink(binary(""), s.dir+"/bin"))
	if got := s.output("exec 2>up.log\n" + lines + "\nkill $!; wait"); !strings.Contains(got, "\nhello\n") {
		t.Errorf("it printed %q\n%s", got, s.logs())
	}
}

// examples returns the indented blocks of a page.
func examples(page string) (blocks []string) {
	for _, block := range regexp.MustCompile(`\n\n((?:    .*\n|\n)+)`).FindAllStringSubmatch(
		string(must(os.ReadFile(page))), -1) {
		blocks = append(blocks, strings.ReplaceAll("\n"+block[1], "\n    ", "\n")[1:])
	}
	return blocks
}

var (
	shellLine = regexp.MustCompile(`^(b[a-z]+|ls[a-z]+|scoria|curl|cp|API=\S*|eval) `)
	// What needs a terminal, another machine, another daemon or a time of day, or never
	// ends, is left to the other tests.
	notHere = regexp.MustCompile(
		`^(scoria (up|master|agent|restore|members re)|bsub -Is|bpeek -f|curl -N|blaunch|bwait|brsvadd -N|bsub -U)`)
	// setting gives the examples the jobs, hosts and files that they speak of.
	setting = `set -e
		curl() { command curl -f "$@"; }
		eval "$(scoria env)"
		printf '#!/bin/sh\n#BSUB -J script\n' | tee job.sh step >/dev/null; chmod +x job.sh step
		for name in build lint1 3 4 5 6 7 'sim[1-100]'; do bsub -J "$name" true; done; bwait -w 'ended(8)'
		printf '1 0 0 60 1 -1 -1 1 60 -1 1 1 1 1 1 1 -1 -1\n' | gzip >trace.swf.gz
		scoria export --lsb-acct >lsb.acct; gzip <lsb.acct >lsb.acct.1.gz
		chmod go+x .; ln -s "$SCORIA_DIR/conf" FOLDER; scoria label add ssd
		printf 'Begin HostGroup\nGROUP_NAME GROUP_MEMBER\nrack2 (node*)\nEnd HostGroup\n' >FOLDER/lsb.hosts
		badmin reconfig
		scoria token user ana >/dev/null
	`
)

func TestTheManualsCommandsRunAsPasted(t *testing.T) {
	for _, tool := range []string{"curl", "gzip"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	for _, page := range must(filepath.Glob("../../../docs/*.md")) {
		var lines []string
		for line := range strings.Lines(strings.ReplaceAll(strings.Join(examples(page), ""), "\\\n", "")) {
			if shellLine.MatchString(line) && !notHere.MatchString(line) && filepath.Base(page) != "commands.md" {
				lines = append(lines, line)
			}
		}
		// A page may use a licence before it shows how to make one.
		if i := slices.IndexFunc(lines, func(line string) bool {
			return strings.HasPrefix(line, "scoria resource create")
		}); i > 0 {
			lines[0], lines[i] = lines[i], lines[0]
		}
		if len(lines) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.start("up", "", "up --name node01 --slots 8")
			// set -e passes over a failure to the left of &&.
			const check = "[ $? = 0 ]\n"
			s.output(setting + "set -x\n" + strings.Join(lines, check) + check)
		})
	}
}

func TestTheManualsSectionsAreAccepted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	count := 0
	files := map[string]string{
		"lsb.queues": "Begin Queue\nQUEUE_NAME = regress\nEnd Queue\n",
		"lsf.shared": "Begin Resource\nRESOURCENAME TYPE\nverilog Numeric\nvcs_licence Numeric\nEnd Resource\n",
	}
	fileOf := map[string]string{
		"Queue": "lsb.queues", "UserGroup": "lsb.users", "InstanceType": "lsb.pools", "Pool": "lsb.pools",
		"Limit": "lsb.resources", "Application": "lsb.applications", "Host": "lsb.hosts",
		"ServiceClass": "lsb.serviceclasses", "GuaranteedResourcePool": "lsb.resources",
	}
	for _, page := range must(filepath.Glob("../../../docs/*.md")) {
		for _, m := range regexp.MustCompile(`(?ms)^Begin (\w+)$.*?^End \w+\n`).FindAllStringSubmatch(
			strings.Join(examples(page), ""), -1) {
			files[fileOf[m[1]]] += m[0]
			count++
		}
	}
	for name, content := range files {
		must(0, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o644))
	}
	if r := s.run("", "scoria check ."); r.status != 0 || strings.Contains(r.stderr, "no effect") ||
		count < len(fileOf) {
		t.Errorf("of %d sections: %+v", count, r)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range slices.Concat(must(filepath.Glob("../../../*.md")),
		must(filepath.Glob("../../../docs/*.md"))) {
		for _, m := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(
			string(must(os.ReadFile(page))), -1) {
			path := filepath.Join(filepath.Dir(page), cmp.Or(m[1], filepath.Base(page)))
			_, err := os.Stat(path)
			target, _ := os.ReadFile(path) // a folder has no headings
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(m[2], "-", `[ ,-]+`) + `$`)
			if err != nil || m[2] != "" && !heading.MatchString(strings.ReplaceAll(string(target), "'", "")) {
				t.Errorf("%s links to %s (%v)", page, m[0][1:], err)
			}
		}
	}
}
