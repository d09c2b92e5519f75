package chart

import (
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

func times(count int) (all []time.Time) {
	for i := range count {
		all = append(all, time.Unix(int64(1e9+i), 0))
	}
	return all
}

func TestAllColoursAreThePages(t *testing.T) {
	c := Chart{Times: times(3), Filled: true, Label: func(x float64) string { return fmt.Sprint(x) }}
	for i := range Colours {
		c.Lines = append(c.Lines, []float64{float64(i), 1, math.NaN()})
	}
	svg, err := c.SVG()
	if err != nil || xml.Unmarshal(svg, new(struct{})) != nil {
		t.Fatalf("%v: %s", err, svg)
	}
	if left := regexp.MustCompile(`rgba?\(|NaN|font-family`).Find(svg); left != nil ||
		!regexp.MustCompile(`stroke:var\(--line-9\)`).Match(svg) {
		t.Errorf("it has %q: %s", left, svg)
	}
}

func TestTimeLabelsStayApartOnANarrowWindow(t *testing.T) {
	const letterWidth = 9 // in the style sheet's 15px
	timeLabel := regexp.MustCompile(`<text x="(\d+)"[^>]*>([^<]*[: ][^<]*)<`)
	for _, span := range []time.Duration{5 * time.Minute, time.Hour, 7 * 24 * time.Hour, 90 * 24 * time.Hour} {
		for _, count := range []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 14, 23, 60, 120} {
			c := Chart{Lines: [][]float64{make([]float64, count)}, Label: func(float64) string { return "1,000k" }}
			for i := range count {
				c.Times = append(c.Times,
					time.Date(2030, 10, 12, 0, 0, 0, 0, time.Local).Add(span*time.Duration(i)/time.Duration(count-1)))
			}
			svg, err := c.SVG()
			labels := timeLabel.FindAllStringSubmatch(string(svg), -1)
			if err != nil || len(labels) < 2 || count == 120 && len(labels) < 3 {
				t.Fatalf("%d over %v: %v, and the labels %q", count, span, err, labels)
			}
			free := 0
			for _, label := range labels {
				x, _ := strconv.Atoi(label[1])
				if x < free {
					t.Errorf("%d over %v: %q begins at %d, before %d", count, span, label[2], x, free)
				}
				free = x + (len(label[2])+1)*letterWidth
			}
		}
	}
}

func TestTheAxisEndsAtARoundNumberAboveAllLines(t *testing.T) {
	for want, c := range map[float64]Chart{
		4: {Lines: [][]float64{{0}}}, 1: {Lines: [][]float64{{0.3}}, Top: 1}, 1.2: {Lines: [][]float64{{1.1}}, Top: 1},
		60: {Lines: [][]float64{{50}, {math.NaN()}, {45}}}, 100: {Lines: [][]float64{{50}, {45}}, Stacked: true},
		240: {Lines: [][]float64{{199}}, Units: []float64{60, 3600}},
	} {
		c.Times = times(1)
		if math.Abs(c.top()-want) > 1e-9 {
			t.Errorf("%v ends at %v, and not %v", c.Lines, c.top(), want)
		}
	}
}

func TestAnAxisRunsFromZeroInRoundSteps(t *testing.T) {
	valueLabel := regexp.MustCompile(`>=([^<]*)<`)
	for want, c := range map[string]Chart{
		"0.1 0.075 0.05 0.025 0": {Lines: [][]float64{{0, 0.085, 0.085}}, Stacked: true},
		"4 3 2 1 0":              {Lines: [][]float64{{0, 1, 0}}, Whole: true},
		"8 6 4 2 0":              {Lines: [][]float64{{0, 4.5, 5}}, Whole: true},
		"1 0.75 0.5 0.25 0":      {Lines: [][]float64{{0, 1, 1 + 1e-12}}, Top: 1},
	} {
		c.Times = times(3)
		c.Label = func(x float64) string { return fmt.Sprintf("=%.3g", x) }
		svg, err := c.SVG()
		var labels []string
		for _, m := range valueLabel.FindAllStringSubmatch(string(svg), -1) {
			labels = append(labels, m[1])
		}
		if got := strings.Join(labels, " "); err != nil || got != want {
			t.Errorf("%v has the axis %s, and not %s: %v", c.Lines, got, want, err)
		}
	}
}

func TestACompactPathGoesThroughTheSamePoints(t *testing.T) {
	for path, want := range map[string]string{
		"M 1 9\nL 5 9\nL 8 9\nL 10 2\nL 12 2\nL 4 2\nL 1 9\nZ": "M1 9h7l2-7h2l-8 0l-3 7Z",
		"M 1 1\nL 2 2\nQ3,3 4,4":                               "M 1 1\nL 2 2\nQ3,3 4,4",
	} {
		if got := string(appendRelative(nil, []byte(path))); got != want {
			t.Errorf("%q became %q", path, got)
		}
	}
}
