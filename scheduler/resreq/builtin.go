package resreq

import (
	"iter"
	"maps"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

var builtins = func() map[model.ResourceName]model.Resource {
	table := map[model.ResourceName]model.Resource{}
	for names, resource := range map[string]model.Resource{
		"hname type model status": {Kind: model.Textual},
		"server":                  {Kind: model.Boolean},
		"ncpus cpuf maxmem maxswp maxtmp maxslots": {Kind: model.Numeric},
		"slots it":                  {Kind: model.Numeric, Dynamic: true},
		"r15s r1m r15m ut pg io ls": {Kind: model.Numeric, Dynamic: true, Increasing: true},
		"mem swp tmp":               {Kind: model.Numeric, Dynamic: true, Consumable: true},
		"ngpus":                     {Kind: model.Numeric, Consumable: true},
	} {
		for name := range strings.FieldsSeq(names) {
			resource.Name = model.ResourceName(name)
			table[resource.Name] = resource
		}
	}
	return table
}()

// aliases are LSF's other names for them. Every GPU is given to one job, however it is asked for.
var aliases = map[model.ResourceName]model.ResourceName{
	"swap": model.Swap, "cpu": "r1m", "idle": "it", "login": "ls", "ncores": "ncpus", "maxswap": "maxswp",
	"ngpus_physical": model.GPUs, "ngpus_excl_p": model.GPUs, "ngpus_excl_t": model.GPUs, "ngpus_shared": model.GPUs,
}

// Builtin returns a resource that every host has, by any of its names.
func Builtin(name model.ResourceName) (model.Resource, bool) {
	resource, found := builtins[canonical(name)]
	return resource, found
}

// Builtins yields their names, in no order.
func Builtins() iter.Seq[model.ResourceName] { return maps.Keys(builtins) }

func canonical(name model.ResourceName) model.ResourceName {
	if usual, found := aliases[name]; found {
		return usual
	}
	return name
}

func isSize(name model.ResourceName) bool {
	return model.ResourceName(strings.TrimPrefix(string(name), "max")).IsSize()
}

func isTemp(name model.ResourceName) bool { return name == model.Temp || name == "maxtmp" }

// ValidName reports whether a site may call a resource that.
func ValidName(name model.ResourceName) bool {
	const longest = 64
	_, builtin := Builtin(name)
	_, isSection := sections[string(name)]
	return len(name) <= longest && name != "" && identifier.FindString(string(name)) == string(name) && !builtin &&
		!isSection && minuend(string(name)) == "" &&
		name != model.Jobs && name != "duration" && name != "decay" && name != "defined"
}
