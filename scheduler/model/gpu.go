package model

import (
	"strings"
	"unicode"

	"github.com/scoria-sched/scoria/api"
)

// GPU is one device of a host's.
type GPU struct {
	// Name is its maker's, such as "NVIDIA A100-SXM4-80GB".
	Name   string
	Memory Bytes
}

// Model returns the name as LSF spells it, such as "NVIDIAA100_SXM4_80GB".
func (g GPU) Model() string {
	return strings.ReplaceAll(strings.ReplaceAll(g.Name, " ", ""), "-", "_")
}

// IsCalled reports whether a name is some of its words in a row, however they are joined. So "A100" and "a100_sxm4"
// stand for an "NVIDIA A100-SXM4-80GB", and "A10" does not.
func (g GPU) IsCalled(name string) bool {
	wanted := strings.Join(wordsOf(name), "")
	for words := wordsOf(g.Name); len(words) > 0; words = words[1:] {
		rest, fits := wanted, true
		for i := 0; fits && i < len(words); i++ {
			rest, fits = strings.CutPrefix(rest, words[i])
			if fits && rest == "" {
				return true
			}
		}
	}
	return false
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// KnownGPUs returns those of a host's devices whose model is known.
func KnownGPUs(devices []api.GPU) (known []GPU) {
	for _, d := range devices {
		if d.Name != "" {
			known = append(known, GPU{Name: string(d.Name), Memory: Bytes(d.Memory)})
		}
	}
	return known
}
