// Package spelling finds what a mistyped name was meant to be.
package spelling

import (
	"iter"
	"strings"
)

// Nearest returns the candidate that word could be a slip of the keyboard for,
// or "". Of equally near ones it takes the first in the alphabet.
func Nearest[S ~string](word S, candidates iter.Seq[S]) (best S) {
	const longest = 255
	if len(word) > longest {
		return ""
	}
	lower := strings.ToLower(string(word))
	within := max(1, len(word)/4)
	for candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > within {
			continue
		}
		if d := distance(lower, strings.ToLower(string(candidate))); d < within ||
			d == within && (best == "" || candidate < best) {
			best = candidate
			within = d
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the Nearest, or "".
func Hint[S ~string](word S, candidates iter.Seq[S]) string {
	if meant := Nearest(word, candidates); meant != "" {
		return `; did you mean "` + string(meant) + `"?`
	}
	return ""
}

// distance counts the bytes to add, drop, change or swap to make a of b.
func distance(a, b string) int {
	width := len(b) + 1
	rows := make([]int, 3*width)
	twoAbove, above, row := rows[:width], rows[width:2*width], rows[2*width:]
	for i := 0; i <= len(a); i++ {
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = above[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(above[j], row[j-1], twoAbove[j-2])
			default:
				row[j] = 1 + min(above[j], row[j-1], above[j-1])
			}
		}
		twoAbove, above, row = above, row, twoAbove
	}
	return above[len(b)]
}
