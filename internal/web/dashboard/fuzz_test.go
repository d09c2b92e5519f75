package dashboard

import "testing"

func FuzzParameters(f *testing.F) {
	for _, text := range []string{"7d", "1.5w", "90m", "resource:vcs", "a:b:", "7[3]", "7[1-3]", "99999999999w"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if span, err := ParseSpan(text); err == nil && span <= 0 {
			t.Errorf("the span is %v", span)
		}
		reason := parseReason(text)
		if again := parseReason(reasonParameter(reason)); again.Code != reason.Code || again.Subject != reason.Subject {
			t.Errorf("%+v became %+v", reason, again)
		}
		if ref, _, isOne := parseElement(text); isOne && ref.Elements.Count() > 1 {
			t.Errorf("%v is taken for one element", ref)
		}
	})
}
