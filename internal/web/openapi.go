package web

import (
	"cmp"
	"encoding"
	"path"
	"reflect"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3gen"

	"github.com/scoria-sched/scoria/api"
)

// object is a part of the API's document, which is made from the routes and their types, and so cannot part from them.
type object map[string]any

var formSchemas = map[form]*openapi3.Schema{
	text: openapi3.NewStringSchema(), texts: openapi3.NewArraySchema().WithItems(openapi3.NewStringSchema()),
	number: openapi3.NewIntegerSchema().WithMin(0), flag: openapi3.NewBoolSchema(),
	instant: openapi3.NewDateTimeSchema(),
}

var audienceTexts = map[audience]string{
	anyone: "anybody who may reach the address", users: "any user",
	queueAdmins: "the administrators of the queue or the cluster", admins: "administrators",
	localAdmins: "administrators on the master's socket", ranges: "an agent with a range's token",
}

func describeAPI(routes []route) object {
	paths := map[string]object{}
	s := schemas{}
	for _, r := range routes {
		method, path, _ := strings.Cut(strings.Replace(r.pattern, apiPrefix, "", 1), " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = s.operation(r, method, path)
	}
	return object{
		"openapi": "3.0.3", "info": object{"title": "Scoria", "version": "1"}, "servers": []object{{"url": apiPrefix}},
		"paths":    paths,
		"security": []object{{}, {"token": []string{}}},
		"components": object{
			"schemas": s, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func (s schemas) operation(r route, method, path string) object {
	content := func(mediaType string, t reflect.Type) object {
		if t == nil {
			return object{mediaType: object{}}
		}
		return object{mediaType: object{"schema": s.of(t)}}
	}
	responses := object{
		"default": object{
			"description": "A refusal or a failure",
			"content":     content("application/json", reflect.TypeFor[api.Error]()),
		},
	}
	if r.out == nil && r.mediaType == "" {
		responses["101"] = object{"description": "The stream"}
	} else {
		responses["200"] = object{
			"description": "The answer", "content": content(cmp.Or(r.mediaType, "application/json"), r.out),
		}
	}
	parameters := []object{}
	if strings.Contains(path, "{id}") {
		parameters = append(parameters, object{
			"name": "id", "in": "path", "required": true, "schema": formSchemas[number],
		})
	}
	for _, p := range r.parameters {
		schema := formSchemas[p.form].NewRef()
		if t := parameterEnums[p.name]; t != nil && p.form == texts {
			schema = openapi3.NewArraySchema().NewRef()
			schema.Value.Items = s.of(t)
		} else if t != nil && p.form == text {
			schema = s.of(t)
		}
		parameters = append(parameters, object{"name": p.name, "in": "query", "description": p.help, "schema": schema})
	}
	op := object{
		"operationId": strings.ToLower(method) +
			strings.NewReplacer("/", "_", ".", "_", "{", "", "}", "").Replace(path),
		"summary": r.summary, "description": "Open to " + audienceTexts[r.audience] + ".", "parameters": parameters,
		"responses": responses,
	}
	if r.in != nil {
		op["requestBody"] = object{"required": true, "content": content("application/json", r.in)}
	}
	return op
}

// schemas are the document's components: the structs, enums and Text that have been met, by name.
type schemas map[string]*openapi3.Schema

// of returns a type's schema, in which components are referred to.
func (s schemas) of(t reflect.Type) *openapi3.SchemaRef {
	generator := openapi3gen.NewGenerator(openapi3gen.SchemaCustomizer(s.customize))
	root, _ := generator.GenerateSchemaRef(t) // only customize could make it fail
	root.Value.Nullable = root.Value.Nullable || t.Kind() == reflect.Pointer
	// The generator labels each schema with its type's bare name, but for one that closes a cycle.
	for ref := range generator.SchemaRefs {
		name := path.Base(ref.Ref)
		ref.Ref = "#/components/schemas/" + name
		if s[name] == nil {
			ref.Ref = ""
		} else if ref.Value.Nullable {
			*ref = openapi3.SchemaRef{
				Value: &openapi3.Schema{Nullable: true, AllOf: openapi3.SchemaRefs{{Ref: ref.Ref}}},
			}
		}
	}
	return root
}

// customize adds what reflection cannot see, and collects the components.
func (s schemas) customize(_ string, t reflect.Type, _ reflect.StructTag, schema *openapi3.Schema) error {
	switch {
	case t == reflect.TypeFor[api.Text]():
		encoded := openapi3.NewObjectSchema().WithProperty("base64", openapi3.NewBytesSchema())
		s[t.Name()] = openapi3.NewOneOfSchema(openapi3.NewStringSchema(), encoded.WithRequired([]string{"base64"}))
		s[t.Name()].Description = "Text that is not UTF-8 is in base64."
	case enums[t] != nil:
		s[t.Name()] = enums[t]
	case t == reflect.TypeFor[time.Duration]():
		schema.Description = "Nanoseconds"
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		schema.Type = &openapi3.Types{"string"}
	case t.Kind() == reflect.Struct:
		s[t.Name()] = &openapi3.Schema{Type: schema.Type, Properties: schema.Properties}
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		schema.Nullable = true
	// Numbers have one format of each kind, so that a wider Go type does not change the API.
	case schema.Type.Is("integer"):
		*schema = openapi3.Schema{Type: schema.Type, Format: "int64", Nullable: schema.Nullable}
	case schema.Type.Is("number"):
		schema.Format = ""
	}
	return nil
}
