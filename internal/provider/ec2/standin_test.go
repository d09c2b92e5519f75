package ec2

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/scoria-sched/scoria/internal/provider/ec2/tag"
)

// standIn speaks EC2's query protocol on loopback. Its fields may be used between requests.
type standIn struct {
	url string

	mu       sync.Mutex
	machines map[string]*machine
	fleets   map[string]fleetRecord // by client token
	calls    []url.Values

	// capacity is how many more instances there are. fleetErrors are the codes of a fleet that falls short.
	capacity    int
	fleetErrors []string
	pageSize    int
	// newborn adjusts each instance that is launched.
	newborn func(*machine)
	// before may answer in place of a call, and after may replace the answer of one that has had its effect.
	before, after func(action string) *failure
}

type machine struct {
	id, state, stateReason string
	tags                   tag.Set
	protected              bool
	// disrupted puts it in a zone that is out, with the effect on DescribeInstances that EC2's reference describes.
	disrupted bool
	// What eventual consistency does: DescribeInstances omits it, or shows staleTags, and so many CreateTags deny it.
	hidden    bool
	staleTags tag.Set
	denials   int
}

type fleetRecord struct{ parameters, answer string }

type failure struct {
	status        int
	code, message string
}

var (
	throttled    = &failure{503, "RequestLimitExceeded", "Request limit exceeded."}
	broken       = &failure{500, "InternalError", "An internal error\nhas occurred."}
	unauthorised = &failure{403, "UnauthorizedOperation", "You are not authorized to perform this operation."}
	outage       = &failure{503, "Unavailable", "The service is unavailable."}
	hangUp       = &failure{}
)

func newStandIn(t *testing.T) *standIn {
	s := &standIn{
		machines: map[string]*machine{}, fleets: map[string]fleetRecord{},
		capacity: 10_000, fleetErrors: []string{"InsufficientInstanceCapacity"}, pageSize: 1000,
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		return // its caller has given up
	}
	action := r.Form.Get("Action")
	body, failed := s.perform(action, r.Form)
	switch {
	case failed == hangUp:
		panic(http.ErrAbortHandler)
	case failed != nil:
		w.WriteHeader(failed.status)
		fmt.Fprintf(w, "<Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors></Response>",
			failed.code, failed.message)
	default:
		fmt.Fprintf(w, "<%sResponse>%s</%[1]sResponse>", action, body)
	}
}

func (s *standIn) perform(action string, form url.Values) (body string, failed *failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, form)
	if s.before != nil {
		failed = s.before(action)
		if failed != nil {
			return "", failed
		}
	}
	body, failed = map[string]func(url.Values) (string, *failure){
		"CreateFleet": s.createFleet, "CreateTags": s.createTags, "DescribeInstances": s.describe,
		"TerminateInstances": s.terminate,
	}[action](form)
	if s.after != nil {
		failed = cmp.Or(s.after(action), failed)
	}
	return body, failed
}

// add makes an instance. Ids do not rise with time.
func (s *standIn) add(tags tag.Set) *machine {
	m := &machine{id: fmt.Sprintf("i-%017x", uint32(len(s.machines)+1)*2654435761), state: "running", tags: tags}
	s.machines[m.id] = m
	return m
}

func (s *standIn) createFleet(form url.Values) (string, *failure) {
	if earlier, repeat := s.fleets[form.Get("ClientToken")]; repeat {
		if earlier.parameters != form.Encode() {
			return "", &failure{400, tokenReused, "Arguments on this idempotent request are inconsistent."}
		}
		return earlier.answer, nil
	}
	wanted, _ := strconv.Atoi(form.Get("TargetCapacitySpecification.TotalTargetCapacity"))
	var ids, reasons string
	for ; wanted > 0 && s.capacity > 0; wanted, s.capacity = wanted-1, s.capacity-1 {
		m := s.add(tagsIn(form, "TagSpecification.1.Tag"))
		if s.newborn != nil {
			s.newborn(m)
		}
		ids += "<item>" + m.id + "</item>"
	}
	for _, code := range s.fleetErrors {
		if wanted > 0 {
			reasons += "<item><errorCode>" + code + "</errorCode><errorMessage>Not now.</errorMessage></item>"
		}
	}
	answer := "<errorSet>" + reasons + "</errorSet><fleetInstanceSet><item><instanceIds>" + ids +
		"</instanceIds></item></fleetInstanceSet>"
	s.fleets[form.Get("ClientToken")] = fleetRecord{form.Encode(), answer}
	return answer, nil
}

func (s *standIn) createTags(form url.Values) (string, *failure) {
	m := s.machines[form.Get("ResourceId.1")]
	tags := tagsIn(form, "Tag")
	if m.denials > 0 {
		m.denials--
		return "", &failure{400, noSuchInstance, "The instance ID '" + m.id + "' does not exist"}
	}
	for key, value := range tags {
		if len(value) > 256 || strings.ContainsAny(key, " /") {
			return "", &failure{400, "InvalidParameterValue", "Bad tag " + key}
		}
	}
	maps.Copy(m.tags, tags)
	return "", nil
}

func (s *standIn) describe(form url.Values) (string, *failure) {
	named := listIn(form, "InstanceId.%d")
	ids := named
	if len(named) == 0 {
		ids = slices.Sorted(maps.Keys(s.machines))
	} else if form.Has("MaxResults") {
		return "", &failure{400, "InvalidParameterCombination", "instancesSet cannot be used with maxResults"}
	}
	var items []string
	for _, id := range ids {
		if s.machines[id] == nil || s.machines[id].hidden && len(named) > 0 {
			return "", &failure{400, noSuchInstance, "The instance ID '" + id + "' does not exist"}
		}
		m := *s.machines[id]
		if m.disrupted {
			return "", outage
		}
		if m.staleTags != nil {
			m.tags = m.staleTags
		}
		if !m.hidden && m.passes(form) {
			items = append(items, m.xml())
		}
	}
	from, _ := strconv.Atoi(form.Get("NextToken"))
	items = items[from:]
	next := ""
	if len(items) > s.pageSize {
		items = items[:s.pageSize]
		next = fmt.Sprintf("<nextToken>%d</nextToken>", from+s.pageSize)
	}
	return "<reservationSet><item><instancesSet>" + strings.Join(items, "") +
		"</instancesSet></item></reservationSet>" + next, nil
}

func (m machine) passes(form url.Values) bool {
	for i, name := range listIn(form, "Filter.%d.Name") {
		actual := map[string]string{"instance-id": m.id, "instance-state-name": m.state}[name]
		if key, ofTag := strings.CutPrefix(name, "tag:"); ofTag {
			actual = m.tags[key]
		}
		if !slices.ContainsFunc(listIn(form, fmt.Sprintf("Filter.%d.Value.%%d", i+1)), func(pattern string) bool {
			matched, _ := path.Match(pattern, actual)
			return matched
		}) {
			return false
		}
	}
	return true
}

func (m machine) xml() string {
	tags := ""
	for key, value := range m.tags {
		tags += "<item><key>" + key + "</key><value>" + html.EscapeString(value) + "</value></item>"
	}
	return fmt.Sprintf("<item><instanceId>%s</instanceId><instanceState><name>%s</name></instanceState>"+
		"<stateReason><code>%s</code><message>%[3]s</message></stateReason><tagSet>%s</tagSet></item>", m.id, m.state,
		m.stateReason, tags)
}

func (s *standIn) terminate(form url.Values) (string, *failure) {
	ids := listIn(form, "InstanceId.%d")
	if len(ids) > 1000 {
		return "", &failure{400, "ResourceCountExceeded", "Too many."}
	}
	var missing []string
	for _, id := range ids {
		switch m := s.machines[id]; {
		case !strings.HasPrefix(id, "i-"):
			return "", &failure{400, malformedInstance, "Invalid id: " + id}
		case m == nil:
			missing = append(missing, id)
		case m.disrupted:
			return "", outage
		case m.protected:
			return "", &failure{400, "OperationNotPermitted", "The instance '" + id + "' may not be terminated."}
		}
	}
	if len(missing) > 0 {
		return "", &failure{400, noSuchInstance, "The instance IDs '" + strings.Join(missing, ", ") + "' do not exist"}
	}
	for _, id := range ids {
		s.machines[id].state = "shutting-down"
	}
	return "", nil
}

func listIn(form url.Values, format string) (values []string) {
	for i := 1; form.Has(fmt.Sprintf(format, i)); i++ {
		values = append(values, form.Get(fmt.Sprintf(format, i)))
	}
	return values
}

func tagsIn(form url.Values, prefix string) tag.Set {
	tags := tag.Set{}
	values := listIn(form, prefix+".%d.Value")
	for i, key := range listIn(form, prefix+".%d.Key") {
		tags[key] = values[i]
	}
	return tags
}
