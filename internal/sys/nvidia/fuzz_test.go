package nvidia

import (
	"testing"
	"unicode/utf8"
)

func FuzzAnswers(f *testing.F) {
	f.Add("NVIDIA A100, 40960\r\n\"caf\xe9, x\", [N/A]\n")
	f.Fuzz(func(t *testing.T, answer string) {
		gpus, _ := parse(answer)
		for _, gpu := range gpus {
			if !utf8.ValidString(gpu.Name) {
				t.Errorf("a GPU is %+v", gpu)
			}
		}
	})
}
