package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (s *site) configure(file, text string) {
	must(0, os.MkdirAll(filepath.Join(s.dir, "conf"), 0o755))
	must(0, os.WriteFile(filepath.Join(s.dir, "conf", file), []byte(text), 0o644))
}

// startHosts has h1, the master's, and then h2 and so on, with so many slots each. It returns the dashboard's address.
func (s *site) startHosts(slots ...int) string {
	s.configure("lsf.conf", "LSF_ROOT_USER=Y\n")
	s.start("up", "", fmt.Sprint("up --name h1 --conf conf --slots ", slots[0]))
	for i, count := range slots[1:] {
		name := fmt.Sprint("h", i+2)
		s.output(fmt.Sprintf("scoria token agent %s >%[1]s.token", name))
		s.start(name, "", fmt.Sprintf("agent --dir %s --token-file %[1]s.token --slots %d", name, count)+
			" --master 127.0.0.1:$(cat state/master/listen)")
	}
	s.await("", fmt.Sprint(`test $(bhosts | grep -c ' ok ') = `, len(slots)))
	return strings.TrimSpace(s.output("scoria dashboard"))
}

// newSpreadSite has arrays and a parallel job over three hosts, in states that stay.
func newSpreadSite(t *testing.T) (s *site, url string) {
	s = newSite(t)
	s.configure("lsb.queues", `Begin Queue
QUEUE_NAME = normal
FAIRSHARE = USER_SHARES[[design, 3] [default, 1]]
UJOB_LIMIT = 20
End Queue
Begin Queue
QUEUE_NAME = short
End Queue
`)
	s.configure("lsb.users", "Begin UserGroup\nGROUP_NAME GROUP_MEMBER USER_SHARES\n"+
		"design (me ana) ([default, 1])\nEnd UserGroup\n")
	s.configure("lsf.shared", "Begin Resource\nRESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION\n"+
		"sim Numeric () N (a simulator)\nEnd Resource\n")
	s.configure("lsf.cluster.lab", "Begin ResourceMap\nRESOURCENAME LOCATION\n"+
		"sim (1@[h1] 2@[h2 h3])\nEnd ResourceMap\n")
	s.configure("lsb.serviceclasses", "Begin ServiceClass\nNAME = tapeout\nGOALS = [GUARANTEE]\nEnd ServiceClass\n")
	s.configure("lsb.resources", "Begin GuaranteedResourcePool\nNAME = farm\nTYPE = slots\n"+
		"DISTRIBUTION = ([tapeout, 2])\nEnd GuaranteedResourcePool\n")
	url = s.startHosts(4, 4, 4)
	s.output(`set -e
		bsub -q short -J 'quick[1-8]' 'exit $((LSB_JOBINDEX > 5 ? LSB_JOBINDEX % 2 + 1 : 0))'
		bwait -w 'ended(1)'
		bsub -J 'licensed[1-6]' -R 'rusage[sim=1]' sleep 1000
		bsub -q short -J wide -sla tapeout -n 3 -R 'span[ptile=1]' sleep 1000`)
	s.await("", "is RUN 3 '2[1-3]'")
	s.output(`set -e
		bsub -J 'Regress[1-60]' -g /chip/nightly sleep 1000
		bsub -J local -m h1 -R 'rusage[sim=1]' sleep 1000
		bsub -J held -H -R 'rusage[sim=1]' sleep 1000
		bsub -J 2 -w 'ended(2) && ended(3)' -R 'rusage[sim=1]' sleep 1000`)
	s.await("", "is RUN '4[1-6]'")
	s.output("bstop '4[2]' '4[60]'; bkill '4[50-52]'; badmin hclose h3")
	s.await("", "is USUSP '4[2]'")
	return s, url
}

func (b *browser) learnToFollow() {
	b.t.Helper()
	b.await("(() => {\n"+string(must(os.ReadFile("testdata/follow.js")))+"\nreturn true })()", "true")
}

// lists waits until an address has exactly those that a command prints, one to a line.
func (b *browser) lists(path, printed string) {
	b.t.Helper()
	names := strings.Fields(strings.ReplaceAll(printed, "[0]", ""))
	if len(names) == 0 {
		b.t.Fatalf("the command for %s has listed nothing", path)
	}
	slices.Sort(names)
	b.resolves(fmt.Sprintf("listed(%q)", path), strings.Join(names, ","))
}

func (s *site) refs(options string) string {
	return s.output(`bjobs -u all -noheader -o 'id jobindex' ` + options + ` | awk '/^[0-9]/ {print $1 "[" $2 "]"}'`)
}

func TestEveryCountLeadsToWhatItCounts(t *testing.T) {
	t.Parallel()
	s, url := newSpreadSite(t)
	b := newBrowser(t, url)
	b.open("/")
	b.shows("#submitted", s.count("-a"))
	b.shows("#running,#suspended,#pending", s.count("-r")+s.output("bjobs -o stat | grep -c USUSP")+s.count("-p"))
	b.learnToFollow()
	b.resolves(`followAll("/", "/jobs", "/jobs?host=h2", "/jobs/1", "/jobs/2", "/jobs/3", "/jobs/4", "/jobs/4[40]",
		"/jobs/5", "/jobs/7", "/fairshare", "/fairshare?account=design&resource=sim", "/queues", "/hosts", "/capacity",
		"/capacity?by=zone", "/scheduler")`, "")
	b.await("[...kindsFollowed].sort()", "capacity,held,hosts,jobs,slots,used")

	for path, options := range map[string]string{
		"/jobs": "-a", "/jobs?state=running": "-r", "/jobs?state=pending": "-p",
		"/jobs?state=finished": "-d", "/jobs?queue=short": "-a -q short", "/jobs?host=h1&state=started": "-m h1",
		"/jobs?host=h2&state=started": "-m h2", "/jobs?host=h3&state=running": "-r -m h3",
		"/jobs?group=/chip": "-a -g /chip/nightly", "/jobs?class=tapeout": "-sla tapeout",
		"/jobs?q=REGRESS[1-60]": "-a 4",
	} {
		b.lists(path, s.refs(options))
	}
	b.lists("/jobs?state=suspended", "4[2]")
	b.lists("/hosts?state=closed", s.output(`bhosts -w | awk '$2 == "closed_Adm" {print $1}'`))

	b.open("/hosts")
	b.shows(`#hosts [data-key=h2] td:is(:nth-child(4), :nth-child(5))`,
		s.output(`bhosts h2 | awk 'NR>1 {print $6, $7 + $8}'`))
	// Each location has its own holders. Job 5 can wait only at the first, and 6 and 7 do not wait for it at all.
	b.open("/queues")
	b.shows(column("#resources", 2, 3, 6, 7, 8), "1 1 4 me 1 me 4 2 2 3 me 2 me 3")
	b.shows("#groups td", "/chip 51 6 /chip/nightly 51 6")
	b.says("#guarantees", "tapeout")

	b.signIn(s.output("scoria token user"))
	b.open("/jobs/7")
	b.shows(column("#awaited", 1, 3), "3 RUN 2 3 RUN, 3 PEND")
	b.open("/jobs?q=2")
	b.shows(column("#jobs", 1), "2 7")
	b.open("/jobs?q=l&state=ready")
	b.shows(column("#jobs", 1, 8), "5 Not enough job slot(s): 1 host 2 Not enough job slot(s): 2 hosts")
	b.open("/jobs/1")
	b.shows("#causes td", "Exited with exit code 1 2 Exited with exit code 2 1")
}

func TestElementsAreListedByWhatIsTrueOfEach(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure("lsb.queues",
		"Begin Queue\nQUEUE_NAME = normal\nEnd Queue\nBegin Queue\nQUEUE_NAME = other\nEnd Queue\n")
	b := newBrowser(t, s.startHosts(1))
	s.output(`set -e
		bsub -H -J 'apart[1-5]' true; bswitch other '1[1-2]'; bkill '1[1-3]'
		bsub -H -J 'midway[1-4]' true; bkill '2[1]'; bswitch other 2; bkill '2[2]'
		bsub -J 'paired[11-15]' -w 'ended(1[*])' -g '/blank ' -H true`)
	b.open("/")
	b.learnToFollow()
	compare := func() {
		t.Helper()
		b.lists("/jobs?queue=other", s.refs("-a -q other"))
		b.lists("/jobs?queue=normal", s.refs("-a -q normal"))
	}
	compare()
	b.lists("/jobs?group=/blank+", s.refs("3"))

	b.signIn(s.output("scoria token user"))
	b.open("/jobs/3[14]")
	b.shows(column("#awaited", 1, 3), "1 1 PSUSP of 5")
	b.open("/jobs?q=3&queue=other")
	b.says("main", "No job matches")
	b.open("/jobs/3")
	b.press("3", "resume")
	b.shows("#question", "Resume all 5 stopped elements of job 3?")

	s.output("bkill 0; bwait -w 'ended(1) && ended(2) && ended(3)'")
	b.open("/")
	b.learnToFollow()
	compare()
}
