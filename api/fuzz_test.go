package api_test

import (
	"encoding/json"
	"net/url"
	"reflect"
	"testing"

	"github.com/scoria-sched/scoria/api"
)

// A query holds ids and lists of indices. What is read must be written and read again unchanged.
func FuzzJobQuery(f *testing.F) {
	f.Add("job=7[1-10:2,15]+8&job=9[0]&state=RUN&user=all&name=a*&explain=true")
	f.Fuzz(func(t *testing.T, text string) {
		values, urlErr := url.ParseQuery(text)
		query, err := api.ParseJobQuery(values)
		if urlErr != nil || err != nil {
			return
		}
		if again, err := api.ParseJobQuery(query.Values()); err != nil || !reflect.DeepEqual(query, again) {
			t.Errorf("%+v became %+v (%v)", query, again, err)
		}
	})
}

func FuzzText(f *testing.F) {
	f.Add(`{"base64":"6Q=="}`)
	for _, text := range []string{"caf\xe9", "", "plain <&>", `"`, `a\b`, "\t", "\x7f"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, bytes string) {
		var text api.Text
		_ = json.Unmarshal([]byte(bytes), &text) // it must only not panic
		data, err := json.Marshal(api.Text(bytes))
		if err != nil || json.Unmarshal(data, &text) != nil || string(text) != bytes {
			t.Errorf("%q came back as %q", bytes, text)
		}
	})
}

func FuzzAccountingQuery(f *testing.F) {
	f.Add("job=7[1-3]&user=all&list=true&since=2026-01-02T03:04:05Z")
	f.Fuzz(func(t *testing.T, text string) {
		values, urlErr := url.ParseQuery(text)
		query, err := api.ParseAccountingQuery(values)
		if urlErr != nil || err != nil {
			return
		}
		again, err := api.ParseAccountingQuery(query.Values())
		if err != nil || again.Values().Encode() != query.Values().Encode() {
			t.Errorf("%+v became %+v (%v)", query, again, err)
		}
	})
}
