package dashboard

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/master/service/listing"
)

const (
	elementsShown = 50
	// mostCells bounds the picture, and failuresShown each table of failures.
	mostCells, failuresShown = 500, 10
)

// arrayView has a picture and the failures of all of an array, and a table of the elements that the filter selects.
type arrayView struct {
	jobFilter
	Picture  template.HTML
	CellSize int
	Causes   paged[listing.Failure]
	Hosts    paged[listing.Failure]
	// Selected is zero if nothing is.
	Selected jobRow
	Elements paged[jobRow]
}

func (v *visit) arrayView(array jobRow) (*arrayView, error) {
	page := &arrayView{
		jobFilter: v.jobFilter(), Selected: array,
		Causes: pageOf(v, "causes_from", array.Elements.Causes, failuresShown),
		Hosts:  pageOf(v, "hosts_from", array.Elements.Hosts, failuresShown),
	}
	page.drawPicture(v, array)
	if index := v.Get("index"); index != "" {
		page.Chips = append(page.Chips, chip{"index", index, "elements " + index})
	}
	if len(page.Chips) > 0 {
		page.search.Jobs = []api.JobRef{v.narrowed(api.JobRef{ID: array.Job.ID})}
		page.search.WithElements = true
		var found listing.Rows
		if err := v.ask(v.search(&found, page.search)); err != nil || len(found.Rows) == 0 {
			page.Selected = jobRow{}
			return page, err
		}
		page.Selected = rowsOf(found, v.Within)[0]
	}
	return page, page.listElements(v, array)
}

// listElements has a row for each that Selected counts: the elements as they are now, and then the earlier ends.
func (page *arrayView) listElements(v *visit, array jobRow) (err error) {
	selected := page.Selected.Elements
	page.Elements.Paging = v.paging("from", page.Selected.Size(), elementsShown)
	from := page.Elements.Paging.First - 1
	current := selected.Page(from, elementsShown)
	if refs := byBlock(array.Job.ID, current); len(refs) > 0 {
		page.Elements.Rows, err = v.elements(array, api.JobQuery{}, refs...)
	}
	from = max(0, from-selected.Len())
	for i, e := range selected.Earlier(from, elementsShown-current.Count()) {
		row := jobRow{link: v.Link}.earlierEnd(e.State, from+i+1)
		row.Job = api.Job{
			ID: array.Job.ID, Indices: []api.Index{e.Index}, State: e.State, Run: api.Run{Host: e.Host}, End: e.End,
		}
		page.Elements.Rows = append(page.Elements.Rows, row)
	}
	return err
}

// byBlock names far elements apart, since history is read from the first of a reference to its last.
func byBlock(id api.JobID, list api.IndexList) (refs []api.JobRef) {
	const near = 1024
	for _, r := range list {
		if last := len(refs) - 1; last >= 0 && r.First-refs[last].Elements[0].First < near {
			refs[last].Elements = append(refs[last].Elements, r)
		} else {
			refs = append(refs, api.JobRef{ID: id, Elements: api.IndexList{r}})
		}
	}
	return refs
}

// gravestFirst decides the colour of a cell of several elements, so that one failure shows among thousands.
var gravestFirst = []api.State{
	api.Exited, api.Unknown, api.Suspended, api.Paused, api.Running, api.Held, api.Pending, api.Done,
}

// drawPicture writes it by hand, since a template takes ten times as long over each cell.
func (page *arrayView) drawPicture(v *visit, array jobRow) {
	var stretches []listing.Stretch
	stretches, page.CellSize = array.Elements.Stretches(mostCells)
	var cells strings.Builder
	for _, s := range stretches {
		indices := api.IndexList{{First: s.First, Last: s.Last, Step: 1}}.String()
		href := v.Link("/jobs/"+array.Ref(), "index", indices)
		if s.First == s.Last {
			href = v.Link(fmt.Sprintf("/jobs/%s[%s]", array.Ref(), indices))
		}
		var counts []string
		for _, state := range allStates {
			if s.Counts[state] > 0 {
				counts = append(counts, fmt.Sprint(s.Counts[state], " ", state))
			}
		}
		gravest := slices.IndexFunc(gravestFirst, func(state api.State) bool { return s.Counts[state] > 0 })
		writeCell(&cells, string(gravestFirst[gravest]), href, indices+": "+strings.Join(counts, ", "))
	}
	page.Picture = template.HTML(cells.String())
}

// writeCell keeps it out of a keyboard's way: each map has a legend and a table that lead to the same.
func writeCell(to *strings.Builder, class, href, title string) {
	fmt.Fprintf(to, `<a class="%s" tabindex=-1 href="%s" title="%s"></a>`, class, template.HTMLEscapeString(href),
		template.HTMLEscapeString(title))
}
