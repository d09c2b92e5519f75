package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"
)

// mapBytes has room for a cell for each of a thousand hosts. With more, or with long names, neighbours share one.
const mapBytes = 130_000

type hostMap struct {
	Map template.HTML
	// CellSize is how many hosts a cell stands for, and Density is a class of the style sheet's.
	CellSize int
	Density  string
}

// drawHosts is given them by name.
func (v *visit) drawHosts(rows []hostRow) hostMap {
	m := hostMap{CellSize: 1}
	for {
		cells, fits := v.drawCells(rows, m.CellSize)
		if fits || m.CellSize >= len(rows) {
			m.Map = template.HTML(cells)
			break
		}
		m.CellSize *= 2
	}
	if len(rows)/m.CellSize > 150 {
		m.Density = "dense"
	}
	return m
}

// drawCells gives up as soon as it can tell that they will not fit.
func (v *visit) drawCells(rows []hostRow, size int) (_ string, fits bool) {
	var cells strings.Builder
	drawn := 0
	for group := range slices.Chunk(rows, size) {
		first, last := group[0], group[len(group)-1]
		if len(group) == 1 {
			title := fmt.Sprintf("%s: %s, %d/%d", first.Name, first.Title, first.InUse(), first.MaxSlots)
			writeCell(&cells, first.shade(), v.Link("/jobs", "host", first.Name, "state", "started"), title)
		} else {
			gravest := slices.MinFunc(group, func(a, b hostRow) int { return cmp.Compare(a.rank, b.rank) })
			href := v.With("first", first.Name, "last", last.Name, "state", "")
			writeCell(&cells, gravest.Class, href, first.Name+" to "+last.Name)
		}
		drawn += len(group)
		const enoughToTell = mapBytes / 10
		if cells.Len() > enoughToTell && cells.Len()*len(rows)/drawn > mapBytes {
			return "", false
		}
	}
	return cells.String(), true
}

// shade is its class, and for one that is partly used about how much.
func (h hostRow) shade() string {
	if h.Class != "busy" {
		return h.Class
	}
	return fmt.Sprint("busy", 1+3*h.SlotsUsed/h.MaxSlots)
}
