package storm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/scheduler/model"
)

// refreshEvery is how often the dashboard's script fetches its page again.
const refreshEvery = 3 * time.Second

// watched has every page, a job's fragments, the lists that counts lead to, a search that finds nothing, and
// Prometheus's scrape. ID stands for a job that has been accepted, and RUN for an element that has started.
var watched = []string{
	"/", outputPath, forecastPath, "/jobs", "/jobs?q=none", "/jobs?state=running", "/jobs/ID",
	"/jobs?ahead=ID:ahead_in_line", "/fairshare", "/queues", "/hosts", "/capacity", "/capacity/events", "/scheduler",
	metricsPath,
}

const outputPath, forecastPath = "/jobs/RUN/output", "/jobs/ID/forecast"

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

// periodOf is as in the template of a job's page, for its fragments.
func periodOf(page string) time.Duration {
	switch page {
	case outputPath:
		return 15 * time.Second
	case forecastPath:
		return time.Minute
	}
	return refreshEvery
}

// watch is as many browsers as there are pages, each of which keeps one open until ctx ends.
func (s *storm) watch(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: len(watched)}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	group, watching := errgroup.WithContext(ctx)
	for i := range watched {
		group.Go(func() error { return s.keepOpen(watching, client, i) })
	}
	return group.Wait()
}

var errTooSoon = errors.New("there is no job to show yet")

// keepOpen lets a fetch that is under way finish, so that a slow one is not left out of the figures.
func (s *storm) keepOpen(ctx context.Context, client *http.Client, i int) error {
	page, seen := watched[i], s.latencies.pages[i]
	for due := s.origin.Add(time.Duration(i) * refreshEvery / time.Duration(len(watched))); sleepUntil(ctx, due); {
		var size byteCount
		err := s.fetchPage(context.WithoutCancel(ctx), client, page, &size)
		switch {
		case errors.Is(err, errTooSoon):
			due = time.Now().Add(probeEvery)
			continue
		case err == nil:
			seen.record(time.Since(due))
			seen.largest.Store(max(seen.largest.Load(), int64(size)))
		case ctx.Err() == nil && !s.Chaos:
			return err
		}
		due = due.Add(periodOf(page))
	}
	return nil
}

func (s *storm) fetchPage(ctx context.Context, client *http.Client, page string, into io.Writer) error {
	if page == outputPath {
		return s.fetchOutput(ctx, client, into)
	}
	if strings.Contains(page, "ID") {
		b, found := s.submitter.anyAccepted()
		if !found {
			return errTooSoon
		} else if page == forecastPath && len(b.ids) < b.size {
			page += "?array=yes"
		}
		page = strings.Replace(page, "ID", fmt.Sprint(b.ids[0]), 1)
	}
	return fetch(ctx, client, s.masters.all[0].Dashboard+page, "", into)
}

// fetchOutput signs in as the user of the first host's latest job, and stands in for the process that would read its
// output there.
func (s *storm) fetchOutput(ctx context.Context, client *http.Client, into io.Writer) error {
	run, user := s.fleet.hosts[0].latestRun()
	if user == "" {
		return errTooSoon
	}
	ref := api.JobRef{ID: api.JobID(run.Job)}
	if run.Index != 0 {
		ref.Elements = ref.Elements.Append(api.Index(run.Index))
	}
	token, err := s.masters.admin.UserToken(ctx, api.UserTokenRequest{User: string(user)})
	if err != nil {
		return err
	}
	sending, stop := context.WithCancel(ctx)
	var sender errgroup.Group
	sender.Go(func() error { return s.sendTail(sending, run, user) })
	url := s.masters.all[0].Dashboard + strings.Replace(outputPath, "RUN", ref.String(), 1)
	err = fetch(ctx, client, url, token.Token, into)
	stop()
	_ = sender.Wait() // if it has failed, so has the fetch
	return err
}

func (s *storm) sendTail(ctx context.Context, run model.RunID, user model.UserName) error {
	channel := api.Channel{Run: run.String(), To: api.ToTail, Accept: true}
	conn, err := s.submitter.client.For(string(user)).OpenChannel(ctx, channel)
	if err != nil {
		return err
	}
	tail := api.FileTail{Path: "out", Size: api.MaxTailBytes, Text: api.Text(strings.Repeat("x", api.MaxTailBytes))}
	return errors.Join(json.NewEncoder(conn).Encode([]api.FileTail{tail}), conn.Close())
}

func fetch(ctx context.Context, client *http.Client, url, token string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusConflict && token != "" {
		return errTooSoon // the master has yet to hear that the job has begun
	} else if response.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(response.Body) // the status is news enough
		return fmt.Errorf("%s answered %s: %.200s", url, response.Status, said)
	}
	_, err = io.Copy(into, response.Body)
	return err
}
