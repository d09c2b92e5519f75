package tabular

import (
	"fmt"
	"math"
	"strings"

	"github.com/scoria-sched/scoria/internal/text"
)

// Unit is a letter from K to Z, or S for whichever suits each size. With none, a field has its own form.
type Unit string

const prefixes = "KMGTPEZ"

// ParseUnit reads "G" or "GB", in either case.
func ParseUnit(name string) (Unit, error) {
	letter := strings.TrimSuffix(strings.ToUpper(name), "B")
	known := prefixes + "S"
	if name != "" && (len(letter) != 1 || !strings.Contains(known, letter)) {
		return "", fmt.Errorf("<%s> is not a unit; give one of K, M, G, T, P, E, Z and S", name)
	}
	return Unit(letter), nil
}

func (u Unit) format(bytes uint64) string {
	kilobytes := float64(bytes) / 1024
	if u == "S" {
		amount, prefix := text.ScaleSize(kilobytes, strings.Split(prefixes, "")...)
		return fmt.Sprintf("%.2f%s", amount, prefix)
	}
	return fmt.Sprintf("%.2f%s", math.Ldexp(kilobytes, -10*strings.Index(prefixes, string(u))), u)
}
