package pend

import (
	"os"
	"strings"
	"testing"
)

func TestEveryReasonHasATextAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil || len(texts) == 0 {
		t.Fatalf("there are %d texts: %v", len(texts), err)
	}
	for code := range texts {
		if text := (Reason{Code: code}).Text(); text == string(code) || strings.Contains(text, "{") {
			t.Errorf("%s has the text %q", code, text)
		}
		if !strings.Contains(string(manual), "`"+string(code)+"`") {
			t.Errorf("docs/api.md does not list %s", code)
		}
	}
}
