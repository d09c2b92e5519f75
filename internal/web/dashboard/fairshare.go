package dashboard

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scoria-sched/scoria/api"
)

// mostAccounts bounds the rows of one level of a tree.
const mostAccounts = 100

type tree struct {
	Queues []string
	Slots  int
	Rows   []accountRow
	// Omitted counts the accounts that have no row.
	Omitted int
	// Portions has the rows of each resource.
	Portions map[string][]portionRow
}

// Resources names those of Portions, slots first.
func (t *tree) Resources() []string {
	names := slices.Sorted(maps.Keys(t.Portions))
	if i := slices.Index(names, "slots"); i > 0 {
		return slices.Concat(names[i:i+1], names[:i], names[i+1:])
	}
	return names
}

type portionRow struct {
	api.Portion
	Account string
	Depth   int
}

type accountRow struct {
	api.Account
	Depth int
	// These are parts of what the tree holds.
	Due, Has float64
}

// Linked says that its name is a user's or a group's, by which jobs can be found.
func (a accountRow) Linked() bool { return a.Name != "others" }

func fairsharePage(v *visit) (_ any, err error) {
	var page struct {
		Charts []drawing
		Trees  []*tree
	}
	var queues []api.Queue
	var f figures
	eachUser := userSlotsPanel
	eachUser.title = "Average slots of each user"
	eachUser.stacked = false
	panels := []panel{userSlotsPanel, eachUser}
	if err := v.ask(v.queues(&queues, true), v.series(&f, panels)); err != nil {
		return nil, err
	}
	for _, q := range queues {
		if share := q.Fairshare; share != nil && share.Queues[0] == q.Name {
			t := &tree{Queues: share.Queues, Portions: map[string][]portionRow{}}
			for _, a := range share.Accounts {
				t.Slots += a.Slots
			}
			t.add(share.Accounts, 0)
			page.Trees = append(page.Trees, t)
		}
	}
	// The idle last.
	slices.SortStableFunc(page.Trees, func(a, b *tree) int { return cmp.Compare(min(b.Slots, 1), min(a.Slots, 1)) })
	page.Charts, err = f.draw(panels)
	return page, err
}

// add keeps those that hold most, and shows them by name, so that rows stay where they are.
func (t *tree) add(accounts []api.Account, depth int) {
	slices.SortStableFunc(accounts, func(a, b api.Account) int {
		return cmp.Or(cmp.Compare(b.Slots, a.Slots), cmp.Compare(b.Entitled, a.Entitled))
	})
	shown := accounts[:min(len(accounts), mostAccounts)]
	t.Omitted += len(accounts) - len(shown)
	slices.SortFunc(shown, func(a, b api.Account) int { return cmp.Compare(a.Name, b.Name) })
	for _, a := range shown {
		t.Rows = append(t.Rows, accountRow{
			a, depth, ratio(a.Entitled, float64(t.Slots)), ratio(float64(a.Slots), float64(t.Slots)),
		})
		for _, p := range a.Portions {
			t.Portions[p.Resource] = append(t.Portions[p.Resource], portionRow{p, a.Name, depth})
		}
		t.add(a.Below, depth+1)
	}
}
