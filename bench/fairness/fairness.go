// Package fairness measures whether shares hold and nobody starves, on the real core in virtual time.
//
// A case is a scenario and a goal (cases.go). The scenario is played twice (simulation.go), with Scoria's policy and
// with LSF's formula. The goal is judged by what the simulated hosts saw (goals.go), never by the core's own accounts.
package fairness

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"
)

// Options say what to run.
type Options struct {
	// Only names cases, or families of them such as "starve". With none, all are run.
	Only []string
	// Seed decides the jobs' run times.
	Seed uint64
}

// Row is what came of one case.
type Row struct {
	Name string `json:"name"`
	Case string `json:"case"`
	Due  string `json:"due"`
	Got  string `json:"got"`
	// LSF is what LSF's formula gets, on the same core. It has no bearing on Met.
	LSF string `json:"lsf_formula"`
	Met bool   `json:"met"`
}

// Result has a row for each case that was run.
type Result []Row

// Run plays the chosen cases. Equal options give equal results.
func Run(ctx context.Context, opts Options) (Result, error) {
	chosen, err := choose(opts.Only)
	if err != nil {
		return nil, err
	}
	result := make(Result, len(chosen))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range chosen {
		group.Go(func() (err error) {
			result[i], err = c.run(ctx, opts.Seed)
			return err
		})
	}
	return result, group.Wait()
}

func choose(names []string) ([]benchCase, error) {
	if len(names) == 0 {
		return cases, nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(cases, func(c benchCase) bool { return c.answersTo(name) }) {
			return nil, fmt.Errorf("there is no case %q; leave out --only to see them all", name)
		}
	}
	unnamed := func(c benchCase) bool { return !slices.ContainsFunc(names, c.answersTo) }
	return slices.DeleteFunc(slices.Clone(cases), unnamed), nil
}

// benchCase is a scenario, and what is due in it.
type benchCase struct {
	name, about string
	goal        goal
	scenario    scenario
}

func (c benchCase) answersTo(name string) bool {
	return c.name == name || strings.HasPrefix(c.name, name+"/")
}

func (c benchCase) run(ctx context.Context, seed uint64) (Row, error) {
	own, err := simulate(ctx, c.scenario, seed)
	if err != nil {
		return Row{}, fmt.Errorf("%s: %w", c.name, err)
	}
	lsf, err := simulate(ctx, c.scenario.withLSFFormula(), seed)
	if err != nil {
		return Row{}, fmt.Errorf("%s, with LSF's formula: %w", c.name, err)
	}
	row := Row{Name: c.name, Case: c.about, Due: c.goal.due()}
	row.Got, row.Met = c.goal.judge(own)
	row.LSF, _ = c.goal.judge(lsf)
	return row, nil
}

// Missed counts the rows that are not met.
func (r Result) Missed() (missed int) {
	for _, row := range r {
		if !row.Met {
			missed++
		}
	}
	return missed
}

// Summary is the result as a table.
func (r Result) Summary() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tDUE\tGOT\tLSF FORMULA\tRESULT\tCASE")
	for _, row := range r {
		verdict := "MISSED"
		if row.Met {
			verdict = "met"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", row.Name, row.Due, row.Got, row.LSF, verdict, row.Case)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return text.String()
}
