package chart

import (
	"bytes"
	"strconv"
)

// compact makes the paths of an SVG about half as long, and drops the edges of stacked areas, which cannot be seen.
// A page has a dozen charts, and is fetched every few seconds.
func compact(svg []byte) (short []byte) {
	const opening, unseen = `<path d="`, "stroke-width:0.01;"
	for {
		before, rest, found := bytes.Cut(svg, []byte(opening))
		short = append(short, before...)
		if !found {
			return short
		}
		var path, style []byte
		path, rest, _ = bytes.Cut(rest, []byte(`"`))
		style, svg, _ = bytes.Cut(rest, []byte("/>"))
		if !bytes.Contains(style, []byte(unseen)) {
			short = appendRelative(append(short, opening...), path)
			short = append(append(append(short, '"'), style...), "/>"...)
		}
	}
}

// appendRelative gives each line of a path by where it goes from the last point, and joins those that are level.
// It leaves as it is a path that has anything but "M x y", "L x y" and "Z".
func appendRelative(to, path []byte) []byte {
	short := to
	var x, y, level int
	flush := func() {
		if level != 0 {
			short = strconv.AppendInt(append(short, 'h'), int64(level), 10)
		}
		level = 0
	}
	for step := range bytes.SplitSeq(path, []byte("\n")) {
		nextX, nextY, isPoint := pointOf(step)
		switch {
		case string(step) == "Z":
			flush()
			short = append(short, 'Z')
		case !isPoint:
			return append(to, path...)
		case step[0] == 'M':
			flush()
			short = appendPair(append(short, 'M'), nextX, nextY)
		case nextY == y && level*(nextX-x) >= 0:
			level += nextX - x
		default:
			flush()
			short = appendPair(append(short, 'l'), nextX-x, nextY-y)
		}
		x, y = nextX, nextY
	}
	flush()
	return short
}

func pointOf(step []byte) (x, y int, ok bool) {
	if !bytes.HasPrefix(step, []byte("M ")) && !bytes.HasPrefix(step, []byte("L ")) {
		return 0, 0, false
	}
	first, second, _ := bytes.Cut(step[2:], []byte(" "))
	x, xErr := strconv.Atoi(string(first))
	y, yErr := strconv.Atoi(string(second))
	return x, y, xErr == nil && yErr == nil
}

func appendPair(to []byte, x, y int) []byte {
	to = strconv.AppendInt(to, int64(x), 10)
	if y >= 0 {
		to = append(to, ' ')
	}
	return strconv.AppendInt(to, int64(y), 10)
}
