package e2e_test

import (
	"strings"
	"testing"
)

func TestNoCommandOrPageShowsAFormatCharacter(t *testing.T) {
	t.Parallel()
	const reversing, invisible, persian = "\u202e", "\u2062", "نامه\u200cها"
	s := newSite(t)
	s.env = append(s.env, "X=x"+reversing+invisible+"y")
	s.output(`mkdir conf "$X"
		printf 'Begin Queue\nQUEUE_NAME = normal\nDESCRIPTION = %s\nPRE_EXEC = : %s\nEnd Queue\n' $X $X >conf/lsb.queues`)
	s.start("up", "", "up --name h1 --slots 4 --conf conf")
	s.output(`set -e; cd "$X"
		submit() {
			printf '#BSUB -J "%s" -P "%s" -Jd "%s" -o "%s.out" -E ": %s"\n%s %s\n' \
				"$X$1" $X $X $X $X "$2" $X | (shift 2; bsub "$@")
		}
		submit '' 'gate running 0'
		submit '[1-2]' true -H
		submit '' true -H; bmod -cwd "/no/$X" 3; bresume 3
		bsub -w "done($X)" true
		bsub -H -J ` + persian + ` true
		bsub -H -g "/$X" true`)
	s.await("", "is EXIT 3 && procs RS running")
	s.output(`badmin hclose -C "$X" h1`)

	check := func(what, shown string) {
		if shown == "" {
			t.Errorf("%s showed nothing", what)
		}
		for line := range strings.Lines(shown) {
			if strings.ContainsAny(line, reversing+invisible) {
				t.Errorf("%s showed %+q", what, line)
			}
		}
	}
	for line := range strings.SplitSeq(`bjobs -a; bjobs -aw; bjobs -al; bjobs -a -UF; bjobs -a -W; bjobs -A; bjobs -p
		bjobs -a -o 'name proj_name job_description command sub_cwd dependency'; bjobs -a -json -o 'name command'
		bjobs -J "no$X"; bjobs -q "$X"; bjobs "-$X"; bhist -a; bhist -al; bacct; bacct -l
		bqueues -l; bqueues -json; bqueues -o description; bhosts -l; bhosts -json; bhosts "$X"; busers "$X"
		bsub -q "$X" true; bsub -m "$X" true; bwait -w "done(no$X)"; badmin reconfig -v
		scoria resource delete "no$X"; scoria check "no$X"; scoria report; scoria report --html -`, "\n") {
		for command := range strings.SplitSeq(line, "; ") {
			r := s.run("", command)
			check(strings.TrimSpace(command), r.stdout+r.stderr)
		}
	}
	url := strings.TrimSpace(s.output("scoria dashboard"))
	owner := map[string]string{"Authorization": "Bearer " + strings.TrimSpace(s.output("scoria token user"))}
	for _, page := range strings.Fields("/ /jobs /jobs?state=all /jobs/1 /jobs/2 /jobs/3 /jobs/4 /queues /hosts") {
		check(page, fetchText(t, url+page, owner))
	}

	if name := s.output("bjobs -noheader -o name 1"); name != "x??y\n" {
		t.Errorf("the name is shown as %+q", name)
	}
	if json := s.output("bjobs -json -o name 1"); !strings.Contains(json, `"x\u202e\u2062y"`) {
		t.Errorf("the name is not whole in %s", json)
	}
	if !strings.Contains(s.output("bjobs -w 5"), persian) ||
		!strings.Contains(fetchText(t, url+"/jobs", owner), persian) {
		t.Error("a name in Persian is not shown as it is written")
	}
}
