package storm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"

	"github.com/scoria-sched/scoria/api"
)

// profile covers the rounds after the first, or the first seconds of a peak, of the first master and of this process.
func (s *storm) profile(ctx context.Context) error {
	from, length := s.scale(roundGap), s.scale(rounds*roundGap)
	if s.Peak {
		from, length = 0, 10*time.Second
	}
	if !sleepUntil(ctx, s.origin.Add(from)) {
		return nil
	}
	own, err := os.Create(filepath.Join(s.Profile, "hosts.cpu"))
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(own); err == nil {
		err = s.fetchProfile(ctx, "master.cpu", fmt.Sprint("cpu?for=", length.Round(time.Millisecond)))
		pprof.StopCPUProfile()
	}
	return errors.Join(err, own.Close(), s.fetchProfile(ctx, "master.heap", "heap"))
}

func (s *storm) fetchProfile(ctx context.Context, file, kind string) error {
	socket := filepath.Join(s.masters.all[0].Dir, api.MasterSocket)
	transport := http.Transport{
		DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return api.DialSocket(ctx, socket)
		},
	}
	out, err := os.Create(filepath.Join(s.Profile, file))
	if err != nil {
		return err
	}
	err = fetch(ctx, &http.Client{Transport: &transport}, "http://localhost/profile/"+kind, "", out)
	return errors.Join(err, out.Close())
}
