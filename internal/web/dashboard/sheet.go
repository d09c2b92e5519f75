package dashboard

import (
	"html/template"
	"io"
	"time"
)

// Sheet is a page in the dashboard's style that needs no other file.
type Sheet struct {
	Title string
	// Body is a template of what is on it, with the dashboard's functions and parts. It gets Title, Data and Charts.
	Body string
	Data any
	// Plots become the Charts. Their lines have a value for each span between two Edges.
	Plots []Plot
	Edges []time.Time
}

// Plot is a chart of numbers over time.
type Plot struct {
	Title string
	lines []line
}

// Add gives it another line, in the next colour.
func (p *Plot) Add(name string, values []float64) {
	p.lines = append(p.lines, line{name: name, values: values, colour: blue + colour(len(p.lines))})
}

// Write writes the page.
func (s Sheet) Write(w io.Writer) error {
	panels := make([]panel, len(s.Plots))
	for i, p := range s.Plots {
		panels[i] = panel{title: p.Title, unit: inNumbers, legend: mean, lines: func(figures) []line { return p.lines }}
	}
	charts, err := figures{Edges: s.Edges}.draw(panels)
	if err != nil {
		return err
	}
	return s.write(w, charts)
}

func (s Sheet) write(w io.Writer, charts []drawing) error {
	page, err := template.Must(template.New("body").Funcs(formats).ParseFS(files, "templates/parts.html",
		"templates/sheet.html")).Parse(s.Body)
	if err != nil {
		return err
	}
	style, _ := files.ReadFile("static/style.css") // it is there
	return page.ExecuteTemplate(w, "sheet", struct {
		Sheet
		Charts []drawing
		Style  template.CSS
	}{s, charts, template.CSS(style)})
}
