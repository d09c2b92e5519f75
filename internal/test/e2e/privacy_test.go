package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newSecretiveSite has a job that runs, one that could not be launched and an array that waits, with "secret-" in
// all that is private.
func newSecretiveSite(t *testing.T) (s *site, url string) {
	s = newSite(t)
	s.start("up", "", "up --name h1 --slots 2")
	s.output(`set -e
		mkdir secret-dir; cd secret-dir
		bsub -o secret-out -e secret-err -E ': secret-pre' -Ep ': secret-post' \
			-Jd secret-why -u secret-mail gate secret-word
		bsub -J secret-name -H -o /no/secret-dir/out true
		bsub -J 'after[1-2]' -w 'done(secret-name)' echo secret-argument
		bmod -J launch 2; bresume 2`)
	s.await("", "is EXIT 2 && test -s secret-word.pid")
	return s, strings.TrimSpace(s.output("scoria dashboard"))
}

func TestNoRouteShowsOthersWhatIsPrivate(t *testing.T) {
	t.Parallel()
	s, url := newSecretiveSite(t)
	other := s.bearer("ana")
	for path, has := range map[string]string{
		"/api/v1/jobs?job=1+2+3&events=true&explain=true": `"code":"dependency_never_met"`,
		"/api/v1/jobs?job=3&arrays=true":                  `"redacted":true`,
		"/api/v1/jobs/page?user=all":                      `"reason":"TERM_LAUNCH"`,
		"/api/v1/jobs/page?user=all&name=gate*":           `"jobs":[]`,
		"/api/v1/usage":                                   `"name":"me"`,
		"/metrics":                                        "scoria_slots",
		"/jobs":                                           "(hidden)",
		"/jobs?q=gate":                                    "No job matches",
		"/jobs/1":                                         "(hidden)",
		"/jobs/2":                                         "TERM_LAUNCH",
		"/jobs/3":                                         "never satisfied",
	} {
		exchange{"GET " + path, "", 200, has}.check(t, nil, url)
		exchange{"GET " + path, other, 200, has}.check(t, nil, url)
	}
	exchange{"GET /api/v1/jobs/2/await?until=finished", other, 200, `"redacted":true`}.check(t, nil, url)
}

func TestThePagesShowAnOwnerWhatIsPrivate(t *testing.T) {
	t.Parallel()
	s, url := newSecretiveSite(t)
	b := newBrowser(t, url)
	b.open("/jobs/1")
	b.shows(".summary h2", "(hidden)")
	b.click("#sign-in")
	b.enter("#token", s.output("scoria token user"))
	b.shows(".summary h2", "gate secret-word")

	// The first answer is then that there is no such job.
	params := "Begin Parameters\nSECURE_JOB_INFO_LEVEL = 4\nEnd Parameters\n"
	must(0, os.WriteFile(filepath.Join(s.dir, "state", "conf", "lsb.params"), []byte(params), 0o644))
	s.output("badmin reconfig")
	b.open("/jobs/2")
	b.shows(".summary h2", "launch")

	s.output("scoria token revoke --user me")
	b.shows("main .notice", "Job 2 is not found")
	b.await(`document.getElementById("sign-in").hidden`, "false")
}
