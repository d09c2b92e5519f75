package dashboard

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/cluster"
)

const (
	// accountsShown bounds the rows of the table, which has as many levels of a tree as fit.
	accountsShown = 50
	// accountsCharted is how many of those below the chosen account get a chart of their own.
	accountsCharted = 6
	slotsResource   = "slots"
)

// fairshareView is one account of one tree, or its root, and those below that, as they stand in one resource.
type fairshareView struct {
	// Trees has the queues of each, and Tree those of this one.
	Trees [][]string
	Tree  []string
	// Resources has all that the tree has to do with.
	Resources []string
	Resource  string
	// Path leads from the root to the account.
	Path     []accountRow
	Accounts paged[accountRow]
	// IsEmpty says that the tree has no account at all.
	IsEmpty    bool
	Charts     []drawing
	UserCharts []drawing

	root *cluster.Standing
}

// Account is the chosen one.
func (page *fairshareView) Account() accountRow { return page.Path[len(page.Path)-1] }

type accountRow struct {
	*cluster.Standing
	// Claim is on the Resource.
	cluster.Claim
	Resource string
	Depth    int
	// Has is its part of what the tree holds, and Parameter selects its jobs.
	Has       float64
	Parameter string
	// isFrozen says that the tree holds none of the resource.
	isFrozen bool
}

func (page *fairshareView) rowOf(s *cluster.Standing, depth int) accountRow {
	claim, whole := s.Claim(page.Resource), page.root.Claim(page.Resource).Held
	return accountRow{
		Standing: s, Claim: claim, Resource: page.Resource, Depth: depth, Has: ratio(claim.Held, whole),
		isFrozen: whole == 0, Parameter: strings.TrimSuffix(page.Tree[0]+"/"+s.Path, "/"),
	}
}

// IsIdle says that it neither holds the resource nor waits for it.
func (a accountRow) IsIdle() bool { return a.Held+a.Wanted == 0 }

// IsShort says that it waits, and has clearly less than is due to it.
func (a accountRow) IsShort() bool { return a.Wanted > 0 && a.Has < 0.9*a.Due }

// Verdict says in words how it stands.
func (a accountRow) Verdict() string {
	switch {
	case a.IsIdle():
		return "asks for none"
	case a.Wanted == 0:
		return "nothing waits for room"
	case a.isFrozen:
		return "waits, and the whole tree holds none"
	case a.IsShort():
		return "waits, below its due"
	}
	return "waits, but has its due"
}

func fairsharePage(v *visit) (any, error) {
	page := new(fairshareView)
	var queues []api.Queue
	var f figures
	userPanels := []panel{userSlotsPanel}
	err := v.ask(v.queues(&queues), v.series(&f, userPanels))
	if err == nil {
		page.UserCharts, err = v.draw(f, userPanels)
	}
	if err != nil {
		return nil, err
	} else if err := page.chooseTree(queues, v.Get("queue")); err != nil || page.Tree == nil {
		return page, err
	}
	if err := v.ask(into(&page.root, func(ctx context.Context) (*cluster.Standing, error) {
		return v.services.Cluster.ShareTree(ctx, page.Tree[0])
	})); err != nil {
		return nil, err
	}
	page.IsEmpty = len(page.root.Below) == 0
	page.chooseResource(v.Get("resource"))
	if err := page.chooseAccount(v.Get("account")); err != nil {
		return nil, err
	}
	rows := page.unfold(page.Account().Standing)
	if search := v.Get("q"); search != "" {
		rows = page.find(search)
	}
	page.Accounts = pageOf(v, "from", rows, accountsShown)
	return page, page.drawHistory(v)
}

// chooseTree takes that of a queue, or else the first with jobs, or else the first.
func (page *fairshareView) chooseTree(queues []api.Queue, wanted string) error {
	var busy []string
	for _, q := range queues {
		if q.Fairshare == nil {
			continue
		}
		tree := q.Fairshare.Queues
		if tree[0] == q.Name {
			page.Trees = append(page.Trees, tree)
		}
		if q.Name == wanted {
			page.Tree = tree
		} else if busy == nil && q.Waiting+q.Started > 0 {
			busy = tree
		}
	}
	switch {
	case wanted != "" && page.Tree == nil:
		return api.Errorf(api.NoSuchQueue, "%.80s: No queue of that name has a share tree", wanted)
	case page.Tree == nil && busy != nil:
		page.Tree = busy
	case page.Tree == nil && page.Trees != nil:
		page.Tree = page.Trees[0]
	}
	return nil
}

// chooseResource takes any name, since the range may have had one that the tree has since forgotten.
func (page *fairshareView) chooseResource(wanted string) {
	page.Resource = cmp.Or(wanted, slotsResource)
	others := append(slices.Collect(maps.Keys(page.root.Claims)), page.Resource)
	others = slices.DeleteFunc(others, func(name string) bool { return name == slotsResource })
	slices.Sort(others)
	page.Resources = append([]string{slotsResource}, slices.Compact(others)...)
}

func (page *fairshareView) chooseAccount(path string) error {
	page.Path = []accountRow{page.rowOf(page.root, 0)}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		below := page.Account().Below
		i := slices.IndexFunc(below, func(s *cluster.Standing) bool { return s.Name == name })
		if i < 0 {
			return api.Errorf(api.NoSuchGroup, "%.80s: The share tree of %s has no such account", path, page.Tree[0])
		}
		page.Path = append(page.Path, page.rowOf(below[i], 0))
	}
	return nil
}

// unfold has the level below an account, and as many more as fit on one page.
func (page *fairshareView) unfold(top *cluster.Standing) []accountRow {
	var sizes []int
	for s := range top.All {
		if s != top {
			depth := strings.Count(strings.TrimPrefix(s.Path, top.Path+"/"), "/")
			sizes = append(sizes, make([]int, max(0, depth+1-len(sizes)))...)
			sizes[depth]++
		}
	}
	levels, rows := 0, 0
	for _, size := range sizes {
		rows += size
		if levels == 0 || rows <= accountsShown {
			levels++
		}
	}
	return page.appendLevels(nil, top, 0, levels)
}

func (page *fairshareView) appendLevels(rows []accountRow, top *cluster.Standing, depth, levels int) []accountRow {
	if depth == levels {
		return rows
	}
	var level []accountRow
	for _, s := range top.Below {
		level = append(level, page.rowOf(s, depth))
	}
	for _, row := range idleLast(level) {
		rows = page.appendLevels(append(rows, row), row.Standing, depth+1, levels)
	}
	return rows
}

// idleLast otherwise goes by name, so that rows stay where they are.
func idleLast(rows []accountRow) []accountRow {
	slices.SortFunc(rows, func(a, b accountRow) int {
		if a.IsIdle() && !b.IsIdle() {
			return +1
		} else if b.IsIdle() && !a.IsIdle() {
			return -1
		}
		return compareNames(a.Path, b.Path)
	})
	return rows
}

// find has the accounts of the whole tree whose names hold a text, in any case.
func (page *fairshareView) find(text string) (rows []accountRow) {
	for s := range page.root.All {
		if strings.Contains(strings.ToLower(s.Name), strings.ToLower(text)) {
			rows = append(rows, page.rowOf(s, 0))
		}
	}
	return idleLast(rows)
}
