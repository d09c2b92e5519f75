package e2e_test

import "testing"

func TestAJobsPageNamesItsFilesInAFolder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	url := s.startHosts(1)
	s.output(`set -e; mkdir logs
		bsub -K -o logs -e plain true
		bsub -J 'a[7]' -o plain -e logs true; bwait -w 'ended(2)'
		bsub -K -o made/ true
		ls logs/1.out logs/2.7.err made/3.out`)
	own := s.bearer("")
	for page, files := range map[string][]string{
		"/jobs/1": {"logs/1.out", "plain"}, "/jobs/2[7]": {"plain", "logs/2.7.err"}, "/jobs/3": {"made/3.out"},
	} {
		for _, file := range files {
			exchange{"GET " + page, own, 200, s.dir + "/" + file + "<"}.check(t, nil, url)
		}
	}
}
