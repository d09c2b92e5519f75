package dashboard

import (
	"cmp"
	"slices"
)

// drawHistory charts the chosen account, and the weightiest of those below it, or of those that a search has found.
func (page *fairshareView) drawHistory(v *visit) (err error) {
	others := slices.DeleteFunc(slices.Clone(page.Accounts.Rows), func(a accountRow) bool { return a.Depth > 0 })
	slices.SortStableFunc(others, func(a, b accountRow) int {
		return cmp.Or(cmp.Compare(b.Had+b.Due, a.Had+a.Due), cmp.Compare(b.Shares, a.Shares))
	})
	charted := others[:min(len(others), accountsCharted)]
	slices.SortFunc(charted, func(a, b accountRow) int { return compareNames(a.Path, b.Path) })
	if own := page.Account(); own.Path != "" && v.Get("q") == "" {
		charted = append([]accountRow{own}, charted...)
	}
	if len(charted) == 0 {
		return nil
	}
	var panels []panel
	for _, a := range charted {
		panels = append(panels, page.sharePanel(a.Path), page.wantedPanel(a))
	}
	q := v.seriesQuery(panels)
	q.Tree = page.Tree[0]
	q.Resource = page.Resource
	for _, a := range charted {
		q.Accounts = append(q.Accounts, a.Path)
	}
	var f figures
	if err = v.ask(v.seriesOf(&f, q)); err == nil {
		page.Charts, err = v.draw(f, panels)
	}
	return err
}

func (page *fairshareView) sharePanel(account string) panel {
	return panel{
		title: clip(shortName, account) + ": its share of " + clip(shortName, page.Resource) + " against its due",
		needs: "share_has share_due", unit: inPercent, legend: mean,
		lines: func(f figures) []line {
			own := f.where("account", account)
			return []line{own.line("has", "share_has").in(blue), own.line("due", "share_due").in(grey)}
		},
	}
}

func (page *fairshareView) wantedPanel(a accountRow) panel {
	resource := page.Resource
	p := panel{
		title: clip(shortName, a.Path) + ": what its waiting jobs want", needs: "share_wanted", unit: inCounts,
		filled: true, legend: mean,
		lines: func(f figures) []line {
			to := toJobs("", "account", a.Parameter, "state", readyFilter)
			return []line{f.where("account", a.Path).line(resource, "share_wanted").in(orange).leading(to)}
		},
	}
	if isSize(resource) {
		inMB := func(x float64) string { return size(x * (1 << 20)) }
		p.unit = unit{axis: inMB, legend: inMB, larger: inBytes.larger}
	}
	return p
}
