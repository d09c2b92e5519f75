// Package abuse measures what one user can cost a real master, and what another's bsub suffers meanwhile.
//
// Each case runs on a new master with the default settings, at its usual size and at ten times that. There are no
// hosts, so jobs wait until they are killed. It needs root, to act as several users.
package abuse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// The targets.
const (
	timesLarger = 10
	mostGrowth  = 15
	mostMemory  = 300 << 20
	// mostDelay bounds the bystander's 99th percentile, in their idle medians.
	mostDelay = 10
)

// Options configure Run.
type Options struct {
	// Program is scoria, and Bsub the command of that name.
	Program, Bsub string
	// Only names some cases. Empty, it means all.
	Only []string
	// Scale multiplies every size.
	Scale float64
	// Progress is told of each run as it ends.
	Progress func(name string, run Measure)
}

// Measure is of one case at one size.
type Measure struct {
	Size int `json:"size"`
	// Outcome says how the master dealt with it.
	Outcome string `json:"outcome"`
	// CPU is the master's, and Memory its peak of resident bytes.
	CPU       time.Duration `json:"cpu_ns"`
	Memory    uint64        `json:"memory_bytes"`
	Bystander Latency       `json:"bystander"`
}

// Row is one case.
type Row struct {
	Name   string  `json:"name"`
	About  string  `json:"about"`
	Usual  Measure `json:"usual"`
	Larger Measure `json:"larger"`
}

// Result has a row for each case.
type Result []Row

// Run fails if the master gives a wrong answer, and not if it misses a target.
func Run(ctx context.Context, opts Options) (Result, error) {
	chosen, err := choose(opts.Only)
	switch {
	case err != nil:
		return nil, err
	case !(opts.Scale > 0 && opts.Scale <= 1):
		return nil, fmt.Errorf("--scale is %v; give a number above 0 and up to 1", opts.Scale)
	case os.Geteuid() != 0:
		return nil, errors.New("it needs root, to act as several users")
	}
	var result Result
	for _, c := range chosen {
		row := Row{Name: c.name, About: c.about}
		size := max(1, int(float64(c.usual)*opts.Scale))
		for _, into := range []*Measure{&row.Usual, &row.Larger} {
			if *into, err = measure(ctx, opts, c, size); err != nil {
				return nil, fmt.Errorf("%s, at %d: %w", c.name, size, err)
			}
			opts.Progress(c.name, *into)
			size *= timesLarger
		}
		result = append(result, row)
	}
	return result, nil
}

func choose(names []string) ([]abuse, error) {
	var all []string
	for _, c := range cases {
		all = append(all, c.name)
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no case %q; there are %s", name, strings.Join(all, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c abuse) bool {
		return len(names) > 0 && !slices.Contains(names, c.name)
	}), nil
}

func measure(ctx context.Context, opts Options, c abuse, size int) (m Measure, err error) {
	s, err := newSite(ctx, opts)
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.bystander.measureIdle(ctx); err != nil {
		return m, err
	}
	before, err := s.master.Usage()
	if err != nil {
		return m, err
	}
	m.Size = size
	m.Bystander, err = s.bystander.during(ctx, func() (err error) {
		m.Outcome, err = c.run(ctx, s, size)
		return err
	})
	if err != nil {
		return m, err
	}
	// What a user has left behind must not cost more to load than it did to make.
	if err := s.restart(ctx); err != nil {
		return m, err
	}
	after, err := s.master.Usage()
	m.CPU = after.CPU - before.CPU
	m.Memory = after.Memory
	return m, err
}

// Missed names the targets that it has.
func (r Row) Missed() (targets []string) {
	if r.Larger.CPU > mostGrowth*r.Usual.CPU {
		targets = append(targets, "growth")
	}
	if max(r.Usual.Memory, r.Larger.Memory) > mostMemory {
		targets = append(targets, "memory")
	}
	if max(r.Usual.Bystander.delay(), r.Larger.Bystander.delay()) > mostDelay {
		targets = append(targets, "delay")
	}
	return targets
}

// Summary is a table.
func (r Result) Summary() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CASE\tSIZE\tCPU, s\tGROWTH\tPEAK, MB\tBSUB IDLE, ms\t99%\tWORST\tOUTCOME\tMISSED")
	for _, row := range r {
		line := func(m Measure, growth, missed string) {
			b := m.Bystander
			fmt.Fprintf(table, "%s\t%d\t%.2f\t%s\t%d\t%.1f\t%.1fx\t%.1fx\t%s\t%s\n", row.Name, m.Size, m.CPU.Seconds(),
				growth, m.Memory>>20, b.Idle.Seconds()*1000, b.delay(), float64(b.Worst)/float64(b.Idle),
				m.Outcome, missed)
		}
		line(row.Usual, "", "")
		line(row.Larger, fmt.Sprintf("%.1fx", float64(row.Larger.CPU)/float64(row.Usual.CPU)),
			strings.Join(row.Missed(), ", "))
	}
	_ = table.Flush() // into memory
	text.WriteString("\n")
	for _, row := range r {
		fmt.Fprintf(&text, "%s: %s\n", row.Name, row.About)
	}
	return text.String()
}
