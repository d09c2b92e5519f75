package abuse

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// These cases do what no client of ours would.

func emptyJobs(ctx context.Context, s *site, size int) (string, error) {
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return s.abuser.dial(ctx) },
	}
	defer transport.CloseIdleConnections()
	// It is never whole in memory, which would hold up this process and so the bystander.
	const inPiece = 1000
	piece := strings.Repeat("{},", inPiece)
	pieces := []io.Reader{strings.NewReader(`{"dir":"/","jobs":[`)}
	for left := size - 1; left > 0; left -= inPiece {
		pieces = append(pieces, strings.NewReader(piece[:len("{},")*min(left, inPiece)]))
	}
	body := io.MultiReader(append(pieces, strings.NewReader("{}]}"))...)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://scoria/api/v1/jobs", body)
	if err != nil {
		return "", err
	}
	request.ContentLength = int64(len(`{"dir":"/","jobs":[]}`) + len("{},")*size - 1)
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 4 {
		return "", fmt.Errorf("the answer is %s", response.Status)
	}
	return "refused", nil
}

func stalled(ctx context.Context, s *site, size int) (string, error) {
	const jobs, checks = 50_000, 20
	if _, err := s.abuser.pack(ctx, int(jobs*s.scale), withOwnLabels); err != nil {
		return "", err
	}
	address := strings.TrimPrefix(s.master.Dashboard, "http://")
	for range size {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return "", err
		}
		defer conn.Close()
		if _, err := fmt.Fprintf(conn, "GET /api/v1/jobs?user=all HTTP/1.1\r\nHost: %s\r\n\r\n", address); err != nil {
			return "", err
		}
	}
	var slowest time.Duration
	for range checks {
		for _, path := range []string{"/healthz", "/readyz", "/metrics", "/"} {
			began := time.Now()
			if err := get(ctx, s.master.Dashboard+path); err != nil {
				return "", err
			}
			slowest = max(slowest, time.Since(began))
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Sprintf("answered within %d ms", slowest.Milliseconds()), nil
}

func get(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s gives %s", url, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
