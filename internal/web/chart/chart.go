// Package chart draws lines over time as SVG, in the colours of the page that it is put in.
//
// It draws no legend, so no text of a user's ever gets into the SVG.
package chart

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-analyze/charts"
)

// Colours is how many lines a chart may have.
const Colours = 10

// Chart is some lines with the same times.
type Chart struct {
	// Times are evenly spaced. Each line has a value for each, which is NaN where it has none.
	Times []time.Time
	Lines [][]float64
	// Palette has, for each, the number of its CSS variable, such as --line-0. Without one they are numbered in order.
	Palette []int
	// Stacked puts each on top of those before. Filled shades what is under them.
	Stacked, Filled bool
	// Label writes a value for the axis, which ends at Top or, without one, at a round number.
	Label func(float64) string
	Top   float64
	// Units are those beside 1 in which a number may be round, rising. Each is used from twice its size on.
	Units []float64
	// Whole keeps the grid lines at whole numbers.
	Whole bool
}

const width, height, gridLines = 560, 190, 4

// scale is what the package is told that the axis ends at. With a small range of its own it would go below zero.
const scale = 100.0

// The package takes only real colours, so these stand for variables until it has drawn.
const (
	inkMark = Colours + iota
	gridMark
)

func mark(i uint8) charts.Color { return charts.Color{R: 1, G: 2, B: i, A: 255} }

var (
	marked = regexp.MustCompile(`(fill|stroke):rgba?\(1,2,(\d+)(?:,([\d.]+))?\)`)
	font   = regexp.MustCompile(`;font-family:[^;"]*`)
)

var theme = func() charts.ColorPalette {
	option := charts.ThemeOption{
		TextColor: mark(inkMark), AxisStrokeColor: mark(gridMark), AxisSplitLineColor: mark(gridMark),
		BackgroundColor: charts.ColorTransparent,
	}
	for i := range uint8(Colours) {
		option.SeriesColors = append(option.SeriesColors, mark(i))
	}
	return charts.MakeTheme(option)
}()

// SVG returns an svg element that takes its container's width.
func (c Chart) SVG() ([]byte, error) {
	painter := charts.NewPainter(charts.PainterOptions{
		OutputFormat: charts.ChartOutputSVG, Width: width, Height: height, Theme: theme,
	})
	if err := painter.LineChart(c.option()); err != nil {
		return nil, err
	}
	svg, err := painter.Bytes()
	return marked.ReplaceAllFunc(compact(font.ReplaceAll(svg, nil)), c.recolour), err
}

func (c Chart) recolour(style []byte) []byte {
	m := marked.FindStringSubmatch(string(style))
	variable := "--line-" + m[2]
	switch mark, _ := strconv.Atoi(m[2]); {
	case mark == inkMark:
		variable = "--faint"
	case mark == gridMark:
		variable = "--rule"
	case mark < len(c.Palette):
		variable = "--line-" + strconv.Itoa(c.Palette[mark])
	}
	style = []byte(m[1] + ":var(" + variable + ")")
	if m[3] != "" {
		style = append(style, ";"+m[1]+"-opacity:"+m[3]...)
	}
	return style
}

func (c Chart) option() charts.LineChartOption {
	top := c.top()
	var values [][]float64
	for _, line := range c.Lines {
		drawn := make([]float64, len(line))
		for i, v := range line {
			drawn[i] = v * shaved / top * scale
			if math.IsNaN(v) {
				drawn[i] = charts.GetNullValue()
			}
		}
		values = append(values, drawn)
	}
	small := charts.FontStyle{FontSize: 9}
	labels := c.timeLabels()
	option := charts.LineChartOption{
		Theme: theme, Padding: charts.NewBox(2, 10, 8, 2), SeriesList: charts.NewSeriesListLine(values),
		Legend:      charts.LegendOption{Show: new(false)},
		StackSeries: new(c.Stacked), FillArea: new(c.Filled || c.Stacked), FillOpacity: 36, LineStrokeWidth: 1.6,
		Symbol: charts.Symbol{Shape: charts.SymbolNone},
		XAxis: charts.XAxisOption{
			Labels: labels, LabelCount: labelCount(labels), BoundaryGap: new(false), LabelFontStyle: small,
		},
		YAxis: []charts.YAxisOption{
			{
				Min: new(0.0), Max: new(scale), LabelCount: gridLines + 1, LabelFontStyle: small,
				ValueFormatter: func(v float64) string { return c.Label(v / scale * top) },
			},
		},
	}
	if c.Stacked {
		option.FillOpacity = 190
		option.LineStrokeWidth = 0.01 // an edge would outline the others in the colour of one that is zero
	}
	return option
}

func (c Chart) timeLabels() []string {
	layout := "Jan 2"
	switch span := c.Times[len(c.Times)-1].Sub(c.Times[0]); {
	case span < 20*time.Minute:
		layout = time.TimeOnly
	case span < 30*time.Hour:
		layout = "15:04"
	case span < 10*24*time.Hour:
		layout = "Jan 2 15:04"
	}
	labels := make([]string, len(c.Times))
	for i, t := range c.Times {
		labels[i] = t.Local().Format(layout)
	}
	return labels
}

// labelCount returns how many have room, and differ. Each begins at its tick but the last, which ends
// there, so the last gap must hold two.
func labelCount(labels []string) int {
	// A narrow window has the widest letters, and long values leave the shortest axis.
	const most, letterWidth, axisWidth = 5, 9.5, width - 70
	var letters int
	for _, label := range labels {
		letters = max(letters, len(label))
	}
	steps := len(labels) - 1
	for count := min(most, len(slices.Compact(slices.Clone(labels)))); count > 2; count-- {
		// Ticks are at samples, so the gaps need not be even.
		if leastGap := axisWidth * (steps / (count - 1)) / steps; float64(leastGap) >= float64(2*letters+1)*
			letterWidth {
			return count
		}
	}
	return 2
}

// shaved keeps a sum's rounding from making an axis longer.
const shaved = 1 - 1e-9

// top returns the least that is above all lines, and has a round number at each grid line.
func (c Chart) top() float64 {
	var most float64
	for i := range c.Times {
		var below float64
		for _, line := range c.Lines {
			if v := line[i]; !math.IsNaN(v) {
				most = max(most, below+v)
				if c.Stacked {
					below += v
				}
			}
		}
	}
	most *= shaved
	if most == 0 || most <= c.Top || c.Whole && most <= gridLines {
		return cmp.Or(c.Top, gridLines)
	}
	unit := 1.0
	for _, larger := range c.Units {
		if most >= 2*larger {
			unit = larger
		}
	}
	magnitude := unit * math.Pow(10, math.Floor(math.Log10(most/unit/gridLines)))
	for _, step := range [...]float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
		gap := step * magnitude
		if top := gridLines * gap; top >= most && (!c.Whole || gap == math.Trunc(gap)) {
			return top
		}
	}
	return gridLines * 10 * magnitude
}
