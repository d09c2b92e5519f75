// Package spread sums up the runs of a benchmark.
package spread

import (
	"fmt"
	"slices"
)

// Median needs at least one value.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Text gives the median, the lowest and the highest, with so many decimals.
func Text(values []float64, decimals int) string {
	return fmt.Sprintf("%.*f (%.*f to %.*f)", decimals, Median(values), decimals, slices.Min(values), decimals,
		slices.Max(values))
}
