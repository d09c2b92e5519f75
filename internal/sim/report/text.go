package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/scoria-sched/scoria/internal/sim"
	"github.com/scoria-sched/scoria/internal/web/dashboard"
)

// WriteText writes the whole first, and the long tables last.
func (r *Report) WriteText(w io.Writer) error {
	buffer := bufio.NewWriter(w)
	p := printer{tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)}
	p.line("Replayed %s.", r.Workload)
	p.overall(r.Results())
	p.forecasts(r.Results())
	if r.RealWaits != nil {
		p.realWaits(r)
	}
	p.assumed(r.Assumed)
	for _, remark := range r.Remarks() {
		p.remark(remark)
	}
	if r.Against != nil {
		p.changes(r)
	}
	for _, result := range r.Results() {
		p.details(result)
	}
	if err := p.Flush(); err != nil {
		return err
	}
	return buffer.Flush()
}

// printer aligns the cells of lines that follow each other.
type printer struct{ *tabwriter.Writer }

// line keeps what users wrote from steering the terminal, or the columns.
func (p printer) line(format string, args ...any) {
	for i, arg := range args {
		if text, is := arg.(string); is {
			args[i] = dashboard.Readable(text)
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

const (
	figureTitles = "JOBS\tNOT_RUN\tMEAN_WAIT_S\tMEDIAN_WAIT_S\tP95_WAIT_S\tBOUNDED_SLOWDOWN\tUTILISATION"
	figureCells  = "%d\t%d\t%.1f\t%.1f\t%.1f\t%.2f\t%.1f%%"
)

func cells(name string, f *sim.Figures, more ...any) []any {
	return append([]any{
		name, f.Jobs, f.NotRun, f.MeanWait, f.MedianWait, f.P95Wait, f.Slowdown, 100 * f.Utilisation,
	}, more...)
}

func (p printer) overall(results []*sim.Result) {
	p.line("\nCONF\t" + figureTitles + "\tSLOTS\tCOST")
	for _, r := range results {
		p.line("%s\t"+figureCells+"\t%.0f\t%.2f", cells(r.Conf, &r.Figures, r.Slots, r.Cost)...)
	}
}

func (p printer) forecasts(results []*sim.Result) {
	if results[0].Forecasts == nil {
		return
	}
	p.line("\nCONF\tFORECAST_FROM\tJOBS_THAT_WAITED\tWITHOUT_A_TIME\tMEDIAN_ERROR_S\tP90_ERROR_S")
	for _, r := range results {
		for _, f := range r.Forecasts {
			p.line("%s\t%s\t%d\t%d\t%s\t%s", r.Conf, f.From, f.Jobs, f.Untimed, orDash(f.MedianError),
				orDash(f.P90Error))
		}
	}
}

func orDash(seconds *float64) string {
	if seconds == nil {
		return "-"
	}
	return fmt.Sprintf("%.0f", *seconds)
}

func (p printer) realWaits(r *Report) {
	row := func(kind sim.Kind, w sim.WaitsCompared) {
		p.line("%s\t%s\t%d\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f", kind, cmp.Or(w.Name, "-"), w.Jobs, w.Real.Mean,
			w.Replayed.Mean, w.Real.Median, w.Replayed.Median, w.Real.P95, w.Replayed.P95)
	}
	p.line("\nWaits in seconds, as they really were and with %s, of the jobs that ran in both:", r.Conf)
	p.line("KIND\tNAME\tJOBS\tREAL_MEAN\tMEAN\tREAL_MEDIAN\tMEDIAN\tREAL_P95\tP95")
	row("all", r.RealWaits.All)
	for _, w := range r.RealWaits.Queues {
		row(sim.OfQueue, w)
	}
	for _, w := range r.RealWaits.Users {
		row(sim.OfUser, w)
	}
}

func (p printer) assumed(sentences []string) {
	if len(sentences) > 0 {
		p.line("\nAssumed:")
	}
	for _, sentence := range sentences {
		p.line("  %s.", sentence)
	}
}

func (p printer) remark(r Remark) {
	p.line("\n%s: %d job(s)", r.Title, r.Jobs)
	for _, cause := range r.Causes {
		p.line("  %d\t%s. See %s.", cause.Jobs, cause.Text, strings.Join(cause.Examples, ", "))
	}
	if r.Others > 0 {
		p.line("  %d\tOther causes, which --json lists.", r.Others)
	}
}

func (p printer) changes(r *Report) {
	if len(r.Changes) == 0 {
		p.line("\nWith %s in place of %s, nobody gains or loses.", r.Conf, r.Against.Conf)
		return
	}
	p.line("\nWith %s in place of %s:", r.Conf, r.Against.Conf)
	p.line("KIND\tNAME\tVERDICT\tCOMPLETED_JOBS\tMEAN_WAIT_S\tFROM\tTO")
	for _, c := range r.Changes {
		p.line("%s\t%s\t%s\t%+d\t%+.1f\t%.1f\t%.1f", c.Kind, c.Name, c.Verdict, c.Completed, c.WaitChange,
			c.WaitAgainst, c.MeanWait)
	}
}

func (p printer) details(r *sim.Result) {
	p.line("\nWith %s:", r.Conf)
	if len(r.Pools) > 0 {
		p.line("POOL\tQUEUE\tLAUNCHES\tHOST_HOURS\tCOST")
		for _, b := range r.Pools {
			p.line("%s\t%s\t%d\t%.2f\t%.2f", b.Name, b.Queue, b.Launches, b.HostHours, b.Cost)
		}
		p.line("")
	}
	p.breakdown("QUEUE", r.Queues)
	p.line("")
	p.breakdown("USER", r.Users)
	if len(r.ServiceClasses) > 0 {
		p.line("")
		p.breakdown("SERVICE_CLASS", r.ServiceClasses)
	}
}

func (p printer) breakdown(title string, rows []sim.Figures) {
	p.line("%s\t"+figureTitles+"\tSHARE\tWHILE_WAITING", title)
	for _, f := range rows {
		p.line("%s\t"+figureCells+"\t%.1f%%\t%.1f%%", cells(f.Name, &f, 100*f.Share, 100*f.ShareWhileWaiting)...)
	}
}
