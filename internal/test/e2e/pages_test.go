package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/scoria-sched/scoria/internal/master/series"
	"github.com/scoria-sched/scoria/scheduler/model"
	"github.com/scoria-sched/scoria/storage"
)

func TestAButtonDoesNoMoreThanItSays(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := newBrowser(t, s.startHosts(4, 1))
	s.output("bsub -m h1 sleep 1000; bsub -m h1 sleep 1000; bsub -J 'sim[1-60]' sleep 1000")
	s.await("", "is RUN 1 2 '3[1-3]'")
	b.signIn(s.output("scoria token user"))

	// A host's row of an array is of the elements there.
	there := strings.TrimSpace(s.refs("-r -m h2"))
	b.open("/hosts")
	b.follow("#hosts [data-key=h2] a")
	b.press("3", "kill")
	b.shows("#question", "Kill 1 of the 60 unfinished elements of job 3 ("+there+")?")
	b.click("dialog [value=yes]")
	s.await("", "is EXIT '"+there+"'")
	if ended := strings.TrimSpace(s.refs("-d")); ended != there {
		t.Errorf("these have ended: %s", ended)
	}
	b.open("/jobs")
	b.press("3", "kill")
	b.shows("#question", "Kill all 59 unfinished elements of job 3?")
	b.click("dialog [value=no]")

	// The second of a double click comes as late as can be: when the next job's button is under the pointer.
	b.open("/jobs?state=running&host=h1")
	const stop = `document.querySelector('[data-job="2"] [data-action=stop]')`
	b.await(stop+" !== null", "true")
	var x, y float64
	const middle = "(r => `${r.x + r.width/2} ${r.y + r.height/2}`)"
	must(fmt.Sscan(b.value(middle+"("+stop+".getBoundingClientRect())"), &x, &y))
	b.do(chromedp.MouseClickXY(x, y))
	b.await(fmt.Sprintf("document.elementFromPoint(%v, %v).ariaLabel", x, y), "stop job 1")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	s.output("bsub -m h1 -H sleep 1000; bkill '3[1-60]'; bresume 4")
	b.shows(column("#jobs", 1), "4 1")
	s.output("is USUSP 2 && is RUN 1")

	// An action leaves the page where it is, and the notices are in view there.
	b.do(chromedp.EmulateViewport(1000, 200))
	b.open("/jobs")
	const inView = "(r => r.height > 0 && r.top >= 0 && r.bottom <= innerHeight)(%s.getBoundingClientRect())"
	b.await(`document.querySelector("[data-action]") !== null && (scrollTo(0, 150), scrollY)`, "150")
	b.press("2", "resume")
	b.shows("#outcome", "Job 2 is being resumed.")
	b.await(fmt.Sprintf(inView, "outcome")+" && scrollY", "150")
	const buttonsOn = `[...document.querySelectorAll("[data-action]")].some(button => !button.disabled)`
	isStale := func() {
		t.Helper()
		b.shows("#pause", "Not live")
		b.says("#stale", "The master does not answer")
		b.await(fmt.Sprintf(inView, "stale"), "true")
		b.await(buttonsOn, "false")
	}
	master := s.daemons["up"].cmd.Process
	must(0, master.Signal(syscall.SIGSTOP))
	isStale()
	must(0, master.Signal(syscall.SIGCONT))
	b.shows("#pause,#stale", "Live")
	b.await(buttonsOn, "true")
	s.output("bkill 0")
	s.await("", "is EXIT 1 2 4")
	must(0, s.stop("up"))
	isStale()
}

func TestAJobsPageTellsAllOfIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := newBrowser(t, s.startHosts(2, 2))
	s.output(`set -e
		bsub -J 'crash[1-3]' -o out.%J.%I -e err.%J.%I \
			'echo "<b>said $LSB_JOBINDEX"; echo oops >&2; test -e mended || test $LSB_JOBINDEX = 1 || kill -SEGV $$'
		bwait -w 'ended(1)'
		bsub -n 3 -We 10 -R 'span[ptile=2] rusage[mem=10]' 'echo so far; sleep 1000'
		bsub -n 2 sleep 1000`)
	s.await("", "bpeek 2 | grep -q 'so far'")
	b.signIn(s.output("scoria token user"))

	b.open("/jobs/1[2]")
	b.says("#verdict", "139: signal SEGV (segmentation fault)")
	b.shows(".file", fmt.Sprintf("%s %[1]s/out.1.2 %[1]s/err.1.2", s.dir))
	b.says("#output", "<b>said 2")
	b.says("#output", "oops")
	b.await(`output.innerText.includes("Resource usage summary")`, "false")

	b.open("/jobs/1")
	b.await(`[...document.querySelectorAll("#picture a")].map(cell => cell.className)`, "DONE,EXIT,EXIT")
	s.output("touch mended")
	b.press("1", "rerun")
	b.shows("#question", "Rerun all 2 failed elements of job 1?")
	b.click("dialog [value=yes]")
	s.await("", "is DONE 1")

	b.open("/jobs/3")
	b.says("#forecast", "Starts")
	b.open("/jobs/2")
	b.says("#output", "so far")
	b.says("#uses", "reserved")
	b.follow("#parts a.count")
	b.shows("#hosts tr[data-key]:not(.under) td:first-child", "h1 h2")
	b.open("/jobs?host=h1&state=started")
	b.press("2", "requeue")
	b.shows("#question", "Requeue job 2, on all its 2 hosts? The work so far is lost.")
	s.output("bkill 3")
	b.click("dialog [value=yes]")
	b.says("#outcome", "requeued")
	b.open("/jobs/2")
	b.shows(column("#runs", 1), "1 2")

	s.output("bkill 2")
	s.await("", "is EXIT 2")
	s.crash("h2")
	b.open("/hosts?state=away")
	b.says("#hosts .remark", "left at")
}

func TestAJobThatLacksALicenceLeadsToItsHolders(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := newBrowser(t, s.startHosts(4))
	s.output(`set -e; scoria resource create eda 3
		bsub sleep 1000; bsub -R 'rusage[eda=2]' sleep 1000; bsub -R 'rusage[eda=2]' sleep 1000`)
	s.await("", "is RUN 1 2")
	b.open("/jobs/3")
	b.follow("#resources [data-of=held]")
	b.shows(column("#jobs", 1, 7), "2 2")
}

func TestOutputIsReadAsItsOwnerAndForNobodyElse(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as other users")
	}
	t.Parallel()
	s := newSite(t)
	s.output("chmod 755 .; mkdir -m 777 open; echo secret-of-root >private; chmod 600 private")
	url := s.startHosts(1)
	s.await("ana", "cd open; bsub -K -o out echo plain-words")
	ana := s.bearer("ana")
	exchange{"GET /jobs/1/output", ana, 200, "plain-words"}.check(t, nil, url)
	for _, other := range []string{"", s.bearer("bo"), s.bearer("me")} {
		exchange{"GET /jobs/1/output", other, 403, ""}.check(t, nil, url)
	}
	s.await("ana", "cd open; bsub -K -o logs/ true; rm -r logs")
	exchange{"GET /jobs/2/output", ana, 200, "no such file"}.check(t, nil, url)
	s.output("test ! -e open/logs")
	s.await("ana", "ln -sf ../private open/out")
	exchange{"GET /jobs/1/output", ana, 200, "permission denied"}.check(t, nil, url)
}

func TestAnOpenPageOutlivesAChangeOfLeader(t *testing.T) {
	t.Parallel()
	c := newTrio(t, newSite(t), func(s *site) { s.await("", "bsub -H true") })
	leader, followers := c.settle()
	b := newBrowser(t, strings.TrimSpace(c.output(at(followers[0], "scoria dashboard"))))
	b.open("/jobs")
	b.shows(column("#jobs", 1, 3), "1 PSUSP")
	b.await("window.isSamePage = true", "true")
	c.crash(leader)
	c.await("", "bresume 1; is DONE 1")
	b.shows(column("#jobs", 1, 3)+",#pause,#stale", "Live 1 DONE")
	b.await("window.isSamePage", "true")
}

func TestThePagesFollowAPoolThatLosesASpotHost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure("lsb.pools", `Begin InstanceType
NAME      SLOTS  MEM  PRICE
c5.large  2      4GB  0.25
End InstanceType
Begin Pool
NAME = workers
QUEUE = normal
PROVIDER = local
INSTANCE_TYPES = c5.large
MARKET = spot
MAX_COUNT = 1
End Pool
`)
	b := newBrowser(t, s.startHosts(1))
	const host = "normal-dy-workers-1"
	s.output(`bsub -n 2 -R 'span[hosts=1]' 'trap "" USR2; touch deaf; sleep 1000'`)
	s.await("", "is RUN 1 && test -e deaf")
	b.open("/capacity?by=instance_type")
	b.shows(`#capacity [data-key="c5.large"] td`, "c5.large 1 2 2 4 GB 0.25")
	b.open("/hosts?host=C5.LARGE")
	b.shows("#hosts tr[data-key]:not(.under) td:first-child", host)
	s.output("scoria host reclaim " + host + " --in 1h")
	b.says("#hosts .remark", "reclaimed: it goes by")
	b.learnToFollow()
	b.resolves(`followAll("/", "/capacity", "/capacity?by=instance_type", "/hosts")`, "")
	s.output("scoria host reclaim " + host + " --in 0s")
	b.open("/jobs/1")
	b.says("#runs", "its host was reclaimed")
	b.open("/capacity")
	b.await(`[...document.querySelectorAll("figure")].find(f => f.innerText.startsWith("Hosts leaving"))
		.querySelector(".legend b")?.innerText`, "1")
	b.follow(`.legend a[href*="kind=left"]`)
	b.shows(column("#events", 2, 3, 6), host+" left normal/workers c5.large")
}

func TestAnEmptyClusterSaysWhatToDoAndALongErrorHidesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start("m", "", "master")
	b := newBrowser(t, strings.TrimSpace(s.output("scoria dashboard")))
	for path, hint := range map[string]string{
		"/": "scoria agent", "/jobs": "bsub", "/queues": "bsub", "/hosts": "scoria agent", "/capacity": "lsb.pools",
		"/nowhere": "no page at this address",
	} {
		b.open(path)
		b.says(".hint", hint)
	}
	b.open("/fairshare")
	b.await(`document.querySelector(".hint code") !== null`, "true")

	s.output(`scoria resource create eda 5 --poll-every 1s --poll 'printf "%0600d" 0 >&2; exit 1'`)
	b.open("/queues")
	b.says("#resources .trouble", "its poll failed")
	b.await("resources.offsetWidth <= resources.parentElement.clientWidth && resources.offsetHeight < 200", "true")
}

func TestThePagesShowAMonth(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	dir := filepath.Join(s.dir, "state", "master")
	must(0, os.MkdirAll(dir, 0o700))
	store := must(storage.Open(filepath.Join(dir, "store"), storage.Options{}))
	cluster, accounts := must(series.Open(store, series.Cluster)), must(series.Open(store, series.Accounts))
	// Jobs have finished on the last 29 days.
	const hours, quiet = 31 * 24, 2 * 24
	begin := time.Now().Truncate(time.Hour).Add(-(hours + 1) * time.Hour)
	for hour := range hours + 1 {
		now := model.TimeOf(begin.Add(time.Duration(hour) * time.Hour))
		must(0, cluster.Record(now, series.Sample{
			Gauges: map[series.Key]float64{
				"slots": 100, "slots_used": float64(40 + hour%24), series.KeyOf("user_slots", "ana"): 40,
			},
			Counters: map[series.Key]float64{
				series.KeyOf("jobs_finished_total", "normal", "done"): float64(10 * max(0, hour-quiet)),
			},
		}))
		must(0, accounts.Record(now, series.Sample{Gauges: map[series.Key]float64{
			series.KeyOf("share_has", "normal", "slots", "me"): 0.25,
			series.KeyOf("share_due", "normal", "slots", "me"): 0.5,
		}}))
	}
	must(0, store.Close())
	s.configure("lsb.queues", "Begin Queue\nQUEUE_NAME = normal\nFAIRSHARE = USER_SHARES[[me, 1]]\nEnd Queue\n")
	b := newBrowser(t, s.startHosts(1))
	b.open("/")
	b.follow(`.choice a[href$="=30d"]`)
	b.shows("#done", "6,960")
	b.await(`document.querySelector("figure svg") !== null`, "true")
	b.follow(`header a[href^="/fairshare"]`)
	b.isAt("/fairshare?range=30d")
	b.says("main", "ana 40")
	b.open("/fairshare?range=30d&account=me")
	b.says("figure .legend", "25%")
	b.says("figure .legend", "50%")
}

func TestAKeyboardIsEnough(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := newBrowser(t, s.startHosts(1))
	s.output("bsub -H true; bsub -H true")
	tabTo := func(selector string) {
		t.Helper()
		b.await(fmt.Sprintf("document.querySelector(%q) !== null", selector), "true")
		for range 100 {
			if b.value(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true" {
				return
			}
			b.do(chromedp.KeyEvent(kb.Tab))
		}
		t.Fatalf("Tab does not reach %s", selector)
	}
	b.open("/")
	tabTo("#sign-in")
	b.do(chromedp.KeyEvent(kb.Enter))
	tabTo("#token")
	b.do(chromedp.KeyEvent(strings.TrimSpace(s.output("scoria token user")) + kb.Enter))
	b.shows("#user,h1", "me Overview")
	tabTo("#pending a")
	b.do(chromedp.KeyEvent(kb.Enter))
	tabTo(`[data-job="1"] [data-action=kill]`)

	// A new row leaves the focus with its job.
	s.output("bsub -H true")
	b.shows(column("#jobs", 1), "3 2 1")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("#question", "Kill job 1?")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	b.shows(column("#jobs", 1), "3 2")
	b.await(`document.activeElement.closest("main") !== null`, "true")
	s.output("is EXIT 1 && is PSUSP 2 3")
}
