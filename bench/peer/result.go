package peer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/bench/internal/spread"
)

// Result is what a comparison found.
type Result struct {
	// Slurm is its version, or empty if it was left out.
	Slurm string  `json:"slurm"`
	Scale float64 `json:"scale"`
	Lines []Line  `json:"lines"`
}

// Line is one measure. Scoria's figure comes first.
type Line struct {
	Name    string   `json:"name"`
	What    string   `json:"what"`
	Unit    string   `json:"unit"`
	Figures []Figure `json:"figures"`
}

// Figure is how one system did.
type Figure struct {
	System string `json:"system"`
	// Jobs is how many jobs or elements a turn had.
	Jobs   int       `json:"jobs"`
	Turns  []float64 `json:"turns"`
	Median float64   `json:"median"`
	// Ratio is Scoria's median over this one, or 0 if this one is not positive.
	Ratio float64 `json:"ratio"`
}

func newFigure(system string, jobs int, turns, scorias []float64) Figure {
	f := Figure{System: system, Jobs: jobs, Turns: turns, Median: spread.Median(turns)}
	if f.Median > 0 { // a few jobs may take no new page of memory
		f.Ratio = spread.Median(scorias) / f.Median
	}
	return f
}

// Summary is for people.
func (r Result) Summary() string {
	var text strings.Builder
	title := "Scoria"
	if r.Slurm != "" {
		title += " against " + r.Slurm
	}
	fmt.Fprintf(&text, "%s at scale %g: the median turn (lowest to highest)\n", title, r.Scale)
	for _, line := range r.Lines {
		fmt.Fprintf(&text, "\n%s: %s\n", line.Name, line.What)
		for i, f := range line.Figures {
			fmt.Fprintf(&text, "  %-6s %8s %s (%s to %s) with %d jobs", f.System, rounded(f.Median), line.Unit,
				rounded(slices.Min(f.Turns)), rounded(slices.Max(f.Turns)), f.Jobs)
			if i > 0 && f.Ratio > 0 {
				fmt.Fprintf(&text, "; Scoria/%s = %s", f.System, rounded(f.Ratio))
			}
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// rounded keeps three digits, or all those before the point.
func rounded(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
