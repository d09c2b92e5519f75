package model

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// DefaultMaxRequeues is MAX_JOB_REQUEUE where nothing sets it. LSF has no bound.
const DefaultMaxRequeues = 5

// RequeuePolicy says which exit codes send a job back to wait. That of a queue or an application may have only a Most.
type RequeuePolicy struct {
	// Written is as the file has it.
	Written string  `json:"written"`
	Codes   []int32 `json:"codes,omitempty"`
	// After one of Elsewhere, the job avoids the host that it ran on.
	Elsewhere []int32 `json:"elsewhere,omitempty"`
	// Most bounds the times for one element.
	Most int32 `json:"most"`
}

// Requeues reports whether an element runs again that ends with a code, after it has been requeued so often for one.
func (p RequeuePolicy) Requeues(code, failures int32) bool {
	return failures < p.Most && slices.Contains(p.Codes, code)
}

// under fills in what p leaves unsaid from a policy that counts for less, or from nil.
func (p RequeuePolicy) under(usual *RequeuePolicy) RequeuePolicy {
	if usual == nil {
		return p
	}
	if p.Written == "" && p.Codes == nil {
		p.Written, p.Codes, p.Elsewhere = usual.Written, usual.Codes, usual.Elsewhere
	}
	p.Most = cmp.Or(p.Most, usual.Most)
	return p
}

// RequeuePolicy returns the one that holds for the job: its own, else its application's, else its queue's.
func (j *Job) RequeuePolicy(application, queue *RequeuePolicy) RequeuePolicy {
	var own RequeuePolicy
	if text := j.More().RequeueCodes; text != "" {
		own, _ = ParseRequeuePolicy(text) // it was checked on submission
	}
	return own.under(application).under(queue).under(&RequeuePolicy{Most: DefaultMaxRequeues})
}

// SuccessCodes returns those beside 0 with which the job is DONE: its own, else its application's, else its queue's.
func (j *Job) SuccessCodes(application, queue []int32) []int32 {
	if text := j.More().SuccessCodes; text != "" {
		own, _ := ParseExitCodes(text) // it was checked on submission
		return own
	}
	if len(application) > 0 {
		return application
	}
	return queue
}

var excludeList = regexp.MustCompile(`(?i)EXCLUDE\s*\(([^()]*)\)`)

// ParseRequeuePolicy reads a list such as "all ~0 EXCLUDE(9)". The result has no Most.
func ParseRequeuePolicy(text string) (RequeuePolicy, error) {
	var excluded []string
	for _, m := range excludeList.FindAllStringSubmatch(text, -1) {
		excluded = append(excluded, m[1])
	}
	codes, err := ParseExitCodes(excludeList.ReplaceAllString(text, " "))
	elsewhere, elsewhereErr := ParseExitCodes(strings.Join(excluded, " "))
	if err := cmp.Or(err, elsewhereErr); err != nil {
		return RequeuePolicy{}, fmt.Errorf("%w, perhaps within EXCLUDE()", err)
	}
	codes = append(codes, elsewhere...)
	slices.Sort(codes)
	policy := RequeuePolicy{
		Written: strings.Join(strings.Fields(text), " "), Codes: slices.Compact(codes), Elsewhere: elsewhere,
	}
	return policy, nil
}

// ParseExitCodes reads a list such as "3 4" or "all ~1", and returns the codes in order. An error is to follow the
// list's name.
func ParseExitCodes(text string) (codes []int32, err error) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("(),", r) }
	var all bool
	var included, excluded [256]bool
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		number, exclude := strings.CutPrefix(word, "~")
		switch code, err := strconv.ParseUint(number, 10, 8); {
		case word == "all":
			all = true
		case err != nil:
			return nil, fmt.Errorf("has %.40q; give exit codes up to 255, all or ~code", word)
		case exclude:
			excluded[code] = true
		default:
			included[code] = true
		}
	}
	for code := range included {
		if (all || included[code]) && !excluded[code] {
			codes = append(codes, int32(code))
		}
	}
	return codes, nil
}
