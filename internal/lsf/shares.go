package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/text"
)

// printFairshare prints what bqueues -l says of a share tree.
func (c *invocation) printFairshare(queue string, tree *api.Fairshare, recursive bool) {
	if len(tree.Queues) > 1 {
		c.printf("FAIRSHARE_QUEUES:  %s", strings.Join(tree.Queues, " "))
	}
	if tree.QueueOrder {
		c.printf("DISPATCH_ORDER:  QUEUE")
	}
	if f := tree.Formula; f != nil {
		c.printf("FAIRSHARE_FORMULA:  CPU_TIME_FACTOR=%g RUN_TIME_FACTOR=%g RUN_JOB_FACTOR=%g",
			f.CPUTime, f.RunTime, f.RunJob)
	}
	c.printf("USER_SHARES:  %s\n", formatShares(tree.Shares))
	c.printAccounts(queue+"/", tree.Accounts, recursive)
	c.printPortions(queue+"/", portionRows("", tree.Accounts, recursive))
}

func formatShares(shares []api.Share) string {
	entries := make([]string, len(shares))
	for i, share := range shares {
		entries[i] = fmt.Sprintf("[%s, %d]", share.Name, share.Shares)
	}
	return strings.Join(entries, " ")
}

func (c *invocation) printAccounts(path string, accounts []api.Account, recursive bool) {
	c.printf("SHARE_INFO_FOR: %s\n USER/GROUP   SHARES  PRIORITY  STARTED  RESERVED  CPU_TIME  RUN_TIME", path)
	for _, a := range accounts {
		c.printf("%-13s %6d %9s %8d %9d %9.1f %9.0f", text.Printable(a.Name), a.Shares, formatPriority(a.Priority),
			a.Slots, a.Reserved, a.CPUSeconds, a.RunSeconds)
	}
	c.printf("")
	for _, a := range accounts {
		if recursive && len(a.Below) > 0 {
			c.printAccounts(path+a.Name+"/", a.Below, recursive)
		}
	}
}

// formatPriority gives up decimals to fit the column.
func formatPriority(priority float64) string {
	const width, mostDecimals = 9, 3
	whole := strconv.FormatFloat(priority, 'f', 0, 64)
	decimals := min(mostDecimals, max(0, width-len(whole)-len(".")))
	return strconv.FormatFloat(priority, 'f', decimals, 64)
}

// portionRow is a portion of the account at a path.
type portionRow struct {
	api.Portion
	path string
}

func portionRows(prefix string, accounts []api.Account, recursive bool) (rows []portionRow) {
	for _, a := range accounts {
		path := prefix + text.Printable(a.Name)
		for _, p := range a.Portions {
			rows = append(rows, portionRow{p, path})
		}
		if recursive {
			rows = append(rows, portionRows(path+"/", a.Below, recursive)...)
		}
	}
	return rows
}

// printPortions prints a table that scripts cannot take for LSF's, which they read up to an empty line or search for
// a row that begins with a user's name.
func (c *invocation) printPortions(path string, rows []portionRow) {
	if len(rows) == 0 {
		return
	}
	slices.SortStableFunc(rows, func(a, b portionRow) int { return compareResources(a.Resource, b.Resource) })
	resourceWidth, pathWidth := len("RESOURCE"), len("ACCOUNT")
	for _, r := range rows {
		resourceWidth = max(resourceWidth, len(r.Resource))
		pathWidth = max(pathWidth, len(r.path))
	}
	c.printf("DUE_AND_HAD_FOR: %s", path)
	c.printf(" %-*s  %-*s  %6s  %6s", resourceWidth, "RESOURCE", pathWidth, "ACCOUNT", "DUE", "HAD")
	for _, r := range rows {
		c.printf(" %-*s  %-*s  %5.1f%%  %5.1f%%", resourceWidth, r.Resource, pathWidth, r.path, 100*r.Due, 100*r.Had)
	}
	c.printf("")
}

// compareResources puts slots first, and the others by name.
func compareResources(a, b string) int {
	key := func(name string) string {
		if name == "slots" {
			return ""
		}
		return name
	}
	return cmp.Compare(key(a), key(b))
}
