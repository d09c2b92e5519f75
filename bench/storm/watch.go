package storm

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// watched has every page, the lists that counts lead to, a search that finds nothing, and Prometheus's scrape.
// ID stands for a job that has been accepted.
var watched = []string{
	"/", "/jobs", "/jobs?q=none", "/jobs?state=running", "/jobs/ID", "/fairshare", "/queues", "/hosts", "/capacity",
	"/scheduler", metricsPath,
}

const metricsPath = "/metrics"

// watchedPage is what the fetches of one have taken.
type watchedPage struct {
	*histogram
	// largest is in bytes.
	largest atomic.Int64
}

// byteCount is a writer that only counts.
type byteCount int64

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}

// watchEvery is how often the dashboard's script fetches its page again.
const watchEvery = 3 * time.Second

// watch is as many browsers as there are pages, each of which keeps one open until ctx ends.
func (s *storm) watch(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: len(watched)}}
	defer client.CloseIdleConnections()
	group, watching := errgroup.WithContext(ctx)
	for i, page := range watched {
		group.Go(func() error {
			first := s.origin.Add(time.Duration(i) * watchEvery / time.Duration(len(watched)))
			for due := first; sleepUntil(watching, due); due = due.Add(watchEvery) {
				path := page
				if b, found := s.submitter.anyAccepted(); page == "/jobs/ID" && !found {
					continue
				} else if page == "/jobs/ID" {
					path = fmt.Sprint("/jobs/", b.ids[0])
				}
				var size byteCount
				if err := fetch(watching, client, s.masters.all[0].Dashboard+path, &size); err == nil {
					seen := s.latencies.pages[i]
					seen.record(time.Since(due))
					seen.largest.Store(max(seen.largest.Load(), int64(size)))
				} else if ctx.Err() == nil && !s.Chaos {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func fetch(ctx context.Context, client *http.Client, url string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(response.Body) // the status is news enough
		return fmt.Errorf("%s answered %s: %.200s", url, response.Status, said)
	}
	_, err = io.Copy(into, response.Body)
	return err
}
