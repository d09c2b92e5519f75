package release_test

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

// The document is held to what the master serves by a test in e2e.
func TestRoutesAndTheirFieldsAreKept(t *testing.T) {
	document := must(openapi3.NewLoader().LoadFromFile("../../../docs/openapi.json"))
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	addContent := func(prefix string, content openapi3.Content) {
		for mediaType, body := range content {
			add("%s %s %s", prefix, mediaType, spellSchema(body.Schema))
		}
	}
	for route, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			name := method + " " + document.Servers[0].URL + route
			needed := []string{}
			for _, p := range operation.Parameters {
				add("%s %s %s %s", name, p.Value.In, p.Value.Name, spellSchema(p.Value.Schema))
				if p.Value.Required {
					needed = append(needed, p.Value.Name)
				}
			}
			// To need one more would break callers, so all are on one line.
			add("%s needs %v", name, needed)
			if operation.RequestBody != nil {
				addContent(name+" takes", operation.RequestBody.Value.Content)
			}
			for status, response := range operation.Responses.Map() {
				addContent(name+" gives "+status, response.Value.Content)
			}
		}
	}
	for name, schema := range document.Components.Schemas {
		add("type %s %s, needs %v", name, spellSchema(&openapi3.SchemaRef{Value: schema.Value}),
			slices.Sorted(slices.Values(schema.Value.Required)))
		for field, value := range schema.Value.Properties {
			add("type %s.%s %s", name, field, spellSchema(value))
		}
		for _, value := range schema.Value.Enum {
			add("type %s = %v", name, value)
		}
	}
	hold(t, "http", lines)
}

func spellSchema(s *openapi3.SchemaRef) string {
	switch {
	case s == nil:
		return "bytes"
	case s.Ref != "":
		return path.Base(s.Ref)
	case s.Value.Items != nil:
		return "[]" + spellSchema(s.Value.Items)
	case s.Value.AdditionalProperties.Schema != nil:
		return "map of " + spellSchema(s.Value.AdditionalProperties.Schema)
	}
	var forms []string
	for _, form := range slices.Concat(s.Value.OneOf, s.Value.AllOf) {
		forms = append(forms, spellSchema(form))
	}
	forms = append(forms, s.Value.Type.Slice()...)
	if len(forms) == 1 {
		return cmp.Or(s.Value.Format, forms[0])
	}
	return fmt.Sprint(forms)
}
