package submit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/scoria-sched/scoria/api"
	"github.com/scoria-sched/scoria/internal/lsf/internal/lazy"
)

// Request returns what is to be sent, by a process with that environment.
func (j *Job) Request(environ []string) (api.JobRequest, error) {
	r := j.JobRequest
	if j.nodes > 0 {
		if err := j.spreadOverNodes(&r); err != nil {
			return r, err
		}
	}
	if j.envRules != nil || j.LoginShell != "" || j.envChanges != nil {
		own := j.environment(environ)
		setEnv(&r, Variables(own), Variables(environ))
		environ = own
	}
	r.SuccessCodes = api.Text(strings.TrimSpace(valueIn(environ, successVariable)))
	return r, nil
}

// setEnv has a request name only the variables that differ from its submission's, if it can. A pack of jobs with a
// seed each is then a hundredth of the size.
func setEnv(r *api.JobRequest, own, usual []api.Text) {
	unset := map[string]api.Text{}
	for _, variable := range usual {
		name, _, _ := strings.Cut(string(variable), "=")
		unset[name] = variable
	}
	size := 0
	for _, variable := range own {
		name, _, _ := strings.Cut(string(variable), "=")
		if unset[name] != variable {
			r.SetEnv = append(r.SetEnv, variable)
			size += len(variable) + 1
		}
		delete(unset, name)
	}
	if len(unset) > 0 || size > api.MaxSetEnvBytes {
		r.SetEnv = nil
		r.Env = &own
	}
}

// Variables leaves out what is no variable.
func Variables(environ []string) []api.Text {
	env := []api.Text{}
	for _, variable := range environ {
		if strings.Index(variable, "=") > 0 {
			env = append(env, api.Text(variable))
		}
	}
	return env
}

func valueIn(environ []string, name string) string {
	for _, variable := range environ {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

var envRule = lazy.Regexp(
	`^[\s\pZ]*(~?[^\s\pZ=,'"]+)[\s\pZ]*(?:(=)[\s\pZ]*(?:'([^']*)'|"([^"]*)"|([^,]*)))?[\s\pZ]*(?:,|$)`)

func (j *Job) addEnvRules(text string) error {
	for rest := strings.TrimLeftFunc(text, isSeparator); rest != ""; {
		m := envRule().FindStringSubmatch(rest)
		if m == nil || m[2] != "" && m[1][0] == '~' {
			return fmt.Errorf("%q is not all, none, NAME, NAME=VALUE or ~NAME", rest)
		}
		j.envRules = append(j.envRules, m[1]+m[2]+m[3]+m[4]+strings.TrimSpace(m[5]))
		rest = strings.TrimLeftFunc(rest[len(m[0]):], isSeparator)
	}
	return nil
}

const successVariable = "LSB_SUCCESS_EXIT_VALUES"

// launchVariables tell the job's host how to run it, and so go with it whatever -env says.
var launchVariables = []string{"LSB_JOB_REPORT_MAIL", "LSB_EXIT_IF_CWD_NOTEXIST", successVariable}

func (j *Job) setVariable(a assignment) { j.envChanges = append(j.envChanges, a.name+"="+a.value) }

// environment follows -env, and then the esubs. With -L and no -env, little is kept but what a login has.
func (j *Job) environment(environ []string) (env []string) {
	rules := j.envRules
	if rules == nil && j.LoginShell != "" {
		rules = []string{"TERM", "TZ", "LANG", "DISPLAY", "SHELL=" + string(j.LoginShell)}
	} else if rules == nil {
		rules = []string{"all"}
	}
	for _, rule := range rules { // of all and none, the last counts
		switch rule {
		case "all":
			env = slices.Clone(environ)
		case "none":
			env = nil
		}
	}
	for _, rule := range slices.Concat(launchVariables, rules, j.envChanges) {
		name, _, hasValue := strings.Cut(strings.TrimPrefix(rule, "~"), "=")
		isIt := func(variable string) bool { return strings.HasPrefix(variable, name+"=") }
		switch at := slices.IndexFunc(environ, isIt); {
		case rule == "all" || rule == "none":
		case rule[0] == '~':
			env = slices.DeleteFunc(env, isIt)
		case hasValue:
			env = append(slices.DeleteFunc(env, isIt), rule)
		case at >= 0:
			env = append(slices.DeleteFunc(env, isIt), environ[at])
		}
	}
	return env
}

var spanSection = lazy.Regexp(`\bspan\s*\[\s*(?:(ptile|hosts)\s*=\s*(\d+)\s*\])?`)

// spreadOverNodes turns -nnodes into a ptile, which puts that many slots on each host but the last. If nothing says
// how many slots, it asks for whole hosts.
func (j *Job) spreadOverNodes(r *api.JobRequest) error {
	var own []string
	for _, requirement := range r.Resources {
		if m := spanSection().FindStringSubmatch(string(requirement)); m != nil {
			own = m
		}
	}
	if r.MaxSlots == 0 && (own == nil || own[1] == "hosts" && j.nodes == 1) {
		r.WholeHosts = true
		r.MinSlots, r.MaxSlots = j.nodes, j.nodes
		return nil
	}
	if r.MaxSlots == 0 {
		perHost := int32(1)
		if own != nil && own[1] == "ptile" {
			perHost = max(1, positive(own[2]))
		}
		r.MaxSlots = int32(min(int64(j.nodes)*int64(perHost), math.MaxInt32)) // the master names the limit
		r.MinSlots = r.MaxSlots
	}
	tile := divideUp(r.MaxSlots, j.nodes)
	switch {
	case own == nil:
		r.Resources = append([]api.Text{api.Text(fmt.Sprintf("span[ptile=%d]", tile))}, r.Resources...)
	case own[1] == "hosts":
		tile = r.MaxSlots
	case own[1] == "ptile" && positive(own[2]) > 0:
		tile = positive(own[2])
	default:
		return errors.New("-nnodes and this span[] would each decide the number of hosts; give only one")
	}
	for _, slots := range [...]int32{r.MaxSlots, r.MinSlots} {
		switch hosts := divideUp(slots, tile); {
		case slots < j.nodes:
			return fmt.Errorf("-nnodes %d needs a slot on each host, and -n asks for %d", j.nodes, slots)
		case hosts != j.nodes:
			return fmt.Errorf("-nnodes %d cannot be met: %d slots, with %d on each host but the last, take %d; give "+
				"-n one number that is a multiple of %[1]d, and no span[]",
				j.nodes, slots, tile, hosts)
		}
	}
	return nil
}

func divideUp(n, by int32) int32 { return (n-1)/by + 1 }
