// Package peer does the same work on Scoria and on Slurm, turn and turn about.
//
// Nothing is simulated: both run their own daemons and commands, on one host that is
// alone in its namespaces. Scoria has its defaults, and Slurm the best settings for each measure.
package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Options describe a comparison.
type Options struct {
	// Program is the scoria binary, with its links beside it.
	Program string
	// Runs is how many turns each system has at each measure.
	Runs int
	// Only names the measures to take. With none, all are taken.
	Only []string
	// WithoutSlurm leaves Scoria and xargs.
	WithoutSlurm bool
	// Scale multiplies every size, and is at most 1.
	Scale float64
	// Progress, if set, gets a line for each turn.
	Progress io.Writer `json:"-"`
}

// Measures returns the names that Options.Only may hold.
func Measures() (names []string) {
	for _, m := range measures {
		names = append(names, m.name)
	}
	return names
}

// Check says what is wrong with the options, or missing from this machine.
func (o Options) Check() error {
	if o.Runs < 1 {
		return fmt.Errorf("the number of runs is %d; give a positive one", o.Runs)
	} else if !(o.Scale > 0 && o.Scale <= 1) {
		return fmt.Errorf("the scale is %g; give one above 0 and at most 1", o.Scale)
	}
	for _, name := range o.Only {
		if !slices.Contains(Measures(), name) {
			return fmt.Errorf("there is no measure %q; choose among %s", name, strings.Join(Measures(), ", "))
		}
	}
	for _, name := range []string{"bsub", "bjobs", "bqueues"} {
		if _, err := exec.LookPath(filepath.Join(filepath.Dir(o.Program), name)); err != nil {
			return fmt.Errorf("%s must be beside %s: %w", name, o.Program, err)
		}
	}
	for _, name := range slurmPrograms {
		if _, err := findProgram(name); err != nil && !o.WithoutSlurm {
			return fmt.Errorf("%w: Slurm is not installed; on Debian, it is the packages slurmctld, slurmd, "+
				"slurm-client and munge", err)
		}
	}
	if os.Geteuid() != 0 {
		return errors.New("only root can make the namespaces and run slurmd")
	}
	return nil
}

// comparison is a run, inside its namespaces.
type comparison struct {
	Options
	dir string
}

func (c comparison) run(ctx context.Context) (Result, error) {
	result := Result{Scale: c.Scale}
	if !c.WithoutSlurm {
		version, err := (&site{dir: c.dir}).output(ctx, "slurmctld", "-V")
		if err != nil {
			return Result{}, err
		}
		result.Slurm = strings.TrimSpace(version)
	}
	for _, m := range measures {
		if len(c.Only) > 0 && !slices.Contains(c.Only, m.name) {
			continue
		}
		line, err := c.compare(ctx, m)
		if err != nil {
			return Result{}, err
		}
		result.Lines = append(result.Lines, line)
	}
	return result, nil
}

func (c comparison) compare(ctx context.Context, m measure) (Line, error) {
	entrants := c.entrants(m)
	turns := make([][]float64, len(entrants))
	for run := range c.Runs {
		for place := range entrants {
			i := (run + place) % len(entrants) // so that none always goes first
			value, err := entrants[i].turn(ctx)
			if err != nil {
				return Line{}, fmt.Errorf("%s, on %s: %w", m.name, entrants[i].name, err)
			}
			fmt.Fprintf(c.Progress, "%s, turn %d of %d: %s %s %s\n", m.name, run+1, c.Runs, entrants[i].name,
				rounded(value), m.unit)
			turns[i] = append(turns[i], value)
		}
	}
	line := Line{Name: m.name, What: m.what, Unit: m.unit}
	for i, e := range entrants {
		line.Figures = append(line.Figures, newFigure(e.name, e.size, turns[i], turns[0]))
	}
	return line, nil
}

// entrant is a system at a measure.
type entrant struct {
	name string
	size int
	turn func(context.Context) (float64, error)
}

// entrants has Scoria first.
func (c comparison) entrants(m measure) []entrant {
	size, slurmSize := c.scaled(m.size), c.scaled(m.size)
	if m.slurmSize > 0 {
		slurmSize = c.scaled(m.slurmSize)
	}
	all := []entrant{
		c.enter("Scoria", m, size, func(s *site) (cluster, error) { return newScoria(s, c.Program, m.deep), nil }),
	}
	if !c.WithoutSlurm {
		build := func(s *site) (cluster, error) { return newSlurm(s, slurmSize, m.deep) }
		all = append(all, c.enter("Slurm", m, slurmSize, build))
	}
	if m.xargs {
		all = append(all, entrant{
			"xargs", size, func(ctx context.Context) (float64, error) {
				dir, err := os.MkdirTemp(c.dir, "")
				if err != nil {
					return 0, err
				}
				return xargsRate(ctx, &site{dir: dir}, size, m.output)
			},
		})
	}
	return all
}

func (c comparison) scaled(size int) int { return max(2, int(float64(size)*c.Scale)) }

// enter gives each turn a new cluster, unless the measure prepares one for all. No daemon runs during another's turn.
func (c comparison) enter(name string, m measure, size int, build func(*site) (cluster, error)) entrant {
	var t *trial
	return entrant{name, size, func(ctx context.Context) (float64, error) {
		fresh := t == nil || m.prepare == nil
		if fresh {
			dir, err := os.MkdirTemp(c.dir, "")
			if err != nil {
				return 0, err
			}
			s := &site{dir: dir}
			built, err := build(s)
			if err != nil {
				return 0, err
			}
			t = &trial{cluster: built, site: s, size: size, output: m.output}
		}
		// A failure ends the run, and the daemons end with their namespace.
		if err := t.start(ctx); err != nil {
			return 0, err
		}
		if fresh && m.prepare != nil {
			fmt.Fprintf(c.Progress, "%s: filling %s\n", m.name, name)
			if err := m.prepare(t, ctx); err != nil {
				return 0, err
			}
		}
		value, err := m.take(t, ctx)
		if err != nil {
			return 0, err
		}
		return value, t.stop()
	}}
}
