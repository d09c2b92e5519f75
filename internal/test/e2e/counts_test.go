package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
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
		s.startHost(name, count)
	}
	s.await("", fmt.Sprint(`test $(bhosts | grep -c ' ok ') = `, len(slots)))
	return strings.TrimSpace(s.output("scoria dashboard"))
}

func (s *site) startHost(name string, slots int) {
	s.start(name, "", fmt.Sprintf("agent --dir %s --token-file %[1]s.token --slots %d", name, slots)+
		" --master 127.0.0.1:$(cat state/master/listen)")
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
	for _, script := range []string{"testdata/follow.js", "testdata/truth.js"} {
		b.await("(() => {\n"+string(must(os.ReadFile(script)))+"\nreturn true })()", "true")
	}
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
	b.await("[...kindsFollowed].sort()", "capacity,events,held,hosts,jobs,slots,used")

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

// newEventfulSite has jobs that have been rerun, guarantees of packages and hosts in use, a line, and a dead host.
func newEventfulSite(t *testing.T) (s *site, url string) {
	s = newSite(t)
	s.configure("lsb.queues", "Begin Queue\nQUEUE_NAME = normal\nEnd Queue\n"+
		"Begin Queue\nQUEUE_NAME = urgent\nPRIORITY = 90\nEnd Queue\n")
	var classes, pools string
	for _, p := range [][3]string{{"packs", "package[slots=1]", "h2"}, {"whole", "hosts", "h3"}} {
		classes += fmt.Sprintf("Begin ServiceClass\nNAME = of_%s\nGOALS = [GUARANTEE]\nEnd ServiceClass\n", p[0])
		pools += fmt.Sprintf("Begin GuaranteedResourcePool\nNAME = %s\nTYPE = %s\nHOSTS = %s\n"+
			"DISTRIBUTION = ([of_%[1]s, 1])\nEnd GuaranteedResourcePool\n", p[0], p[1], p[2])
	}
	s.configure("lsb.serviceclasses", classes)
	s.configure("lsb.resources", pools)
	url = s.startHosts(2, 2, 2)
	s.output(`set -e
		bsub -m h1 -J 'flaky[1-3]' exit 1
		bsub -m h1 exit 2
		bsub -H -J 'never[1-3]' true; bkill 3
		bwait -w 'ended(1) && ended(2)'
		brequeue -e '1[1-2]' 2; brequeue -e -H '3[1]'
		bwait -w 'ended(1) && ended(2)'
		bsub -sla of_packs -m h2 -n 2 sleep 1000
		bsub -sla of_whole -m h3 sleep 1000`)
	s.await("", "is RUN 4 5")
	s.output(`set -e
		bsub -q urgent -m h2 -J 'first[1-2]' sleep 1000
		bsub -m h2 -J 'older[1-3]' sleep 1000; bstop '7[2]'
		bsub -m h2 sleep 1000; bsub -m h2 sleep 1000; bsub -m h2 sleep 1000
		btop 9`)
	return s, url
}

func TestEndsEventsGuaranteesAndLinesLeadToWhatTheyCount(t *testing.T) {
	t.Parallel()
	s, url := newEventfulSite(t)
	b := newBrowser(t, url)
	b.open("/")
	b.shows("#exited", "10")
	b.learnToFollow()
	b.resolves(`followAll("/", "/queues", "/capacity", "/jobs/10")`, "")
	exited := b.value(`document.querySelector("#exited a").getAttribute("href")`)
	b.lists(exited, "1[1] 1[1] 1[2] 1[2] 1[3] 2 2 3[1] 3[2] 3[3]")
	b.lists("/capacity/events?kind=failed_run&zone=-", "h1:1[1] h1:1[1] h1:1[2] h1:1[2] h1:1[3] h1:2 h1:2")
	b.lists("/capacity/events?kind=joined", "h1 h2 h3")
	b.lists("/capacity/events?kind=joined&zone=!east,west", "h1 h2 h3")
	b.resolves(`listed("/hosts?zone=!-,east")`, "")

	b.open("/queues")
	b.shows("#guarantees a.count", "2 1")
	b.follow("#guarantees a.count")
	b.shows(column("#hosts", 1, 3), "h2 2")
	b.says(".chip", "packs/of_packs")

	b.open("/jobs/10")
	b.shows(`#verdict a[href*="ahead="]`, "2 4")
	b.follow(`#verdict a[href*="ahead_in_line"]`)
	b.shows(column("#jobs", 1, 3), "9 PEND 7 2 PEND of 3 8 PEND")

	// On a phone, the buttons of the ends that stand are in view.
	b.signIn(s.output("scoria token user"))
	b.do(chromedp.EmulateViewport(360, 700))
	b.open(exited)
	b.await(`[...document.querySelectorAll("[data-action]")]
		.filter(button => button.getBoundingClientRect().right <= innerWidth).map(button => button.ariaLabel)`,
		"rerun job 3,rerun job 2,rerun job 1")
	b.press("3", "rerun")
	b.shows("#question",
		"Rerun all 2 failed elements of job 3? That takes in 2 that were killed by a user or an administrator.")

	s.crash("h3")
	b.open("/hosts?state=away")
	b.shows(column("#hosts", 3, 4), "1 of 2 1")
	b.open("/capacity/events?kind=left")
	b.shows(column("#events", 2, 3), "h3 left")
	s.startHost("h3", 2)

	// Where jobs are hidden, neither a line nor an event tells of them.
	s.configure("lsb.params", "Begin Parameters\nSECURE_JOB_INFO_LEVEL = 4\nEnd Parameters\n")
	s.output("badmin reconfig")
	for _, e := range []exchange{
		{"GET /jobs?ahead=10:ahead_in_line", "", 200, "No job matches"},
		{"GET /capacity/events?kind=failed_run", "", 200, "a run failed\n      <td><td class=\"prose\">\n"},
		{"GET /jobs?ahead=10:odd", "", 400, "a job and a reason"},
		{"GET /capacity/events?kind=odd", "", 400, "failed_run"},
		{"GET /hosts?guarantee=packs/of_whole", "", 404, "No pool of hosts or packages"},
	} {
		e.check(t, nil, url)
	}
}
