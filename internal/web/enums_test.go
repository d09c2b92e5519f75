package web

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheDocumentListsEveryConstantOfTheAPI(t *testing.T) {
	want := map[string][]string{}
	for _, path := range must(filepath.Glob("../../api/*.go")) {
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), path, nil, 0))) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				kind, _ := spec.Type.(*ast.Ident)
				if value, _ := spec.Values[0].(*ast.BasicLit); kind != nil && value != nil &&
					value.Kind == token.STRING {
					want[kind.Name] = append(want[kind.Name], must(strconv.Unquote(value.Value)))
				}
			}
		}
	}
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Closed []string `json:"enum"`
				Open   []string `json:"x-extensible-enum"`
			}
		}
	}
	must(0, json.Unmarshal(must(json.Marshal(describeAPI(apiRoutes(Services{Master: rated{}})))), &document))
	got := map[string][]string{}
	for name, schema := range document.Components.Schemas {
		if values := slices.Concat(schema.Closed, schema.Open); len(values) > 0 {
			got[name] = values
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" ||
		len(want) == 0 {
		t.Errorf("(-package api +the document):\n%s", diff)
	}
}
