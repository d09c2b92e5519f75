package chart

import (
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strconv"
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
