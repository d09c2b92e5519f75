package resreq

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// GPUFilter says which GPUs will do. Its zero value takes any.
type GPUFilter struct {
	// Model is as gmodel has it: a name, perhaps with a size, as in "K80-12G".
	Model string
	// Memory is the least, in MB.
	Memory model.Amount
}

var (
	filterValue = regexp.MustCompile(`^[^:,|\]]*`)
	sizedModel  = regexp.MustCompile(`^(?i)(.+)[-#](\d{1,4})GB?$`)
)

// readGPUFilter reads the value of gmodel or gmem. It makes no error of the syntax, since jobs are stored that may have
// any text here.
func (r *Requirement) readGPUFilter(s *scanner, key model.ResourceName, extent *regexp.Regexp) {
	value := strings.TrimSpace(extent.FindString(s.peek()))
	s.match(extent)
	var f GPUFilter
	if key == "gmodel" && filterValue.FindString(value) != value {
		r.object(fmt.Sprintf("gmodel is %.40q; name one model", value))
	} else if key == "gmodel" {
		f.Model = value
	} else if m := quantity.FindStringSubmatch(value); m != nil && m[0] == value {
		f.Memory = model.AmountOf(s.units(model.Memory, m))
	} else {
		r.object(fmt.Sprintf("gmem is %.40q; give a size such as 16GB", value))
	}
	r.addGPUFilter(f)
}

func (r *Requirement) addGPUFilter(later GPUFilter) {
	if later.under(r.GPUs) != r.GPUs.under(later) {
		r.contradict("there are two different gmodel, or gmem")
	}
	r.GPUs = later.under(r.GPUs)
}

func (f GPUFilter) under(usual GPUFilter) GPUFilter {
	return GPUFilter{Model: cmp.Or(f.Model, usual.Model), Memory: cmp.Or(f.Memory, usual.Memory)}
}

// Takes reports whether a job may be given any of a host's GPUs.
func (f GPUFilter) Takes(gpus []model.GPU) bool {
	return f == GPUFilter{} || len(gpus) > 0 && !slices.ContainsFunc(gpus, f.refuses)
}

func (f GPUFilter) refuses(g model.GPU) bool {
	if g.Memory.Amount() < f.Memory {
		return true
	} else if f.Model == "" || g.IsCalled(f.Model) {
		return false
	}
	m := sizedModel.FindStringSubmatch(f.Model)
	if m == nil || !g.IsCalled(m[1]) {
		return true
	}
	// A device reports up to a tenth less than it is sold with.
	sold, _ := strconv.ParseFloat(m[2], 64) // the pattern has seen to it
	has := g.Memory.Amount().Units() / 1024
	return sold < math.Floor(has) || has < 0.9*sold
}

// String writes it as keys of -gpu.
func (f GPUFilter) String() string {
	var keys []string
	if f.Model != "" {
		keys = append(keys, "gmodel="+f.Model)
	}
	if f.Memory != 0 {
		keys = append(keys, fmt.Sprintf("gmem=%vMB", f.Memory))
	}
	return strings.Join(keys, ":")
}

// gpuTrait is a resource that a host has for each GPU, unless the site declares its own.
var gpuTrait = regexp.MustCompile(`^gpu_(model|mtotal)(\d{1,4})$`)

// GPUTrait returns a resource such as gpu_model0.
func GPUTrait(name model.ResourceName) (_ model.Resource, is bool) {
	m := gpuTrait.FindStringSubmatch(string(name))
	if m != nil && m[1] == "model" {
		return model.Resource{Name: name, Kind: model.Textual}, true
	}
	return model.Resource{Name: name, Kind: model.Numeric}, m != nil
}

// GPUTraits returns the values of those resources for some GPUs.
func GPUTraits(gpus []model.GPU) (values map[model.ResourceName]Value) {
	if len(gpus) > 0 {
		values = map[model.ResourceName]Value{}
	}
	for i, g := range gpus {
		values[model.ResourceName(fmt.Sprint("gpu_model", i))] = Text(g.Model())
		values[model.ResourceName(fmt.Sprint("gpu_mtotal", i))] = Number(g.Memory.Amount().Units())
	}
	return values
}
