package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/scoria-sched/scoria/api"
)

const hostileName = `<script>throw new Error("run")</script>`

// newBusySite has jobs in most states, which stay so. Of job 2, 2 elements run and 118 wait for a licence.
func newBusySite(t *testing.T, flags string) (s *site, url string) {
	s = newSite(t)
	must(0, os.Mkdir(filepath.Join(s.dir, "conf"), 0o755))
	must(0, os.WriteFile(filepath.Join(s.dir, "conf", "lsb.queues"), []byte(`
Begin Queue
QUEUE_NAME = normal
FAIRSHARE = USER_SHARES[[default, 7]]
UJOB_LIMIT = 5
End Queue
Begin Queue
QUEUE_NAME = short
End Queue
`), 0o644))
	if strings.Contains(flags, "--tls-cert") {
		s.makeCertificate()
	}
	s.start("up", "", "up --name h1 --slots 8 --conf conf "+flags)
	s.output(`set -e
		scoria resource create vcs 2
		bsub -q short -J 'quick[1-10]' 'exit $((LSB_JOBINDEX > 7))'
		bwait -w 'ended(1)'
		bsub -J 'sim[1-120]' -R 'rusage[vcs=1]' gate sim
		printf '#!/bin/sh\ngate secret-script\n' | SECRET=secret-variable bsub -q short -n 2 -J '` + hostileName +
		`' -P '` + hostileName + `'
		bsub -H -J =1+1 true
		bsub -q short -J failing exit 3
		bwait -w 'ended(5)'`)
	s.await("", "is RUN 3 '2[1-2]'")
	return s, strings.TrimSpace(s.output("scoria dashboard"))
}

func (s *site) client() *api.Client { return api.Local(filepath.Join(s.dir, "state")) }

func (s *site) count(options string) string {
	return s.output("bjobs -u all -noheader " + options + " | grep -c '^[0-9]'")
}

func column(table string, columns ...int) string {
	var selectors []string
	for _, n := range columns {
		selectors = append(selectors, fmt.Sprintf("%s td:nth-child(%d)", table, n))
	}
	return strings.Join(selectors, ",")
}

func TestThePagesShowWhatTheCommandsDo(t *testing.T) {
	t.Parallel()
	s, url := newBusySite(t, "")
	b := newBrowser(t, url)
	b.open("/")
	b.shows("#running", s.count("-r"))
	b.shows("#pending", s.count("-p"))
	b.shows("#submitted", s.count("-a"))
	b.shows("#done,#exited", s.output("for state in DONE EXIT; do bjobs -a -noheader -o stat | grep -c $state; done"))
	b.shows("#slots", s.output(`bhosts | awk 'NR>1 {print $5, "of", $4}'`))
	b.shows("#reasons td", "Not enough of vcs 118 Held by a user 1")
	b.await(`document.querySelectorAll("figure svg").length > 1`, "true")

	b.click(`header a[href="/queues"]`)
	b.shows(column("#queues", 1, 3, 8, 9),
		strings.Replace(s.output(`bqueues | awk 'NR>1 {print $1, $2, $9, $10}'`), "normal", "normal default", 1))
	b.shows(column("#resources", 1, 2, 3, 4, 6, 7, 8),
		s.output(`scoria resource list | awk 'NR>1 {print $1, $2, $3, $4, $5, "me", $3, "me", $5}'`))
	b.shows("#limits td", "UJOB_LIMIT user me, queue normal slots 2 5")

	b.click(`header a[href="/fairshare"]`)
	b.shows(column(".tree [data-key=me]", 1, 2, 3), s.output(`bqueues -l normal | awk '$1 == "me" {print $1, $2, $4}'`))
	b.follow(`.choice a[href*="resource=vcs"]`)
	b.shows(column(".tree [data-key=me]", 4, 5, 6, 7), "118 2 100% 100%")

	b.click(`header a[href="/hosts"]`)
	b.shows(column("#hosts", 1, 2, 3), s.output(`bhosts | awk 'NR>1 {print $1, "partly used", $5, "of", $4}'`))
	s.output("badmin hclose -C '" + hostileName + "' h1")
	b.shows(column("#hosts", 2), "closed or draining") // without being asked
	b.says("#hosts .remark", hostileName)
	b.click(".map a")
	b.isAt("/jobs?host=h1&state=started")
	b.shows(column("#jobs", 1), "3 2")

	b.click(`header a[href="/scheduler"]`)
	b.await(`[...document.querySelectorAll("#pollers td:first-child")].map(e => e.innerText).sort()`, "(anonymous),me")

	// The counts are of the series, which outlive the master.
	must(0, s.stop("up"))
	b.await(`document.getElementById("stale").innerText.startsWith("The master does not answer")`, "true")
	s.start("up", "", "up --name h1 --slots 8 --conf conf")
	b.shows("#stale", "")
	b.open("/")
	b.shows("#submitted", s.count("-a"))
}

func TestFiltersAndLinks(t *testing.T) {
	t.Parallel()
	s, url := newBusySite(t, "")
	b := newBrowser(t, url)
	b.open("/")
	b.click(`.choice a[href$="=1h"]`)
	b.isAt("/?range=1h")
	b.click(`.tiles a[href*="pending"]`)
	b.isAt("/jobs?range=1h&state=pending")
	b.shows(column("#jobs", 1, 2, 3), "4 =1+1 PSUSP 2 sim[1-120] 118 PEND of 120")

	b.open("/jobs")
	b.shows(column("#jobs", 2), "failing =1+1 "+hostileName+" sim[1-120] quick[1-10]")
	b.click(`#jobs a[href$="queue=short"]`)
	b.isAt("/jobs?queue=short")
	b.enter("[name=q]", "i"+kb.Enter)
	b.isAt("/jobs?q=i&queue=short")
	b.shows(column("#jobs", 1), "5 3 1")
	b.enter("[name=state]", "exi")
	b.click(".filters button")
	b.shows(column("#jobs", 1, 3, 8), "5 EXIT Exited with exit code 3 1 3 EXIT of 10")
	b.enter("[name=host]", "nowhere"+kb.Enter)
	b.await(`document.querySelector("main .notice")?.innerText.includes("nowhere")`, "true")

	b.open("/jobs")
	b.enter("[name=q]", "4"+kb.Enter)
	b.isAt("/jobs/4")
	b.open("/jobs/2")
	b.shows("#verdict li > span", strings.TrimSuffix(s.output("bjobs -p -w -noheader '2[3]' | sed 1d"), ";\n"))
	b.shows(column("#resources", 1, 7), "vcs me 2")
	b.click("[rel=next]")
	b.isAt("/jobs/2?from=50")
	b.click("[rel=next]")
	b.shows(column("#elements tr:nth-child(2)", 1)+","+column("#elements tr:last-child", 1), "2[101] 2[120]")
	b.open("/jobs/1")
	b.click(`#elements [data-key="1[9]"] a`)
	b.shows("h1,#verdict p,"+column("#timeline", 2),
		"Job 1[9] Exited with exit code 1 submitted dispatched to h1 started ended")

	b.open("/jobs/3")
	b.shows(".summary h2", hostileName)
	b.await(`document.documentElement.outerHTML.includes("secret")`, "false")

	// Nothing is out of reach of a keyboard, or of a narrow window, and the colours follow the system's.
	b.open("/")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Tab + kb.Enter))
	b.isAt("/jobs")
	b.do(chromedp.EmulateViewport(360, 700))
	for _, path := range strings.Fields("/ /jobs /jobs/2 /jobs/3 /fairshare /queues /hosts /capacity /scheduler") {
		b.open(path)
		b.await("document.documentElement.scrollWidth", "360")
	}
	b.await("getComputedStyle(document.body).color", "rgb(28, 33, 40)")
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	}))
	b.await("getComputedStyle(document.body).color", "rgb(228, 232, 238)")
}

func TestActionsTakeAToken(t *testing.T) {
	t.Parallel()
	s, url := newBusySite(t, "")
	b := newBrowser(t, url)
	b.open("/jobs?state=unfinished")
	b.shows("[data-action]", "")
	b.click("#sign-in")
	b.enter("#token", "wrong"+kb.Enter)
	b.await(`document.getElementById("outcome").innerText.startsWith("The token is not known")`, "true")
	b.do(chromedp.Reload())
	b.enter("#token", s.output("scoria token user"))
	b.isAt("/jobs?state=unfinished")
	b.shows("#user", "me")

	b.press("3", "stop")
	s.await("", "is USUSP 3")
	b.press("3", "resume")
	s.await("", "is RUN 3")
	b.press("4", "kill")
	b.click("dialog [value=no]")
	b.press("3", "requeue")
	b.click("dialog [value=yes]")
	s.await("", "test $(wc -l <secret-script.pid) = 2 && is PSUSP 4")

	b.open("/jobs/2")
	b.press("2[7]", "kill")
	b.click("dialog [value=yes]")
	s.await("", "is EXIT '2[7]' && is PEND '2[8]'")

	b.open("/login?next=//elsewhere.invalid/")
	b.enter("#token", s.output("scoria token user ana"))
	b.isAt("/")
	b.open("/jobs")
	// The row of a new job shows that the page has been fetched with the token.
	s.output("bsub -H true")
	b.shows(column("#jobs", 1)+",#user,[data-action]", "ana 6 5 4 3 2 1")
	s.output("scoria token revoke --user ana")
	b.says("#outcome", "You have been signed out")
	b.await(`document.getElementById("sign-in").hidden`, "false")
	s.output("is RUN 3")
}

func TestBehindTLSThePagesTakeAToken(t *testing.T) {
	t.Parallel()
	s, url := newBusySite(t, "--tls-cert cert.pem --tls-key key.pem")
	b := newBrowser(t, url)
	b.open("/jobs/3")
	b.shows("h1", "Sign in")
	b.enter("#token", s.output("scoria token user"))
	b.shows("h1", "Job 3")
	b.click("#sign-out")
	b.shows("h1", "Sign in")
}
