package jobs

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scoria-sched/scoria/internal/test/seeded"
	"github.com/scoria-sched/scoria/scheduler/model"
)

func TestPackedTextsAreAsTheyWere(t *testing.T) {
	parts := rapid.SampledFrom([]string{"/", "x", "\x00", "/proj/falcon/regress/nightly", strings.Repeat("d", 200)})
	text := rapid.Map(rapid.SliceOfN(parts, 0, 3), func(parts []string) string { return strings.Join(parts, "") })
	seeded.Check(t, func(t *rapid.T) {
		var own, template model.PerJobTexts
		for i := range own {
			own[i], template[i] = text.Draw(t, "own"), text.Draw(t, "template")
		}
		packed := pack(&own, &template)
		unpacked := template
		packed.unpack(&unpacked)
		if unpacked != own {
			t.Fatalf("got %q, want %q", unpacked, own)
		}
		if name := packed.name(template.Name()); name != own.Name() {
			t.Fatalf("the name is %q, want %q", name, own.Name())
		}
		if got, want := packed.length(&template), len(strings.Join(own[:], "")); got != want {
			t.Fatalf("the length is %d, want %d", got, want)
		}
	})
}

func TestPathsAreKeptWithoutTheirHeads(t *testing.T) {
	textsIn := func(dir string) *model.PerJobTexts {
		j := model.Job{SubmitDir: dir, Stdout: model.OutputFile{Path: dir + "/sim.log"}}
		return new(j.PerJobFields().Texts)
	}
	const suite = "/proj/falcon/users/ana/regress/nightly_full/"
	if packed := pack(textsIn(suite+"uart_rx"), textsIn(suite+"dma_burst")); len(packed) > 24 {
		t.Errorf("they take %d bytes: %q", len(packed), packed)
	}
}
