package e2e_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/scoria-sched/scoria/api"
)

// calls has a request for each operation, as "METHOD PATH [BODY]", which must succeed in this
// order unless it begins with "!".
const calls = `POST /labels/change {"action": "create", "name": "fast"}
POST /resources/change {"action": "add", "name": "vcs", "amount": 0}
POST /reservations {"slots":1,"hosts":"h1","for":["me"],"begin":"2100-01-01T00:00:00Z","end":"2100-01-02T00:00:00Z"}
POST /tokens/agent {"host": "h2"}
POST /tokens/master
GET /members
!POST /members/remove {"address": "nowhere:1"}
!POST /members/invite
POST /tokens/users {"for": 60000000000}
POST /jobs {"dir": "/", "jobs": [{"command": "true", "name": {"base64": "/w=="}}]}
POST /jobs/await {"dependency": "ended(6)"}
POST /jobs/change {"jobs": ["4"], "fields": ["name"], "to": {"name": "renamed"}}
POST /jobs/move {"job": "4", "position": 1}
POST /jobs/message {"job": "4", "slot": 1, "text": "halfway"}
GET /jobs/message?job=4&slot=1
POST /jobs/rerun {"jobs": ["1[1]"], "states": ["EXIT"]}
POST /jobs/start {"job": "3", "parts": [{"host": "h1"}]}
POST /jobgroups/change {"action": "create", "path": "/regress", "limit": 2}
GET /jobgroups
POST /jobs/test {"dir": "/tmp", "jobs": [{"command": "true"}]}
GET /jobs?user=all&forecast=true
POST /jobs/control {"action": "stop", "jobs": ["3", "99"]}
POST /queues/switch {"action": "close", "names": ["short"]}
POST /hosts/switch {"action": "close", "names": ["h1"], "comment": "why"}
!POST /hosts/reclaim {"host": "h1", "in": 1}
!POST /tokens/enrol {"host": "h3", "secret": "s"}
POST /config/check
POST /config/reload
GET /cluster
GET /overview
GET /queues?accounts=true
GET /hosts
GET /applications
GET /users
GET /groups
GET /hostgroups
GET /declarations
GET /pools
GET /resources
GET /resources/values
GET /labels
GET /reservations
GET /limits
GET /serviceclasses
GET /guarantees
GET /series?name=slots&name=job_wait_seconds
GET /usage
GET /jobs?job=1%202[1-3]%203%204%206%2099&explain=true&events=true
GET /jobs/accounting?list=true&user=all
GET /jobs/page
GET /jobs/5/await?until=finished
!GET /jobs/channel?run=3.0.1&to=output
GET /events?after=1.0
GET /tokens
GET /tokens/users
GET /backup
POST /history/import {"lines": ["no record"]}
GET /history/export
GET /openapi.json
POST /reservations/delete {"name": "me#0"}
POST /tokens/revoke {"host": "h2"}
POST /tokens/users/revoke {"user": "me"}`

// TestTheAPIsDocumentHoldsToItsHandlers writes docs/openapi.json with -update.
func TestTheAPIsDocumentHoldsToItsHandlers(t *testing.T) {
	t.Parallel()
	s, _ := newBusySite(t, "")
	transport := &http.Transport{DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return api.DialSocket(ctx, filepath.Join(s.dir, "state", api.MasterSocket))
		}}
	call := func(method, path, body string) (status int, mediaType string, answer []byte) {
		response, err := transport.RoundTrip(must(http.NewRequest(method, "http://localhost/api/v1"+path,
			strings.NewReader(body))))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if strings.HasPrefix(path, "/events") { // which has no end
			answer = must(bufio.NewReader(response.Body).ReadBytes('\n'))
		} else {
			answer = must(io.ReadAll(response.Body))
		}
		return response.StatusCode, response.Header.Get("Content-Type"), answer
	}
	_, _, served := call("GET", "/openapi.json", "")
	compareDocument(t, served)
	document := must(openapi3.NewLoader().LoadFromData(served))
	must(0, document.Validate(context.Background()))
	for _, schema := range document.Components.Schemas {
		// So that a field that it lacks is a fault.
		schema.Value.AdditionalProperties.Has = new(schema.Value.OneOf != nil)
	}
	conform := func(line string, content *openapi3.MediaType, data []byte) {
		if content == nil {
			t.Errorf("%s: the document has no such content as %.200s", line, data)
			return
		}
		for values := json.NewDecoder(bytes.NewReader(data)); content.Schema != nil && values.More(); {
			var value any
			must(0, values.Decode(&value))
			if err := content.Schema.Value.VisitJSON(value); err != nil {
				t.Errorf("%s: %.500v", line, err)
			}
		}
	}

	called := map[*openapi3.Operation]bool{}
	for line := range strings.SplitSeq(calls, "\n") {
		request, refused := strings.CutPrefix(line, "!")
		words := strings.SplitN(request+" ", " ", 3)
		path, _, _ := strings.Cut(strings.Replace(words[1], "/5/", "/{id}/", 1), "?")
		operation := document.Paths.Value(path).GetOperation(words[0])
		called[operation] = true
		if words[2] != "" {
			conform(line, operation.RequestBody.Value.Content["application/json"], []byte(words[2]))
		}
		status, mediaType, answer := call(words[0], words[1], words[2])
		response := operation.Responses.Status(status)
		if (response == nil) != refused {
			t.Errorf("%s got %d: %s", line, status, answer)
			continue
		} else if refused {
			response = operation.Responses.Default()
		}
		conform(line, response.Value.Content[mediaType], answer)
	}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			if !called[operation] {
				t.Errorf("%s %s was not called", method, path)
			}
		}
	}
}

// compareDocument has an operation, or a type, on each line of the file.
func compareDocument(t *testing.T, served []byte) {
	const path = "../../../docs/openapi.json"
	var indented bytes.Buffer
	must(0, json.Indent(&indented, served, "", " "))
	page := regexp.MustCompile(`\n {4,}|\n {3}(})`).ReplaceAll(indented.Bytes(), []byte("$1"))
	if *update {
		must(0, os.WriteFile(path, page, 0o644))
	}
	if diff := cmp.Diff(string(must(os.ReadFile(path))), string(page)); diff != "" {
		t.Errorf("(-the file +what is served):\n%s", diff)
	}
}
