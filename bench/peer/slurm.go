package peer

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"text/template"

	"golang.org/x/sync/errgroup"
)

// slurmPort is free, since the network is ours alone.
const slurmPort = 6817

var slurmPrograms = []string{"slurmctld", "slurmd", "munged", "sbatch", "srun", "squeue", "sinfo"}

//go:embed slurm.conf
var slurmConf string

// slurm is a controller, a node and the munged by which they know their users.
type slurm struct {
	*site
	munged, slurmctld, slurmd *daemon
}

func newSlurm(s *site, jobs int, deep bool) (*slurm, error) {
	s.env = []string{"SLURM_CONF=" + s.path("slurm.conf")}
	var conf bytes.Buffer
	err := template.Must(template.New("").Parse(slurmConf)).Execute(&conf, struct {
		Dir                  string
		Port, Slots, MaxJobs int
		Deep                 bool
	}{s.dir, slurmPort, slots, jobs + 10_000, deep})
	return &slurm{site: s}, errors.Join(err,
		os.WriteFile(s.path("slurm.conf"), conf.Bytes(), 0o600),
		os.WriteFile(s.path("munge.key"), []byte(rand.Text()+rand.Text()), 0o600),
		os.Mkdir(s.path("state"), 0o700), os.Mkdir(s.path("spool"), 0o700))
}

func (s *slurm) start(ctx context.Context) (err error) {
	// Without --force it refuses a socket in a folder that other users cannot enter.
	s.munged, err = s.launch(ctx, listening("unix", s.path("munge.sock")), "munged", "--foreground", "--force",
		"--origin=127.0.0.1", "--num-threads=10",
		"--socket="+s.path("munge.sock"), "--key-file="+s.path("munge.key"), "--pid-file="+s.path("munge.pid"),
		"--seed-file="+s.path("munge.seed"))
	if err != nil {
		return err
	}
	if err := s.resume(ctx); err != nil {
		return err
	}
	s.slurmd, err = s.launch(ctx, func(ctx context.Context) bool {
		state, err := s.output(ctx, "sinfo", "--noheader", "--format=%T")
		return err == nil && state == "idle\n"
	}, "slurmd", "-D")
	return err
}

// resume watches the port, since a command that finds it closed would sleep before it tried again.
func (s *slurm) resume(ctx context.Context) (err error) {
	s.slurmctld, err = s.launch(ctx, listening("tcp", fmt.Sprint("127.0.0.1:", slurmPort)), "slurmctld", "-D")
	return err
}

func listening(network, address string) func(context.Context) bool {
	return func(ctx context.Context) bool {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return err == nil && conn.Close() == nil
	}
}

func (s *slurm) stop() error {
	return errors.Join(s.slurmd.stop(), s.slurmctld.stop(), s.munged.stop())
}

func (s *slurm) controller() *daemon { return s.slurmctld }

func (s *slurm) submit(ctx context.Context, command string) (jobID, error) {
	return s.submitWith(ctx, "--output="+os.DevNull, "--wrap", command)
}

func (s *slurm) submitArray(ctx context.Context, elements int, to output) (jobID, error) {
	return s.submitWith(ctx, "--output="+to.path("%a"), fmt.Sprint("--array=1-", elements), "--wrap", "/bin/true")
}

func (s *slurm) submitWith(ctx context.Context, args ...string) (jobID, error) {
	id, err := s.output(ctx, "sbatch", append([]string{"--parsable"}, args...)...)
	return jobID(strings.TrimSpace(id)), err
}

func (s *slurm) submitAndWait(ctx context.Context, outputPath string) error {
	return s.run(ctx, nil, nil, "srun", "--output="+outputPath, "true")
}

func (s *slurm) fill(ctx context.Context, jobs int) error {
	const inFlight = 4
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i := 0; i < jobs && ctx.Err() == nil; i++ {
		group.Go(func() error {
			_, err := s.submit(ctx, numbered(i))
			return err
		})
	}
	return group.Wait()
}

// fillHistory has nothing to do: Slurm's history is another daemon's, and no part of a restart.
func (s *slurm) fillHistory(context.Context, int) error { return nil }

func (s *slurm) showPending(ctx context.Context, id jobID) error {
	return s.expectRow(ctx, id, "PD", "squeue", "--noheader", "-j", string(id))
}

func (s *slurm) list(ctx context.Context) (int, error) {
	return s.rows(ctx, "squeue", "--noheader", "-r")
}

// pending counts an array by its range, as in 7_[1-100], for to list its elements takes seconds.
func (s *slurm) pending(ctx context.Context) (count int, err error) {
	ids, err := s.output(ctx, "squeue", "--noheader", "--states=PENDING", "--format=%i")
	for id := range strings.Lines(ids) {
		var job, first, last int
		_, _ = fmt.Sscanf(id, "%d_[%d-%d]", &job, &first, &last) // a single job has no range, and counts as one
		count += last - first + 1
	}
	return count, err
}

func (s *slurm) drained(ctx context.Context) (bool, error) {
	rows, err := s.rows(ctx, "squeue", "--noheader", "--format=%i")
	return err == nil && rows == 0, err
}

func (s *slurm) completed(ctx context.Context, id jobID) (int, error) {
	return s.rows(ctx, "squeue", "--noheader", "-r", "--states=COMPLETED", "--format=%i", "-j", string(id))
}
